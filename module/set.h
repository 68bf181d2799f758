/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SET_H
#define PG_SET_H

#include <linux/spinlock.h>

#include "ring.h"
#include "snapshot.h"
#include "tick.h"
#include "value.h"

struct pg_group;

/* A group's members on one CPU, or on all its tasks: the source of a sample. */
struct pg_set {
	raw_spinlock_t lock; /* from here to @values, and writing to @ring */
	struct perf_event **events; /* what a snapshot reads; NULL if it cannot */
	bool counting;
	bool gone;
	bool failed; /* an all-or-nothing group lost the PMU */
	bool due; /* a tick fell that needs the worker */
	u32 flags; /* of the last reading */
	u32 breaks;
	u64 time;
	u64 seq;
	u64 last_tick;
	u64 missed;
	u64 lost;
	struct pg_reading *readings;
	struct pg_value *values;

	atomic_t dropped; /* overflows that are not yet in @seq and @lost */
	struct pg_ring ring;
	struct pg_tick tick;
	struct pg_charge *charge;

	/* Under the group's lock. */
	struct pg_group *group;
	struct pg_set *next;
	struct list_head rows;
	int cpu; /* -1 for tasks */
	int home; /* where the one thread last ran, or -1 */
	unsigned int epoch; /* of the CPU, when the rows were made */
	u32 drain_end; /* of the worker's current pass over @ring */
	bool visited;
	struct rcu_head rcu;
};

enum pg_visit {
	PG_VISIT_READ,
	PG_VISIT_START, /* take the baseline */
	PG_VISIT_STOP, /* take the closing snapshot */
	PG_VISIT_TICK,
};

struct pg_set *pg_set_alloc(struct pg_group *group, int cpu, struct perfgroup_error *error);
int pg_set_alloc_ring(struct pg_set *set, struct perfgroup_error *error);
void pg_set_free(struct pg_set *set);

void pg_set_visit(struct pg_set *set, enum pg_visit visit);
void pg_set_visit_all(struct pg_group *group, enum pg_visit visit);
void pg_set_read(struct pg_set *set, struct perfgroup_sample *sample);
bool pg_set_read_here(struct pg_set *set, struct perfgroup_sample *sample);
bool pg_set_read_there(struct pg_set *set, struct perfgroup_sample *sample);
void pg_set_mark(struct pg_set *set, u32 fault);

/* With the set's lock held. */
int pg_set_snapshot(struct pg_set *set, int *elsewhere);
void pg_set_fill(struct pg_set *set, struct perfgroup_sample *sample);
void pg_set_publish(struct pg_set *set);
void pg_set_push_tick(struct pg_set *set, u64 number);

/* A set has a ring from the time that it first has events. */
static inline bool pg_set_was_used(const struct pg_set *set)
{
	return set->ring.slot_size;
}

#endif
