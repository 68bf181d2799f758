/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SNAPSHOT_H
#define PG_SNAPSHOT_H

#include "scale.h"

struct perf_event;
struct task_struct;

/* An event's lifetime figures, as perf has them. */
struct pg_reading {
	struct pg_count raw;
	enum {
		PG_EVENT_ON,
		PG_EVENT_OFF,
		PG_EVENT_ERROR,
		PG_EVENT_ENDED,
		PG_EVENT_NONE
	} state;
};

struct pg_traits {
	const void *pmu; /* only to compare */
	bool software;
	bool uncore;
	bool probe; /* of the kprobe or uprobe PMU */
};

int pg_snapshot(struct perf_event *const *events, unsigned int nr, struct pg_reading *out,
		int *elsewhere);
int pg_snapshot_overflow(struct perf_event *const *events, unsigned int nr, struct pg_reading *out);
void pg_snapshot_sleeping(struct perf_event *event, struct pg_reading *out);
int pg_snapshot_traits(struct perf_event *event, struct pg_traits *traits);
bool pg_snapshot_walk_task(struct task_struct *task, void (*visit)(struct perf_event *, void *),
			   void *data);

#endif
