/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_SCREEN_H
#define FORMAT_SCREEN_H

/* What the formats share that redraw a terminal: each series' recent values, and their drawing. */

#include "format/format.h"

#define SCREEN_HISTORY 256
#define SCREEN_REDRAW_NS (60 * NS_PER_MS)

/* It is the start of such a format's state. */
struct screen {
	struct series_table series; /* data: the last SCREEN_HISTORY values by tick, or NAN */
	struct strbuf scratch;
	struct strbuf label;
	size_t columns, rows; /* as of screen_measure() */
	uint64_t ticks_shown;
	uint64_t drawn_at;
	bool colour;
};

void screen_begin(struct output *output);
void screen_add(struct output *output, const struct row *row, double value);
void screen_end_tick(struct output *output);
void screen_measure(struct output *output);
void screen_paint(struct output *output, const char *code);
void screen_title(struct output *output);
void screen_sparkline(struct output *output, const struct series *series, size_t width);
const char *screen_label(struct output *output);
void screen_name(struct strbuf *text, const char *name, size_t width);

/* A series' value in the latest tick. */
static inline double screen_value(const struct output *output, const struct series *series)
{
	return series->data[(output->ticks - 1) % SCREEN_HISTORY];
}

/* Whether the series' row is of the latest tick. */
static inline bool screen_is_fresh(const struct output *output, const struct series *series)
{
	return series->tick + 1 == output->ticks;
}

#endif
