/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_OUTPUT_H
#define FORMAT_OUTPUT_H

#include "format/format.h"

enum output_flag {
	OUTPUT_TIMED = 1 << 0, /* rows come over time, and show it */
	OUTPUT_MAY_REDRAW = 1 << 1, /* nothing else writes to the terminal meanwhile */
	OUTPUT_FOLLOWED = 1 << 2, /* they are being counted, so a file is read while it grows */
};

const struct format *format_find(const char *name);
int output_init(struct context *ctx, struct output *output, const struct output_config *config,
		const struct description *desc, unsigned int flags);
void output_begin(struct output *output, int fd);
void output_take_rows(struct output *output, const struct row_set *set);
void output_end_tick(struct output *output, const struct tick_summary *summary);

/* Whether it wants records in its text, by raw_write(), instead of rows. */
static inline bool output_takes_records(const struct output *output)
{
	return !output->config.format->rows;
}

#endif
