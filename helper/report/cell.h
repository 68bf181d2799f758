/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_CELL_H
#define REPORT_CELL_H

#include "report/row.h"

/* The sum for one event of one aggr_id. */
struct cell {
	struct counts sum;
	unsigned int nr; /* of counts in the sum */
	unsigned int gone; /* how many of those are gone */
	uint32_t nr_cpus; /* that they are from, if the aggr_id has a place */
	uint32_t flags; /* enum row_flag, for this event alone */
	bool is_special; /* some source has a state, a flag or an estimate */
	bool has_hole; /* some source was enabled, and has neither run nor been filled in */
	bool is_filled; /* some source has a value from the time round this tick */
	bool apart; /* some source did not cover the same time as the rest of its group */
	double own; /* of this tick's time alone, whereas a module's sum.scaled can catch up */
	double square; /* of its margin */
	struct total_margin total;
};

static noinline bool cell_has_value(const struct cell *cell)
{
	return cell->nr && !cell->sum.state &&
	       (!wide_is_zero(cell->sum.running) || wide_is_zero(cell->sum.enabled) ||
		cell->is_filled);
}

static inline uint32_t cell_flags(const struct cell *cell)
{
	return (cell->flags & ~ROW_ABSENT) |
	       (cell->is_filled && wide_is_zero(cell->sum.running) ? ROW_INTERPOLATED : 0);
}

/* In the event's unit. A level is not scaled. */
static noinline double cell_margin(const struct cell *cell, const struct description_event *event)
{
	if (!cell->square || event->level)
		return 0;
	return margin_of(cell->square, cell->own, wide_to_double(cell->sum.count)) *
	       fabs(event->scale);
}

#endif
