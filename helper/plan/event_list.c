// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which events a spec asks for: its expressions, the default sets, and what applies to them all. */
#include <linux/perf_event.h>

#include "event/parse.h"
#include "plan/event_list.h"

#define DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

#define MODES                                                              \
	(PERFGROUP_MEMBER_EXCLUDE_USER | PERFGROUP_MEMBER_EXCLUDE_KERNEL | \
	 PERFGROUP_MEMBER_EXCLUDE_HV)

static int plan_add_expression(struct plan *plan, const char *expression, const char *filter)
{
	struct events *events = &plan->events;
	size_t first = events->nr, filtered = 0;

	if (events_parse(plan->ctx, events, expression))
		return ctx_error(plan->ctx);
	for (size_t i = first; *filter && i < events->nr; i++) {
		struct event *event = &events->event[i];

		if (!event->tool && event->counters->type == PERF_TYPE_TRACEPOINT) {
			event->filter = filter;
			filtered++;
		}
	}
	if (*filter && !filtered)
		return ctx_fail_as(plan->ctx, -EINVAL, MSG_FILTER_UNUSED, "'%s'", filter);
	return 0;
}

/* The events that the user has not named, and that are left out if the machine lacks them. */
static void plan_add_optional(struct plan *plan)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	struct events *events = &plan->events;
	size_t first = events->nr;

	if (!first)
		events_parse(plan->ctx, events,
			     plan->request.target == PERFGROUP_TARGET_CPUS ?
				     "cpu-clock," DEFAULT_EVENTS :
				     "task-clock," DEFAULT_EVENTS);
	for (size_t i = 0; i < plan->spec.detail && i < ARRAY_SIZE(details); i++)
		events_parse(plan->ctx, events, details[i]);
	for (size_t i = first; i < events->nr; i++)
		events->event[i].optional = true;
}

/* If no expression has braces, each expression is what stays together. */
static void events_brace_lists(struct events *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		if (events->event[i].braced)
			return;
	}
	for (size_t i = 0; i < events->nr; i++) {
		events->event[i].braced = true;
		events->event[i].group = events->event[i].list;
	}
}

/* Makes an event of each counter. A :S group needs its leader whole. */
static void events_unmerge(struct context *ctx, struct events *events)
{
	const struct events merged = *events;

	events->event = NULL;
	events->nr = 0;
	for (size_t i = 0; i < merged.nr; i++) {
		const struct event *event = &merged.event[i];

		if (event->sampled || event->nr_counters < 2)
			PUSH(ctx, events->event, events->nr, *event);
		else
			events_add_unmerged(ctx, events, event);
	}
}

/**
 * plan_select_events() - fill in the plan's events, once its target is set
 *
 * Return: 0 or a negative errno.
 */
int plan_select_events(struct plan *plan)
{
	const struct plan_spec *spec = &plan->spec;
	struct events *events = &plan->events;

	if (spec->all_user && spec->all_kernel)
		return ctx_fail(plan->ctx, -EINVAL,
				"only user space and only the kernel contradict: choose one");
	events->for_tasks = plan->request.nr_pids || plan->request.split;
	if (spec->no_events && !spec->expressions.nr)
		plan_add_expression(plan, "duration_time", "");
	for (size_t i = 0; i < spec->expressions.nr && !ctx_error(plan->ctx); i++)
		plan_add_expression(plan, spec->expressions.item[i], spec->filters.item[i]);
	if (ctx_error(plan->ctx))
		return ctx_error(plan->ctx);
	plan_add_optional(plan);
	if (spec->together)
		events_brace_lists(events);
	if (spec->no_merge)
		events_unmerge(plan->ctx, events);
	for (size_t i = 0; i < events->nr; i++) {
		struct event *event = &events->event[i];

		if (event->tool)
			event->counters = &plan->dummy;
		if (spec->all_user && !(event->named & MODES))
			event->flags |= PERFGROUP_MEMBER_EXCLUDE_KERNEL;
		if (spec->all_kernel && !(event->named & MODES))
			event->flags |= PERFGROUP_MEMBER_EXCLUDE_USER;
	}
	return ctx_error(plan->ctx);
}
