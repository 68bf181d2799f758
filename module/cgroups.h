/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CGROUPS_H
#define PG_CGROUPS_H

#include <linux/cgroup.h>
#include <linux/kfifo.h>

#include "charge.h"

#define PG_NEW_CGROUPS 2048

struct pg_cgroups {
	struct cgroup *root;
	bool rescan; /* @made overflowed */
	bool moved; /* a task that may be running has changed its cgroup */
	char path[PATH_MAX];
	DECLARE_KFIFO(made, struct cgroup *, PG_NEW_CGROUPS); /* each with a reference */
};

int pg_cgroups_init(struct pg_group *group, struct perfgroup_create *request);
void pg_cgroups_update(struct pg_group *group);
void pg_cgroups_free(struct pg_group *group);

static inline bool pg_cgroup_is_online(struct cgroup *cgroup)
{
	return READ_ONCE(cgroup->self.flags) & CSS_ONLINE;
}

/* IRQs off, which holds off RCU. An exiting task can outlive its cgroup: charge the parent. */
static inline u64 pg_cgroups_key(struct pg_cgroups *cgroups, struct task_struct *task)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);

	while (unlikely(!pg_cgroup_is_online(cgroup)) && cgroup->level)
		cgroup = cgroup_parent(cgroup);
	return cgroup_is_descendant(cgroup, cgroups->root) ? cgroup_id(cgroup) : PG_KEY_NOBODY;
}

#endif
