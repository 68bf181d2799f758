/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_MONITOR_GROUPS_H
#define RUN_MONITOR_GROUPS_H

#include "plan/plan.h"
#include "run/monitor_threads.h"

struct monitor_group {
	const char *control; /* its directory */
	const char *path;
	int fd; /* holds a lock, which says that its owner is alive */
};

/* Another's group that has CPUs, and so whatever task of the root group runs there. */
struct holder {
	const char *name;
	struct cpus cpus;
};

/* Our groups in resctrl: one in each control group that a counted thread is in. */
struct monitor_groups {
	struct context *ctx;
	const char *root;
	const struct plan *plan;
	struct monitor_group *group;
	size_t nr;
	struct holder *holders;
	size_t nr_holders;
	bool inherits; /* what the threads start is wanted too */
	struct tids members; /* as of the last look, sorted */
	struct tids strays; /* are wanted, but in another monitor's group */
	bool said_taken, said_uninvited;
};

int monitor_groups_open(struct monitor_groups *groups);
bool monitor_groups_are_true(struct monitor_groups *groups);
void monitor_groups_close(struct monitor_groups *groups);

#endif
