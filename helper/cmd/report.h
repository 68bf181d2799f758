/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_REPORT_H
#define CMD_REPORT_H

/* What "report" does besides replaying rows. Failures are left in the context. */

#include "format/output.h"
#include "record/raw_file.h"

/* The ticks of a raw file that have rows. */
struct extent {
	bool has_ticks;
	uint64_t first_tick, last_tick;
	uint64_t end_ns; /* of the last, on the rows' clock */
};

void report_feed(struct raw_reader *reader, record_handler *take, void *data);
struct extent report_extent(struct context *ctx, FILE *file, const struct output_config *config,
			    const char *why);
void report_blame(struct context *ctx, FILE *file, const struct output_config *config,
		  const char *victim);
void report_cut(struct context *ctx, FILE *file, const struct output_config *config);

#endif
