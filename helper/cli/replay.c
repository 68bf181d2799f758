// SPDX-License-Identifier: GPL-2.0-only
/* A raw file's rows. Nothing here exits: failures are left in the context. */
#include "cli/replay.h"
#include "report/raw_file.h"

static void replay_records(struct raw_reader *reader, struct output *output)
{
	struct pipeline *pipeline = output_new_pipeline(output);
	bool ended = false;

	while (!ended && !output->closed && !ctx_error(output->ctx) && raw_reader_next(reader)) {
		pipeline_feed(pipeline, reader->record.type, reader->payload.data,
			      reader->record.size);
		ended = reader->record.type == RECORD_END;
	}
	if (!ended && !output->closed && !ctx_error(output->ctx)) {
		pipeline_cut_short(pipeline);
		ctx_note(output->ctx,
			 "warning: the file is cut off; its whole records have been reported");
	}
	pipeline_free(pipeline);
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
	struct output output;
	bool good;

	if (raw_reader_open(ctx, &reader, file, &desc) ||
	    output_open(ctx, &output, config, &desc,
			desc.interval || description_is_sampled(&desc) ? OUTPUT_TIMED : 0))
		return false;
	replay_records(&reader, &output);
	good = output_close(&output);
	if (!output.closed && !ctx_error(ctx))
		raw_reader_finish(&reader);
	return good && !ctx_error(ctx);
}
