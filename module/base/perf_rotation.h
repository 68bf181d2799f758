/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_ROTATION_H
#define PG_BASE_PERF_ROTATION_H

#include <linux/perf_event.h>

bool pg_perf_can_rotate(void);
void pg_perf_find_rotations(struct perf_event *event, u64 since, struct cpumask *cpus);
struct hrtimer *pg_perf_rotation_timer(struct perf_event *event, int cpu, u64 since);
bool pg_perf_may_have_waited(const struct pmu *pmu, const struct cpumask *cpus, u64 since);
bool pg_perf_is_rotation_timer(struct hrtimer *timer);
u64 pg_perf_rotation_interval(struct hrtimer *timer);
void pg_perf_set_next_rotation(struct hrtimer *timer, u64 time);
bool pg_perf_event_may_have_waited(struct perf_event *event, u64 since);
void pg_perf_cancel_rotation(struct pmu *pmu, int cpu);

#endif
