/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "record/description.h"
#include "event/event.h"
#include "util/cpus.h"

/* How a pair of braces is counted without plan_spec.together. */
enum adoption_outcome {
	BRACES_CREATED, /* everything fits */
	BRACES_ADOPTED,
	/* The rest are created and multiplexed, for these reasons. */
	BRACES_TOO_LARGE,
	BRACES_NO_TURN,
	BRACES_FORBIDDEN,
	BRACES_SAMPLED,
	BRACES_PARTLY_PINNED,
	BRACES_CHURN,
	BRACES_REFUSED,
};

/* What to count. Whatever it points to has to outlive the plan. */
struct plan_spec {
	struct strvec expressions; /* none for the default events */
	struct strvec filters; /* for each expression's tracepoints, or "" */
	unsigned int detail; /* how many of perf's sets of cache events to add */
	bool no_events; /* the elapsed time takes the place of the default events */
	bool all_user; /* for events without modifiers of their own */
	bool all_kernel;
	bool no_merge; /* each box or type of core gets rows of its own */
	bool keep_refused; /* an event that perf does not support is absent, and no failure */
	bool together; /* braces always make real perf groups, or fail */
	const struct plan *neighbour; /* made, and about to count too; it may have one itself */

	/* The target. With none of these, it is every CPU. */
	bool all_cpus;
	const char *cpu_list; /* such as "0,2-3" */
	int32_t *pids;
	size_t nr_pids;
	bool pids_are_threads;
	bool is_own_thread; /* the caller will open the events itself */
	const char *command; /* has yet to exec, and is the target if nothing else is */
	bool no_inherit; /* leave out later threads and children */

	bool per_thread;
	bool per_process;
	bool by_attribution; /* count tasks on the CPUs, or those of @cpu_list, even for one sum */
	struct strvec cgroups; /* in a split by thread or process, only their tasks count */
	const char *cgroup_regex;
	bool subtrees; /* the cgroups below those are counted apart too */
	bool per_cpu; /* keep each CPU's cgroups apart */
	bool cpu_rows; /* each CPU will have rows, and so a metric cannot use all of a core's counts */

	uint64_t interval;
	uint64_t default_interval; /* without @interval, unless the events are sampled */
	uint64_t sample_limit;
	bool is_recorded; /* into a raw file */
	bool reads_resctrl; /* the caller does, so its events may be asked for */
	bool totals_only; /* refuse sampled events */

	uint32_t rotate; /* as &perfgroup_create.rotate_ns */
	uint32_t default_rotate; /* without @rotate, if max_rate has room */

	const char *name; /* if the groups are to be kept */
	uint64_t history; /* how much of their stream the module keeps, in ns */
	struct strvec metric_names; /* lists of named metrics, whose events are added */
	struct strvec metrics; /* NAME=EXPR */
	struct strvec arguments; /* only stored in the description */
};

/* How to count what a spec asks for. It points into itself, and cannot be moved. */
struct plan {
	struct context *ctx;
	int32_t command_pid; /* with spec.command, the caller sets it before plan_create() */
	struct events events;
	struct group_request *groups;
	size_t nr_groups;
	enum adoption_outcome *outcomes; /* for each group, or NULL if there was no choice */
	unsigned int outcomes_noted; /* a bit for each */
	bool rate_is_short; /* spec.default_rotate has been given up for max_rate */
	const char *core_pmu; /* once a trial needs it, and if there is only one */
	struct perfgroup_create request; /* what all the groups share */
	struct plan_spec spec;
	struct description desc; /* complete after plan_create() */
	struct counter dummy; /* counts nothing; tool events point to it, and own no counter */
	struct event placeholder; /* has the one member, and no rows, if no event has a counter */
	struct cpus cpus; /* of spec.cpu_list */
};

static inline bool spec_has_tasks(const struct plan_spec *spec)
{
	return spec->nr_pids || spec->command;
}

static inline enum perfgroup_split spec_split(const struct plan_spec *spec)
{
	if (spec->per_process)
		return PERFGROUP_SPLIT_PROCESSES;
	if (spec->per_thread)
		return PERFGROUP_SPLIT_THREADS;
	if (spec->cgroups.nr || spec->cgroup_regex)
		return PERFGROUP_SPLIT_CGROUPS;
	return spec->by_attribution ? PERFGROUP_SPLIT_SUM : PERFGROUP_SPLIT_NONE;
}

/* Whether counts are of whole CPUs, and not of some of the tasks that run there. */
static inline bool spec_counts_whole_cpus(const struct plan_spec *spec)
{
	return !spec_has_tasks(spec) && !spec_split(spec);
}

static inline bool plan_splits_tasks(const struct plan *plan)
{
	return plan->request.split == PERFGROUP_SPLIT_THREADS ||
	       plan->request.split == PERFGROUP_SPLIT_PROCESSES;
}

static inline bool plan_counts_on_cpus(const struct plan *plan)
{
	return plan->request.target == PERFGROUP_TARGET_CPUS || plan->request.split;
}

#endif
