// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which CPUs have an event, on a machine with several types of core. */
#include "plan/core_types.h"

/**
 * core_type_cpus() - the CPUs that are, or may turn out to be, of @counter's type
 *
 * Intel lists a CPU under its type only while it is online, and Arm with ACPI only once it has
 * started. Both refuse an event on another type's CPU with ENOENT, which the module takes to mean
 * that the CPU lacks it.
 */
void core_type_cpus(struct context *ctx, const struct counter *counter, struct cpus *cpus)
{
	cpus_offline(ctx, cpus);
	cpus_parse(cpus, counter->cpus);
}

static bool plan_keep_counted_cpus(const struct plan *plan, struct cpus *cpus)
{
	return cpus_and(cpus, plan->spec.cpu_list ? &plan->cpus : cpus);
}

/* Drops the counters of types that have no CPU, and marks an event that no counted CPU has. */
static void event_fit(const struct plan *plan, struct event *event)
{
	bool on_cpus = plan_counts_on_cpus(plan), counts_now = false, can_count = false;
	size_t nr = 0;

	for (size_t i = 0; i < event->nr_counters; i++) {
		const struct counter *counter = &event->counters[i];
		struct cpus listed = {}, cpus;

		cpus_parse(&listed, counter->cpus);
		counts_now |= plan_keep_counted_cpus(plan, &listed);
		/* On a task, x86 refuses an event of a type that has no CPU online. */
		if (on_cpus)
			core_type_cpus(plan->ctx, counter, &cpus);
		else
			cpus = listed;
		if (cpus_next(&cpus, 0) >= 0)
			event->counters[nr++] = *counter;
		else
			event->misses_a_type |= !on_cpus;
		can_count |= plan_keep_counted_cpus(plan, &cpus);
	}
	event->absent = !can_count;
	event->nr_counters = nr ?: event->nr_counters;
	if (can_count && !counts_now)
		ctx_note(plan->ctx, "%s is counted only once a CPU of its type is online",
			 event->name);
}

/**
 * plan_awaits_core_type() - whether tasks would go uncounted on a type of core that comes online
 *
 * Only events on CPUs can be made later. Samples and a thread's own counters cannot use those.
 */
bool plan_awaits_core_type(const struct plan *plan)
{
	bool lacks_cpus = false;
	struct cpus cpus;

	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];

		if (event->sampled || plan->spec.is_own_thread)
			return false;
		for (size_t n = 0; event->counters->hybrid && n < event->nr_counters; n++) {
			cpus = (struct cpus){};
			cpus_parse(&cpus, event->counters[n].cpus);
			lacks_cpus |= cpus_next(&cpus, 0) < 0;
		}
	}
	if (lacks_cpus)
		cpus_offline(plan->ctx, &cpus);
	return lacks_cpus && cpus_next(&cpus, 0) >= 0;
}

/**
 * plan_fit_core_types() - mark the events that the target's CPUs lack, and say what that means
 *
 * Return: 0, or a negative errno if nothing is left to count.
 */
int plan_fit_core_types(struct plan *plan)
{
	const struct event *blamed = plan->events.event;
	bool any = false;

	for (size_t i = 0; i < plan->events.nr; i++) {
		struct event *event = &plan->events.event[i];

		if (event->counters->hybrid)
			event_fit(plan, event);
		any |= !event->absent;
		if (event->absent && event->counters->period) {
			blamed = event;
			any = false;
			break;
		}
	}
	if (any || ctx_error(plan->ctx))
		return ctx_error(plan->ctx);
	return ctx_fail(plan->ctx, -ENODEV, "cannot count %s on %s: the CPUs of %s are '%s'",
			blamed->name, plan->desc.target, blamed->counters->pmu,
			blamed->counters->cpus);
}
