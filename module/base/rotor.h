/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_ROTOR_H
#define PG_BASE_ROTOR_H

#include <linux/cpumask.h>
#include <linux/list.h>

/* One group's wish that perf rotate at random times. Under the group's lock. */
struct pg_rotor {
	struct list_head node;
	u32 mean_ns; /* or PERFGROUP_ROTATE_AS_PERF */
	bool running;
	cpumask_var_t cpus; /* where; changed by pg_rotor_start() */
};

bool pg_rotors_are_allowed(void);
int pg_rotor_start(struct pg_rotor *rotor, const struct cpumask *cpus);
void pg_rotor_stop(struct pg_rotor *rotor);
bool pg_rotor_is_idle(const struct pg_rotor *rotor);
void pg_rotors_exit(void);

#endif
