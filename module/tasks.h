/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TASKS_H
#define PG_TASKS_H

#include <linux/xarray.h>

#include "group.h"
#include "probe.h"

struct pg_tasks {
	struct pg_probes probes;
	u64 since; /* tasks born after this are the target's later threads and children */
	unsigned long *followed; /* with a split: the pids to charge */
	struct xarray events; /* while new threads may lack some: event -> member */
	bool incomplete; /* a new thread does */
	bool detached;
};

int pg_tasks_init(struct pg_group *group, struct perfgroup_error *error);
void pg_tasks_stop(struct pg_group *group);
void pg_tasks_free(struct pg_group *group);
u32 pg_tasks_flags(struct pg_group *group);
bool pg_tasks_is_target(const struct pg_spec *spec, struct task_struct *task);

#endif
