/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_MONITOR_GROUPS_H
#define RUN_MONITOR_GROUPS_H

#include "plan/plan.h"

/* Thread ids, in order. */
struct tids {
	int32_t *tid;
	size_t nr;
};

/* Our groups in resctrl: one in each control group that a counted thread is in. */
struct monitor_groups {
	struct context *ctx;
	const char *root;
	struct monitor_group {
		const char *control; /* its directory */
		const char *path;
		int fd; /* holds a lock, which says that its owner is alive */
	} * group;
	size_t nr;
	bool inherits; /* what the threads start is wanted too */
	struct tids members; /* as of the last look */
	struct tids strays; /* are wanted, but in another monitor's group */
	bool said_taken, said_uninvited;
};

int monitor_groups_open(struct monitor_groups *groups, const struct plan *plan);
bool monitor_groups_are_true(struct monitor_groups *groups);
void monitor_groups_close(struct monitor_groups *groups);

#endif
