// SPDX-License-Identifier: GPL-2.0-only
/* A raw file's rows. Nothing here exits: failures are left in the context. */
#include "cmd/replay.h"
#include "cmd/warnings.h"
#include "record/raw_file.h"
#include "run/loop.h"

static void replay_records(struct raw_reader *reader, struct outlet *outlet)
{
	struct context *ctx = reader->ctx;
	bool ended = false;

	outlet_begin_run(outlet);
	while (!ended && !outlet_is_closed(outlet) && !ctx_error(ctx) && raw_reader_next(reader)) {
		pipeline_feed(outlet->pipeline, reader->record.type, reader->payload.data,
			      reader->record.size);
		ended = reader->record.type == RECORD_END;
		loop_drain();
	}
	if (!ended && !outlet_is_closed(outlet) && !ctx_error(ctx)) {
		pipeline_cut_short(outlet->pipeline);
		ctx_note(ctx, RAW_CUT_OFF);
	}
	outlet_end_run(outlet);
}

/**
 * replay_file() - write the rows of a raw file as @config says
 *
 * Return: false after a failure, or if an event could not be counted.
 */
bool replay_file(struct context *ctx, FILE *file, const struct output_config *config)
{
	struct raw_reader reader;
	struct description desc;
	struct outlet outlet;
	bool good;

	if (raw_reader_open(ctx, &reader, file, &desc) ||
	    outlet_open(ctx, &outlet, config, &desc,
			desc.interval || description_is_sampled(&desc) ? OUTPUT_TIMED : 0))
		return false;
	replay_records(&reader, &outlet);
	good = warnings_close(&outlet);
	if (!outlet_is_closed(&outlet) && !ctx_error(ctx))
		raw_reader_finish(&reader);
	return good && !ctx_error(ctx);
}
