/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_TOOL_EVENTS_H
#define REPORT_TOOL_EVENTS_H

/*
 * duration_time, user_time and system_time, which no counter counts. This is compiled as a part of
 * the aggregator, and so for speed.
 */

#include "report/cell.h"

/* What the tool events of a tick are made of. */
struct tick_times {
	uint64_t latest;
	uint64_t previous; /* the time of the tick before, or 0 */
	const struct record_end *command; /* if this tick covers all of the command */
};

/*
 * A sum of CPUs spans as much as the one that lags most, which its previous row has covered in
 * part. Durations have to add up, so they begin at the previous tick, unless that had no row.
 */
static inline uint64_t row_duration(const struct tick_times *tick, const struct row *row,
				    struct delta *const *deltas, size_t nr)
{
	uint64_t step = tick->latest - tick->previous, least = row->span_ns;

	if (!tick->previous || !deltas[0]->cpus || row->aggr->kind == AGGR_CPU)
		return row->span_ns;
	for (size_t n = 0; n < nr; n++)
		least = min_u64(least, deltas[n]->span);
	return row->aggr->place && least > step + step / 2 ? least : step;
}

/**
 * tool_events_fill() - set the cells of the tool events, for the @row that @deltas add up to
 *
 * Every aggr_id has a duration. A command's times cannot be divided, by tick or by aggr_id.
 */
static noinline void tool_events_fill(struct cell *cells, const struct description *desc,
				      const struct tick_times *tick, const struct row *row,
				      struct delta *const *deltas, size_t nr)
{
	const struct record_end *times = row->aggr->kind == AGGR_ALL ? tick->command : NULL;
	uint64_t duration = row_duration(tick, row, deltas, nr);

	for (size_t i = 0; i < desc->nr_events; i++) {
		unsigned int tool = desc->events[i].tool;
		struct cell *cell = &cells[i];
		uint64_t ns = duration;

		if (!tool)
			continue;
		*cell = (struct cell){ .nr = 1, .nr_cpus = 1, .sum.enabled.low = ns ?: 1 };
		if (times && (tool == TOOL_USER_TIME || tool == TOOL_SYSTEM_TIME)) {
			ns = tool == TOOL_USER_TIME ? times->user_ns : times->system_ns;
		} else if (tool != TOOL_DURATION_TIME) {
			cell->is_special = true;
			cell->has_hole = true;
			continue;
		}
		cell->sum.running = cell->sum.enabled;
		cell->sum.count.low = ns;
		cell->sum.scaled.low = ns;
		cell->own = (double)ns;
	}
}

#endif
