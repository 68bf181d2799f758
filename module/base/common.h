/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_COMMON_H
#define PG_BASE_COMMON_H

/*
 * What every layer may know of the group that it works for.
 *
 * Lock order:
 *
 *   pg_kept_lock -> registry_lock, or a reader's turn
 *   -> common->lock -> rotors_lock or perf's mutexes
 *   -> cpus_read_lock()
 *   runqueue lock -> a CPU's timer lock -> source->lock -> perf's ctx->lock, an account's
 *   lock or a split's lock, none of which is held with another
 *
 * stream/spare.c has a mutex of its own, under which none of these is taken.
 * Nor is any taken under generic netlink's own lock: see api/inbox.c.
 * An event array's lock comes after all these mutexes but perf's of a context: see source/revoke.c.
 *
 * Hotplug callbacks, timers, overflows and task switches take only the spinlocks
 * of the second chain. Whoever waits for an IPI holds only the mutexes of the first.
 */

#include <linux/mutex.h>

#include "base/compat.h"
#include "base/limits.h"
#include "base/spec.h"
#include "base/worker.h"

/*
 * A group's states. Only pg_group_set_state() changes them.
 *
 *                   SUSPENDED  --------------+
 *          host sleeps ^   | host wakes      | DISABLE
 *            ENABLE    |   v      DISABLE    v
 *   NEW  ----------->  ENABLED  ----------->  PAUSED
 *                      |   ^    <-----------
 *         sample limit v   | REFRESH  ENABLE
 *                    EXHAUSTED                  any state -> DEAD
 */
enum pg_state {
	PG_STATE_NEW, /* has never counted, and can still adopt events */
	PG_STATE_ENABLED,
	PG_STATE_PAUSED, /* keeps its totals */
	PG_STATE_SUSPENDED, /* paused while the host sleeps; shows as enabled */
	PG_STATE_EXHAUSTED, /* paused by its sample limit */
	PG_STATE_DEAD, /* being freed: whoever finds it so must leave it alone */
};

struct pg_common {
	struct mutex lock; /* "the group's lock": all of a group, unless a field says otherwise */
	enum pg_state state;
	u32 id;
	u64 created; /* CLOCK_MONOTONIC; a task that is born after this is a later thread or child */
	u64 origin; /* tick n falls at this time plus n intervals; set by the first enable */
	u32 stride; /* only ticks that are multiples of this are taken; changes while none runs */
	atomic_t ipis;
	struct pg_spec spec;
	struct pg_budget budget;
	struct pg_worker worker;
};

/* Whether the events of some CPUs may be yet to come, so that none is made for them. */
static inline bool pg_awaits_adoption(const struct pg_common *common)
{
	return pg_spec_adopts(&common->spec) && common->state == PG_STATE_NEW;
}

/* The last tick at or before @time. */
static inline u64 pg_tick_at(const struct pg_common *common, u64 time)
{
	if (!common->spec.interval || time < common->origin)
		return 0;
	return div64_u64(time - common->origin, common->spec.interval);
}

/* The last tick at or before @time that is to be taken. */
static inline u64 pg_stride_at(const struct pg_common *common, u64 time)
{
	return div_u64(pg_tick_at(common, time), common->stride) * common->stride;
}

#endif
