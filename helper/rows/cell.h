/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_CELL_H
#define ROWS_CELL_H

#include "rows/row.h"

/* The sum for one event of one aggr_id. */
struct cell {
	struct counts sum;
	unsigned int nr; /* of counts in the sum */
	unsigned int gone; /* how many of those are gone */
	uint32_t nr_cpus; /* that they are from, if the aggr_id has a place */
	uint32_t flags; /* enum row_flag, for this event alone */
	bool needs_judging; /* some source has a state, a flag or an estimate */
	bool has_hole; /* some source was enabled, and has neither run nor been filled in */
	bool is_filled; /* some source has a value from the time round this tick */
	bool apart; /* some source did not cover the same time as the rest of its group */
	double tick_estimate; /* of this tick's time alone, whereas a module's sum.scaled can catch up */
	double square; /* of its margin */
	double least; /* the floor of that */
	double stood_still; /* what it would have counted while the PMU stood still */
};

void cell_add_news(struct cell *cell, const struct counts *counts, const struct delta *delta);
enum status cell_status(const struct cell *cell);
void cell_judge_closely(const struct cell *cell, struct row *row);

/* Adds one source's counts. */
static inline void cell_add(struct cell *cell, const struct counts *counts,
			    const struct delta *delta)
{
	cell->nr++;
	/* Add the scaled values, rather than scale the sum: each source has its own times. */
	counts_add(&cell->sum, counts);
	if (!delta->is_whole || counts->state | delta->flags)
		cell_add_news(cell, counts, delta);
	else
		cell->tick_estimate += wide_to_double(counts->count);
}

/* Sets a row's status and margin, and adds to its flags. */
static inline void cell_judge(const struct cell *cell, struct row *row)
{
	if (!cell->nr || cell->needs_judging || row->flags & (ROW_PARTIAL | ROW_GONE) ||
	    !wide_equal(cell->sum.scaled, cell->sum.count))
		return cell_judge_closely(cell, row);
	row->has_value = true;
	row->status = STATUS_OK;
	row->margin = 0;
	row->stood_still = 0;
}

static inline bool cell_has_value(const struct cell *cell)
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
static inline double cell_margin(const struct cell *cell, const struct description_event *event)
{
	if (!cell->square || event->level)
		return 0;
	return margin_of(cell->square, cell->tick_estimate, cell->least) * fabs(event->scale);
}

#endif
