/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TARGET_TASKS_H
#define PG_TARGET_TASKS_H

#include <linux/xarray.h>

#include "base/tracepoints.h"
#include "target/target.h"

#define PG_MAX_EXECS 64

struct pg_event_array;

/* A target of threads or processes, with events on each thread. */
struct pg_tasks {
	struct pg_sources *sources;
	const struct pg_spec *spec;
	struct pg_probes probes;
	struct xarray members; /* event -> index of its member */
	bool incomplete; /* a new thread has inherited only some of the events */
	cpumask_var_t untried; /* CPUs whose type of core is unknown, as they have been offline */
	struct task_struct *in_exec[PG_MAX_EXECS]; /* only compared, and perhaps freed */
	atomic_t unnoted_execs; /* of counted tasks, for which @in_exec had no room */
};

/* Which of a group's events one task has. */
struct pg_coverage {
	struct pg_tasks *tasks;
	DECLARE_BITMAP(has, PERFGROUP_MAX_MEMBERS + PG_MAX_TIME_REFERENCES);
};

unsigned int pg_attach_survey(struct pg_coverage *coverage, struct pg_tasks *tasks,
			      struct task_struct *task);
int pg_attach_register(struct pg_tasks *tasks, const struct pg_event_array *array);
int pg_attach_threads(struct pg_tasks *tasks, struct pg_refusal *refusal);
int pg_attach_processes(struct pg_tasks *tasks, struct pg_refusal *refusal);
void pg_attach_stragglers(struct pg_tasks *tasks);
int pg_escapes_watch(struct pg_tasks *tasks);
int pg_core_types_init(struct pg_tasks *tasks);
void pg_core_types_learn(struct pg_tasks *tasks);

#endif
