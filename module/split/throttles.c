// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which part of a wait was under the task's own quota. The scheduler keeps that to itself, so a
 * throttle is taken to last from when a task is found stopped until one of that cgroup runs again.
 */
#include <linux/hash.h>
#include <linux/sched/clock.h>

#include "split/throttles.h"

static struct pg_throttle *throttle_of(struct pg_throttles *throttles,
				       const struct sched_entity *entity)
{
	return &throttles->by_hash[hash_ptr(entity, PG_THROTTLE_BITS)];
}

/**
 * pg_throttles_open() - note that a cgroup is throttled, unless that is known
 * @throttles: those of @cpu
 * @entity: from pg_throttled_entity()
 * @cpu: the CPU, whose runqueue is locked
 */
void pg_throttles_open(struct pg_throttles *throttles, const struct sched_entity *entity, int cpu)
{
	struct pg_throttle *throttle = throttle_of(throttles, entity);
	bool was_open = throttle->entity && !throttle->until;

	if (was_open && throttle->entity == entity)
		return;
	throttles->nr_open += !was_open;
	*throttle = (struct pg_throttle){ entity, cpu_clock(cpu) };
}

/**
 * pg_throttles_overlap() - find for how much of a wait a task was throttled
 * @throttles: those of the task's CPU
 * @task: the task
 * @from: when the wait began
 * @now: when it ends
 * @runs: the task is being switched to, which ends the throttles of its cgroups. Otherwise
 *	nothing is changed, and RCU will do in place of the runqueue lock.
 *
 * Return: nanoseconds.
 */
u64 pg_throttles_overlap(struct pg_throttles *throttles, const struct task_struct *task, u64 from,
			 u64 now, bool runs)
{
	const struct sched_entity *entity = &task->se;
	s64 most = 0;

	while ((entity = pg_entity_parent(entity))) {
		struct pg_throttle *throttle = throttle_of(throttles, entity);

		if (throttle->entity != entity)
			continue;
		if (runs && !throttle->until) {
			throttle->until = now;
			throttles->last_end = now;
			throttles->nr_open--;
		}
		most = max_t(s64, most, (throttle->until ?: now) - max(throttle->since, from));
	}
	return min_t(u64, most, now - from);
}
