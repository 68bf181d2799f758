/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_ROTOR_H
#define PG_BASE_ROTOR_H

#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/list.h>

/* One group's wish that perf rotate at random times. Under the group's lock. */
struct pg_rotor {
	struct list_head timers; /* those of perf's that it retimes: one for each PMU and CPU */
	u32 mean_ns; /* or PERFGROUP_ROTATE_AS_PERF */
	bool is_thrifty; /* it takes longer turns where they are dear */
	bool running;
	cpumask_var_t cpus; /* where; changed by pg_rotor_add() */
};

/* How a rotor's CPUs have lately been rotating, on average. */
struct pg_pace {
	u32 turn_ns;
	u16 standstill; /* the share of time that perf's handler takes, in 2^-16 */
};

bool pg_rotors_are_allowed(void);
int pg_rotor_add(struct pg_rotor *rotor, int cpu, const struct hrtimer *timer);
void pg_rotor_stop(struct pg_rotor *rotor);
bool pg_rotor_is_idle(const struct pg_rotor *rotor);
struct pg_pace pg_rotor_pace(const struct pg_rotor *rotor);
void pg_rotors_exit(void);

#endif
