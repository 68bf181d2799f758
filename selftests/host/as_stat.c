// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes "perfgroup report" show a raw file as "stat" shows counts, which would take a module. A
 * file with an interval may be redrawn. One without holds the runs of -r, each with its RECORD_END.
 */
#include "cli/replay.h"
#include "report/raw_file.h"

bool replay_file(struct context *ctx, FILE *file, const struct output_config *given)
{
	struct output_config config = *given;
	struct pipeline *pipeline = NULL;
	struct raw_reader reader;
	struct description desc;
	struct output output;

	if (raw_reader_open(ctx, &reader, file, &desc))
		return false;
	config.repeated = !desc.interval;
	if (output_open(ctx, &output, &config, &desc,
			desc.interval ? OUTPUT_TIMED | OUTPUT_MAY_REDRAW : 0))
		return false;
	while (!ctx_error(ctx) && raw_reader_next(&reader)) {
		pipeline = pipeline ?: output_new_pipeline(&output);
		pipeline_feed(pipeline, reader.record.type, reader.payload.data,
			      reader.record.size);
		if (reader.record.type == RECORD_END) {
			pipeline_free(pipeline);
			pipeline = NULL;
		}
	}
	if (config.repeated)
		output_summarise_runs(&output);
	return output_close(&output) && !ctx_error(ctx);
}
