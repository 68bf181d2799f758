// SPDX-License-Identifier: LGPL-2.1-or-later
/* Remembering what was wrong with the rows. */
#include "rows/troubles.h"

/**
 * troubles_new() - start collecting; the result lasts as long as @ctx
 *
 * Return: the collection, or NULL with the failure recorded.
 */
struct troubles *troubles_new(struct context *ctx, const struct description *desc)
{
	struct troubles *troubles =
		ctx_alloc(ctx, sizeof(*troubles) + desc->nr_events * sizeof(*troubles->events));

	if (troubles)
		*troubles = (struct troubles){ .ctx = ctx, .desc = desc };
	return troubles;
}

static void troubles_add_row(struct troubles *troubles, const struct row *row)
{
	troubles->flags |= row->flags;
	if (!row->event)
		return;
	if (row->statistic) {
		/* With intervals, only the summary has a command's times. */
		troubles->events[row->index].ran |= row->event->tool && row->has_value;
		return;
	}
	if (row->flags & ROW_ABSENT) {
		troubles->events[row->index].absent = true;
		return;
	}
	troubles->apart |= !row->together && row->event->braced && !(row->flags & ROW_THROTTLED) &&
			   row->status < STATUS_NOT_SUPPORTED;
	troubles->events[row->index].enabled_ns += row->sum.enabled.low;
	troubles->events[row->index].ran |= !wide_is_zero(row->sum.running);
	if (row->status > troubles->events[row->index].worst)
		troubles->events[row->index].worst = row->status;
}

/**
 * troubles_add() - remember what is wrong with some rows
 */
void troubles_add(struct troubles *troubles, const struct row_set *set)
{
	for (const struct row *row = set->rows; row < set->rows + set->nr; row++)
		troubles_add_row(troubles, row);
}

/**
 * troubles_add_tick() - remember what is wrong with a tick, which may have had no rows
 */
void troubles_add_tick(struct troubles *troubles, const struct tick_summary *summary)
{
	troubles->flags |= summary->flags;
	troubles->has_ticks = true;
}

/**
 * troubles_add_unmarked_metric() - remember that a metric was printed without its margin and its remarks
 */
void troubles_add_unmarked_metric(struct troubles *troubles, bool is_estimate)
{
	troubles->has_unmarked = true;
	troubles->has_unmarked_estimate |= is_estimate;
}
