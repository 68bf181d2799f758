/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TARGET_TASKS_H
#define PG_TARGET_TASKS_H

#include <linux/xarray.h>

#include "base/tracepoints.h"
#include "target/target.h"

/* A target of threads or processes, with events on each thread. */
struct pg_tasks {
	struct pg_sources *sources;
	const struct pg_spec *spec;
	struct pg_probes probes;
	u64 since; /* tasks born after this are the target's later threads and children */
	struct xarray members; /* of the events that were made: event -> index of its member */
	bool incomplete; /* a new thread has inherited only some of the events */
};

int pg_attach_threads(struct pg_tasks *tasks, struct pg_refusal *refusal);
int pg_attach_processes(struct pg_tasks *tasks, struct pg_refusal *refusal);
void pg_attach_stragglers(struct pg_tasks *tasks);

#endif
