/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_OCCUPANCY_H
#define ROWS_OCCUPANCY_H

#include "util/context.h"

enum role {
	ROLE_NEIGHBOUR,
	ROLE_OWN, /* the victim's tasks */
	ROLE_ROOT, /* the root cgroup, which has the idle task too */
	ROLE_IDLE,
	NR_ROLES
};

/* A cgroup, process or thread that has run. */
struct occupant {
	enum role role;
	double blamed_ns;
};

struct stay {
	uint64_t tick;
	struct occupant *occupant;
	float ns;
	int cpu;
};

/* Who had which CPU in which tick. All zeroes is none. */
struct occupancy {
	struct stay *stays;
	size_t nr;
};

/* Waits of one length for one CPU, which have ended in one tick. */
struct wait {
	uint64_t tick;
	int cpu;
	double length_ns;
	double sum_ns;
};

void occupancy_sort(struct occupancy *occupancy);
void occupancy_blame(const struct occupancy *occupancy, const struct wait *wait, uint64_t interval);

#endif
