/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_SLOW_H
#define PG_STREAM_SLOW_H

#include "stream/batch.h"
#include "stream/latest.h"

/* What a subscriber has beyond the others, if it wants only every Nth tick. */
struct pg_slow {
	struct list_head node;
	struct pg_batch batch; /* its own datagrams, during a flush */
	struct pg_latest latest;
	struct list_head unsent; /* entries */
	u32 every;
	u64 passed; /* its last tick that is complete */
	u64 closed_at_start; /* the stream's closed tick when it subscribed */
	u64 datagrams; /* sent so far */
	unsigned int skipped; /* the samples of this flush that it has lost by resting */
	u64 nr_skips; /* the flushes so far that ended with @skipped samples */
	bool needs_totals; /* @latest lacks some account's */
};

/* Under the group's lock. */
int pg_slow_create(struct pg_subscriber *subscriber, u32 every);
void pg_slow_free(struct pg_slow *slow);
void pg_slow_add_to_all(struct pg_stream *stream, const struct perfgroup_sample *sample,
			unsigned int nr_steps);
bool pg_slow_needs_totals(const struct pg_slow *slow);
void pg_slow_add_totals(struct pg_slow *slow, const void *totals, size_t size);
void pg_slow_finish(struct pg_slow *slow);

/* The latest of its own ticks that a pause has closed since it subscribed, or 0. */
static inline u64 pg_slow_closed_tick(const struct pg_slow *slow)
{
	u64 closed = slow->batch.stream->sources->closed_tick;

	return closed == slow->closed_at_start ? 0 : DIV_ROUND_UP_ULL(closed, slow->every);
}

#endif
