// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes "perfgroup report" show a raw file as "stat" shows counts, which would take a module. A
 * file with an interval may be redrawn. One without holds the runs of -r, each with its RECORD_END.
 */
#include "cmd/replay.h"
#include "cmd/warnings.h"
#include "record/raw_file.h"

bool replay_file(struct context *ctx, FILE *file, const struct output_config *given)
{
	struct output_config config = *given;
	struct raw_reader reader;
	struct description desc;
	struct outlet outlet;

	if (raw_reader_open(ctx, &reader, file, &desc))
		return false;
	config.repeated = !desc.interval;
	if (outlet_open(ctx, &outlet, &config, &desc,
			desc.interval ? OUTPUT_TIMED | OUTPUT_MAY_REDRAW : 0))
		return false;
	while (!ctx_error(ctx) && raw_reader_next(&reader)) {
		if (!outlet.pipeline)
			outlet_begin_run(&outlet);
		pipeline_feed(outlet.pipeline, reader.record.type, reader.payload.data,
			      reader.record.size);
		if (reader.record.type == RECORD_END)
			outlet_end_run(&outlet);
	}
	if (config.repeated)
		outlet_summarise_runs(&outlet);
	return warnings_close(&outlet) && !ctx_error(ctx);
}
