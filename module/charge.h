/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CHARGE_H
#define PG_CHARGE_H

#include <linux/sched.h>

#include "group.h"

/* Keys that are no thread's and no cgroup's. */
#define PG_KEY_NOBODY 0ULL /* not the target: charged nowhere */
#define PG_KEY_OTHER U64_MAX
#define PG_KEY_SUM (U64_MAX - 1)

#define PG_KEY_PID_BITS 22

/* Unlike its pid, this is not reused. All the idle tasks share one. */
static inline u64 pg_thread_key(const struct task_struct *task)
{
	return (task->pid ? task->start_time : 1) << PG_KEY_PID_BITS | task->pid;
}

int pg_charge_alloc(struct pg_set *set);
void pg_charge_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state);
void pg_charge_current(struct pg_group *group);

/* With the set's lock held. */
void pg_charge_flush(struct pg_set *set);
void pg_charge_stamp(struct pg_set *set, u64 tick);

#endif
