// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sum for one event of one aggr_id, and how far it can be trusted. */
#include "rows/cell.h"

static void cell_add_estimate(struct cell *cell, const struct counts *counts,
			      const struct delta *delta)
{
	const struct estimate *estimate =
		delta->estimates ? &delta->estimates[counts - delta->counts] :
				   &(struct estimate){ .value = counts_estimate(counts),
						       .square = MARGIN_UNKNOWN };

	cell->needs_judging = true;
	cell->tick_estimate += estimate->value;
	cell->square += estimate->square;
	cell->least += (estimate->is_by_strata ? MARGIN_STRATA_FLOOR : MARGIN_FLOOR) *
		       (estimate->value - wide_to_double(counts->count));
	cell->stood_still += estimate->value * estimate->standstill / (1 - estimate->standstill);
	if (counts_ran_all_the_time(counts))
		return;
	cell->is_filled |= estimate->is_filled;
	cell->has_hole |= wide_is_zero(counts->running) && !estimate->is_filled;
	cell->apart |= !delta->is_perf_group;
}

/**
 * cell_add_news() - the rest of cell_add(), for counts that may be less than exact
 */
void cell_add_news(struct cell *cell, const struct counts *counts, const struct delta *delta)
{
	if (delta->estimates || !counts_ran_all_the_time(counts))
		cell_add_estimate(cell, counts, delta);
	else
		cell->tick_estimate += wide_to_double(counts->count);
	if (!(counts->state | delta->flags))
		return;
	cell->needs_judging = true;
	if (delta->flags & ROW_OF_EVENT)
		cell->flags |= delta->flags & ~ROW_OF_EVENT;
	if (counts->state > PERFGROUP_STATE_GONE) {
		cell->sum.state = max_u64(cell->sum.state, counts->state);
		cell->apart = true;
	}
	cell->gone += counts->state == PERFGROUP_STATE_GONE || delta->flags & ROW_GONE;
	if (delta->flags & ROW_THROTTLED) {
		/* The trigger is a group's first member. */
		cell->flags |= ROW_THROTTLED |
			       (counts == delta->counts ? ROW_CUT | ROW_PARTIAL : 0);
		cell->apart = true;
	}
	/* The rest of the group counts on without this member. */
	if (delta->flags & ROW_UNCOUNTED && !(delta->flags & ROW_GONE))
		cell->apart |= counts->state == PERFGROUP_STATE_GONE;
}

/**
 * cell_status() - the status of its row
 */
enum status cell_status(const struct cell *cell)
{
	if (!cell->nr || cell->sum.state == PERFGROUP_STATE_UNSUPPORTED)
		return STATUS_NOT_SUPPORTED;
	if (cell->sum.state)
		return STATUS_ERROR;
	if (cell->gone == cell->nr)
		return STATUS_GONE;
	if (!cell_has_value(cell))
		return STATUS_NOT_COUNTED;
	return counts_ran_all_the_time(&cell->sum) &&
			       wide_equal(cell->sum.scaled, cell->sum.count) ?
		       STATUS_OK :
		       STATUS_SCALED;
}

/**
 * cell_judge_closely() - cell_judge() for a row that may be less than exact
 */
void cell_judge_closely(const struct cell *cell, struct row *row)
{
	row->has_value = cell_has_value(cell);
	row->status = cell_status(cell);
	row->stood_still = (float)(cell->stood_still * row->event->scale);
	row->flags |= cell->nr ? cell_flags(cell) : ROW_ABSENT;
	if (cell->has_hole && row->has_value)
		row->flags |= ROW_PARTIAL;
	row->margin = row->has_value && !(row->flags & ROW_PARTIAL) ?
			      cell_margin(cell, row->event) :
			      MARGIN_UNKNOWN;
}
