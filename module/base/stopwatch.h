/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_STOPWATCH_H
#define PG_BASE_STOPWATCH_H

#include <linux/sched.h>
#include <linux/timekeeping.h>

/* Measures the CPU time of the current task. */
struct pg_stopwatch {
	u64 time;
	u64 runtime;
	unsigned long switches;
};

static inline struct pg_stopwatch pg_stopwatch_start(void)
{
	return (struct pg_stopwatch){ ktime_get_ns(), current->se.sum_exec_runtime,
				      current->nvcsw + current->nivcsw };
}

/* The scheduler's figure is only as new as its last tick or switch, but leaves out waits. */
static inline u64 pg_stopwatch_read(const struct pg_stopwatch *start)
{
	struct pg_stopwatch now = pg_stopwatch_start();
	u64 elapsed = now.time - start->time;

	return now.switches == start->switches ? elapsed :
						 min(elapsed, now.runtime - start->runtime);
}

#endif
