/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_SPEC_H
#define PG_BASE_SPEC_H

#include <linux/cpumask.h>
#include <linux/perf_event.h>

#include "base/compat.h"
#include "base/refusal.h"

#define PG_MAX_TIME_REFERENCES 256

struct pg_member {
	struct perfgroup_member user;
	struct cpumask *cpus; /* NULL for all; target/core_types.c may take CPUs out */
};

/* In the order of enum perfgroup_wait_event. */
enum {
	PG_WAIT_TIME,
	PG_WAIT_THROTTLED,
	PG_WAIT_SQUARES,
	PG_NR_WAIT_EVENTS
};

/* A checked PERFGROUP_IOC_CREATE request. But for its members' masks, it never changes. */
struct pg_spec {
	u32 flags;
	u32 target;
	u32 split;
	u32 sample_limit;
	u32 options;
	u32 rotate_ns; /* 0 too if no member can be multiplexed */
	char *cgroups; /* as in the request, and never empty with a cgroup split */
	u32 cgroups_size;
	int cgroup_fd; /* valid only during the request */
	u64 interval;
	u64 history;
	unsigned int nr_members;
	unsigned int nr_events; /* the members, and then any time references: see references.c */
	struct pg_member *members;
	int wait_members[PG_NR_WAIT_EVENTS]; /* the index of each, or -1 */
	bool has_pinned; /* some member is pinned */
	bool per_cpu; /* counts on CPUs, not on tasks */
	bool hybrid; /* counts on tasks, with members for some CPUs; each CPU has a time reference */
	cpumask_var_t cpus;
	unsigned int nr_pids;
	struct pid **pids;
	struct pid_namespace *pid_ns;
};

int pg_spec_init(struct pg_spec *spec, const struct perfgroup_create *request,
		 struct pg_refusal *refusal);
void pg_spec_free(struct pg_spec *spec);
void pg_spec_attr(const struct pg_spec *spec, unsigned int index, struct perf_event_attr *attr);
struct pid *pg_spec_find_pid(pid_t nr);
bool pg_spec_names_task(const struct pg_spec *spec, struct task_struct *task);
bool pg_spec_has_live_task(const struct pg_spec *spec);

/* The first member's period, if its overflows trigger samples; otherwise 0. */
static inline u64 pg_spec_period(const struct pg_spec *spec)
{
	return spec->members[0].user.period;
}

/* The mean time between rotations. Perf's own is a jiffy, unless sysfs has changed it. */
static inline u64 pg_spec_rotation(const struct pg_spec *spec)
{
	return min_t(u64, spec->rotate_ns, TICK_NSEC);
}

/* Whether events of this type share a PMU's counters, and so can be multiplexed. */
static inline bool pg_type_has_counters(u32 type)
{
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT;
}

/* Whether member @index counts nothing but the passing of time. */
static inline bool pg_spec_is_clock(const struct pg_spec *spec, unsigned int index)
{
	const struct perfgroup_member *member = &spec->members[index].user;

	return member->type == PERF_TYPE_SOFTWARE && (member->config == PERF_COUNT_SW_CPU_CLOCK ||
						      member->config == PERF_COUNT_SW_TASK_CLOCK);
}

static inline bool pg_split_is_by_task(u32 split)
{
	return split == PERFGROUP_SPLIT_THREADS || split == PERFGROUP_SPLIT_PROCESSES;
}

static inline bool pg_spec_adopts(const struct pg_spec *spec)
{
	return spec->flags & PERFGROUP_CREATE_ADOPT;
}

/* Whether member @index exists on @cpu. On tasks, where that is -1, all do. */
static inline bool pg_spec_is_on_cpu(const struct pg_spec *spec, unsigned int index, int cpu)
{
	return cpu < 0 || !spec->members[index].cpus ||
	       cpumask_test_cpu(cpu, spec->members[index].cpus);
}

/* Members from @first up to the returned index are one event on several types of core. */
static inline unsigned int pg_spec_event_end(const struct pg_spec *spec, unsigned int first)
{
	unsigned int end = first + 1;

	while (spec->members[first].cpus && end < spec->nr_members && spec->members[end].cpus &&
	       spec->members[end].user.id == spec->members[first].user.id)
		end++;
	return end;
}

/* Whether one event per member covers the target, so that a snapshot can read it. */
static inline bool pg_spec_is_one_thread(const struct pg_spec *spec)
{
	return !spec->per_cpu && spec->target == PERFGROUP_TARGET_THREADS && spec->nr_pids == 1 &&
	       !(spec->flags & PERFGROUP_CREATE_INHERIT);
}

/* Whether the events can be switched off. Perf's exported calls miss inherited children. */
static inline bool pg_spec_is_switchable(const struct pg_spec *spec)
{
	return spec->per_cpu || !(spec->flags & PERFGROUP_CREATE_INHERIT);
}

/* Whether a member's enabled time can lack some of a child's that has exited. */
static inline bool pg_spec_can_lose_time(const struct pg_spec *spec)
{
	return PG_MAY_LOSE_CHILD_TIME && !pg_spec_is_switchable(spec);
}

#endif
