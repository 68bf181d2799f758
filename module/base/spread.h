/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_SPREAD_H
#define PG_BASE_SPREAD_H

/*
 * How much a multiplexed member's rate varies. With rotation at random times, what it
 * counts is a random sample, and that spread says how far to trust its scaled count.
 * Each batch is compared with the one before, not with the mean, so that a load which
 * changes slowly, and is therefore sampled well, does not seem noisy. Pure arithmetic.
 */

#include "base/scale.h"
#include "uapi/perfgroup.h"

struct pg_spread {
	struct perfgroup_spread sums;
	struct pg_count mark; /* the totals at the start of the open batch */
	struct pg_scale_mark previous; /* the batch before it */
	u64 covered; /* the time off the PMU that has been in batches */
};

/* Forgets the open batch, which may have been on perf's grid. */
static inline void pg_spread_restart(struct pg_spread *spread, const struct pg_count *total)
{
	spread->mark = *total;
	spread->previous.running = 0;
}

static inline void pg_spread_add_square(struct perfgroup_spread *sums, u64 difference)
{
	u64 low = (u32)difference, high = difference >> 32, square = difference * difference;

	sums->squares += square;
	sums->squares_high +=
		high * high + ((high * low + (low * low >> 33)) >> 31) + (sums->squares < square);
}

/*
 * Closes the open batch, if the member has been both on and off the PMU in it. Returns the
 * difference whose square that has added, or 0.
 */
static inline u64 pg_spread_update(struct pg_spread *spread, const struct pg_count *total)
{
	const struct pg_scale_mark *previous = &spread->previous;
	struct pg_count batch = *total;
	u64 difference = 0;

	pg_count_subtract(&batch, &spread->mark);
	if (!batch.running || batch.enabled <= batch.running)
		return 0;
	if (previous->running) {
		/* Each count is weighted by the other's time, so a brief batch has little say. */
		u64 both = batch.running + previous->running;
		u64 now = pg_mul_div(batch.count, previous->running, both);
		u64 then = pg_mul_div(previous->count, batch.running, both);

		difference = now > then ? now - then : then - now;
		pg_spread_add_square(&spread->sums, difference);
		spread->sums.weight_ns += pg_mul_div(batch.running, previous->running, both);
		spread->sums.batches++;
	}
	spread->covered += batch.enabled - batch.running;
	spread->previous = (struct pg_scale_mark){ batch.count, batch.running };
	spread->mark = *total;
	return difference;
}

/* Returns as pg_spread_update(). */
static inline u64 pg_spread_observe(struct pg_spread *spread, const struct pg_count *total,
				    bool restart)
{
	if (!restart)
		return pg_spread_update(spread, total);
	pg_spread_restart(spread, total);
	return 0;
}

/* A spread says nothing about time on perf's grid, so most of the time must be in batches. */
static inline bool pg_spread_is_known(const struct pg_spread *spread, const struct pg_count *total)
{
	return spread->sums.batches && spread->covered / 3 >= (total->enabled - total->running) / 4;
}

#endif
