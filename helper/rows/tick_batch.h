/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TICK_BATCH_H
#define ROWS_TICK_BATCH_H

#include "record/description.h"
#include "record/record.h"
#include "rows/delta.h"

/* All the deltas of one tick, or of a sum of ticks, sorted by aggr_id. A stage only lends it. */
struct tick_batch {
	uint64_t tick; /* the module's; 0 for totals, and the time for overflows */
	struct delta *const *deltas;
	size_t nr;
	bool is_unsure; /* the module has not said that it, or the tick before, is complete */
	bool mends_a_loss; /* it stands for all the ticks whose samples a catching up has replaced */

	/* timeline_place() sets the rest. */
	uint64_t number; /* the tick that its rows print, or 0 */
	uint64_t since, time; /* its span, on the module's clock */
	uint64_t paused_ns; /* the part of that for which nothing was counted */
	uint64_t zero_ns; /* time 0, on the rows' clock as it was then */
	uint32_t flags; /* enum row_flag, for all its rows */
	uint64_t lost; /* samples that no delta accounts for, and that its rows may lack */
	uint64_t lost_unwanted; /* samples that would have given no rows */
	const struct record_end *times; /* NULL until a command has ended */
	bool is_whole_run; /* so those are its own */
};

/* Whether a delta's own time and span say when its counts fell. With a split, only a CPU's do. */
static inline bool delta_is_timed(const struct delta *delta, const struct description *desc)
{
	return delta->time && (delta->cpus || !desc->split) && !(delta->flags & ROW_BASELINE);
}

#endif
