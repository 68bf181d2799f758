/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_THROTTLES_H
#define PG_SPLIT_THROTTLES_H

#include <linux/sched.h>

#include "base/compat.h"

#define PG_THROTTLE_BITS 6

/* When quotas have lately stopped cgroups on one CPU. Changed under its runqueue lock. */
struct pg_throttles {
	unsigned int nr_open;
	u64 last_end;
	struct pg_throttle {
		const struct sched_entity *entity; /* the cgroup's on this CPU; only to compare */
		u64 since;
		u64 until; /* 0 while it is open */
	} by_hash[1 << PG_THROTTLE_BITS];
};

void pg_throttles_open(struct pg_throttles *throttles, const struct sched_entity *entity, int cpu);
u64 pg_throttles_overlap(struct pg_throttles *throttles, const struct task_struct *task, u64 from,
			 u64 now, bool runs);

static inline const struct sched_entity *pg_entity_parent(const struct sched_entity *entity)
{
#ifdef CONFIG_CFS_BANDWIDTH
	return READ_ONCE(entity->parent);
#else
	return NULL;
#endif
}

/*
 * The entity of the cgroup whose quota stops a task, or NULL. Older kernels leave such a task
 * queued, and take that cgroup off its parent's queue. Under the runqueue lock.
 */
static inline const struct sched_entity *pg_throttled_entity(const struct task_struct *task)
{
	const struct sched_entity *entity = &task->se;

	if (pg_task_is_throttled(task))
		return pg_entity_parent(entity);
	if (!READ_ONCE(entity->on_rq))
		return NULL;
	do
		entity = pg_entity_parent(entity);
	while (entity && READ_ONCE(entity->on_rq));
	return entity;
}

/* Whether any throttle can have lasted beyond @from. */
static inline bool pg_throttles_reach(const struct pg_throttles *throttles, u64 from)
{
	return throttles->nr_open || throttles->last_end > from;
}

#endif
