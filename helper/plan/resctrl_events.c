// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where resctrl's events can be counted, and what to use elsewhere. */
#include "event/resctrl.h"
#include "plan/resctrl_events.h"

/* A reading interrupts a CPU behind each cache, once for each event. */
#define MIN_INTERVAL_NS (10 * NS_PER_MS)

/**
 * plan_has_resctrl() - whether any of the plan's events comes from resctrl
 */
bool plan_has_resctrl(const struct plan *plan)
{
	for (size_t i = 0; i < plan->events.nr; i++) {
		if (tool_is_resctrl(plan->events.event[i].tool))
			return true;
	}
	return false;
}

static const char *plan_why_not(const struct plan *plan, const struct event *event)
{
	const struct plan_spec *spec = &plan->spec;

	if (!spec->reads_resctrl)
		return "it comes from resctrl, which only 'perfgroup stat' reads: keep 'perfgroup stat -I 1s -p PID --format prometheus -o FILE' running instead";
	if (spec->cgroups.nr || spec->cgroup_regex)
		return "resctrl knows no cgroups: give -p the pids in the cgroup's cgroup.procs";
	if (spec->per_thread || spec->per_process)
		return "resctrl has too few monitoring ids for a row each: count one process with -p, or one thread with -t";
	if (spec->cpu_list)
		return "resctrl counts for whole caches, and not for some CPUs: use -a --per-socket";
	if (event->named || spec->all_user || spec->all_kernel)
		return "resctrl cannot tell user, kernel and guest mode apart: drop modifiers such as :u";
	if (plan->request.interval_ns && plan->request.interval_ns < MIN_INTERVAL_NS)
		return "resctrl is read every 10ms at most: use a longer -I";
	for (size_t i = 0; i < plan->events.nr; i++) {
		if (plan->events.event[i].sampled)
			return "resctrl cannot be read at the overflows of a :S group: use -I";
	}
	return resctrl_why_not(plan->ctx, event->tool);
}

/**
 * plan_check_resctrl() - refuse any of resctrl's events that cannot be counted as asked
 *
 * Return: 0 or a negative errno.
 */
int plan_check_resctrl(const struct plan *plan)
{
	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];
		const char *why = tool_is_resctrl(event->tool) ? plan_why_not(plan, event) : NULL;

		if (why)
			return ctx_fail(plan->ctx, -EOPNOTSUPP, "cannot count %s: %s", event->name,
					why);
	}
	return ctx_error(plan->ctx);
}
