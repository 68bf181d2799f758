/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_H
#define PG_BASE_PERF_H

#include "base/scale.h"

struct perf_event;
struct task_struct;

/* An event's lifetime figures, as perf has them. */
struct pg_reading {
	struct pg_count raw;
	enum {
		PG_EVENT_ON, /* enabled, whether or not it is on the PMU */
		PG_EVENT_OFF,
		PG_EVENT_ERROR, /* pinned, and lost the PMU */
		PG_EVENT_ENDED, /* its task has exited, or its PMU is gone */
		PG_EVENT_NONE /* there is no such event here */
	} state;
};

/* What kind of PMU an event turned out to be on. */
struct pg_traits {
	const void *pmu; /* only to compare */
	bool software;
	bool uncore;
	bool probe; /* of the kprobe or uprobe PMU */
};

int pg_perf_snapshot(struct perf_event *const *events, unsigned int nr, struct pg_reading *out,
		     int *elsewhere);
int pg_perf_snapshot_overflow(struct perf_event *const *events, unsigned int nr,
			      struct pg_reading *out);
void pg_perf_read_sleeping(struct perf_event *event, struct pg_reading *out);
int pg_perf_traits(struct perf_event *event, struct pg_traits *traits);
bool pg_perf_walk_task(struct task_struct *task, void (*visit)(struct perf_event *, void *),
		       void *data);

#endif
