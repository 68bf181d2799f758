/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_PLAN_PLAN_H
#define LIB_PLAN_PLAN_H

#include "lib/description.h"
#include "lib/event/event.h"
#include "lib/util/cpus.h"

/* How a pair of braces is counted without plan_spec.together. */
enum braces_way {
	BRACES_CREATED, /* everything fits */
	BRACES_ADOPTED,
	/* The rest are created and multiplexed, for these reasons. */
	BRACES_TOO_LARGE,
	BRACES_NO_TURN,
	BRACES_FORBIDDEN,
	BRACES_SAMPLED,
	BRACES_PARTLY_PINNED,
	BRACES_CHURN,
	BRACES_OLD_MODULE,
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

	enum perfgroup_target target;
	const char *cpu_list; /* such as "0,2-3"; NULL for all */
	const int32_t *pids;
	size_t nr_pids;
	const char *command; /* names a target that has yet to exec; see plan.command_pid */
	bool inherit; /* later threads and children too */

	enum perfgroup_split split;
	bool per_process; /* stands for PERFGROUP_SPLIT_PROCESSES */
	struct strvec cgroups; /* in a split by thread or process, only their tasks count */
	const char *cgroup_regex;
	bool per_cpu; /* keep each CPU's cgroups apart */

	uint64_t interval;
	uint64_t default_interval; /* without @interval, unless the events are sampled */
	uint32_t sample_limit;
	bool totals_only; /* refuse sampled events */

	uint32_t rotate; /* as &perfgroup_create.rotate_ns; a module without it is refused */
	uint32_t default_rotate; /* without @rotate, if the module has it and max_rate has room */

	const char *name; /* if the groups are to be kept */
	uint64_t history; /* how much of their stream the module keeps, in ns */
	struct strvec metrics; /* NAME=EXPR; only stored in the description */
	struct strvec arguments; /* only stored in the description */
};

/* How to count what a spec asks for. It points into itself, and cannot be moved. */
struct plan {
	struct context *ctx;
	int32_t command_pid; /* with spec.command, the caller sets it before plan_create() */
	struct events events;
	struct group_request *groups;
	size_t nr_groups;
	enum braces_way *ways; /* for each group, or NULL if there was no choice */
	unsigned int ways_noted; /* a bit for each */
	bool rate_is_short; /* spec.default_rotate has been given up for max_rate */
	const char *core_pmu; /* once a trial needs it, and if there is only one */
	struct perfgroup_create request; /* what all the groups share */
	struct plan_spec spec;
	struct description desc; /* complete after plan_create() */
	struct counter dummy; /* counts nothing; tool events point to it, and own no counter */
	struct event placeholder; /* has the one member, and no rows, if no event has a counter */
	struct cpus cpus; /* of spec.cpu_list */
};

int plan_init(struct context *ctx, struct plan *plan, const struct plan_spec *spec);
int plan_create(struct plan *plan);
int plan_restore(struct plan *plan, const struct description *made);
int plan_destroy(struct plan *plan);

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
