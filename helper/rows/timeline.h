/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TIMELINE_H
#define ROWS_TIMELINE_H

#include "record/clock.h"
#include "rows/tick_batch.h"

/* What is known about a stream so far that belongs to no one delta. */
struct stream_state {
	struct cpu_coverage coverage; /* apart from the changes that deltas bring */
	uint32_t flags; /* enum row_flag, for all rows from now on */
	uint64_t lost, lost_unwanted; /* as in a tick_batch, but running totals */
	const struct record_end *times; /* as in a tick_batch */
};

/* What the ticks so far have covered. The first four fields are the caller's to set. */
struct timeline {
	struct context *ctx;
	const struct description *desc;
	const struct record_start *start;
	enum clock_choice clock; /* of the rows */

	struct record_clocks zero; /* time 0 on each clock, as of the next tick */
	uint64_t boottime_shift; /* see stamped_start */
	uint64_t time; /* of the latest tick, or 0 */
	struct cpu_coverage change; /* that their deltas have brought */
	uint64_t lost, lost_unwanted; /* of the stream_state's, what they have been given */
	uint64_t closed_ns; /* as in the latest perfgroup_times */
	bool knows_pauses;
	uint64_t paused_ns; /* of the groups, in all */
	uint64_t paused_before; /* the part of that which came before the next tick's span */
};

void timeline_take_record(struct timeline *timeline, enum record_type type, const void *data,
			  size_t size);
void timeline_take_times(struct timeline *timeline, const struct perfgroup_times *times);
void timeline_place(struct timeline *timeline, const struct stream_state *state,
		    struct tick_batch *batch);

/* The first span begins at a tick that has just passed, so no pause that has ended lies in it. */
static inline void timeline_pass_baseline(struct timeline *timeline)
{
	timeline->paused_before = timeline->paused_ns;
}

/* Time 0 on the rows' clock. */
static inline uint64_t timeline_zero(const struct timeline *timeline)
{
	return timeline->clock ? timeline->zero.ns[timeline->clock - ON_REALTIME] : 0;
}

#endif
