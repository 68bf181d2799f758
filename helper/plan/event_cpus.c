// SPDX-License-Identifier: LGPL-2.1-or-later
/* On which CPUs a counter is opened, given the target's CPUs, its cpu= terms and its PMU's mask. */
#include "plan/core_types.h"
#include "plan/event_cpus.h"
#include "plan/group_request.h"
#include "util/files.h"

/* Returns whether any of @cpus is left. */
static bool cpus_keep_listed(struct cpus *cpus, const char *list)
{
	struct cpus listed = {};

	if (list)
		cpus_parse(&listed, list);
	return cpus_and(cpus, list ? &listed : cpus);
}

/**
 * plan_has_chosen_cpus() - whether a cpu= term limits any event
 */
bool plan_has_chosen_cpus(const struct plan *plan)
{
	for (size_t i = 0; i < plan->events.nr; i++) {
		if (plan->events.event[i].counters->chosen_cpus)
			return true;
	}
	return false;
}

/* Whether its cpu= terms leave a counter any CPU that the plan counts. */
static bool counter_has_cpus(const struct counter *counter, const void *data)
{
	const struct plan *plan = data;
	struct cpus cpus, online;

	cpus_online(plan->ctx, &online);
	if (counter->hybrid)
		cpus_keep_listed(&online, counter->cpus);
	cpus_offline(plan->ctx, &cpus);
	cpus_add(&cpus, &online);
	return cpus_keep_listed(&cpus, counter->chosen_cpus) &&
	       cpus_keep_listed(&cpus, plan->spec.cpu_list);
}

/**
 * plan_fit_chosen_cpus() - mark the events whose cpu= terms name none of the target's CPUs
 *
 * Return: 0, or a negative errno if nothing is left to count.
 */
int plan_fit_chosen_cpus(struct plan *plan)
{
	const struct event *blamed = NULL;
	bool any = false;

	for (size_t i = 0; i < plan->events.nr; i++) {
		struct event *event = &plan->events.event[i];

		if (event->counters->chosen_cpus &&
		    !event_keep_counters(event, counter_has_cpus, plan)) {
			event->absent = true;
			blamed = blamed && blamed->sampled ? blamed : event;
		}
		any |= !event->absent;
	}
	if (!blamed || (any && !blamed->sampled))
		return ctx_error(plan->ctx);
	return ctx_fail(plan->ctx, -ENODEV, "cannot count %s on %s: its cpu= leaves no CPU",
			blamed->name, plan->desc.target);
}

/**
 * counter_mask() - &perfgroup_member.cpus for a counter: NULL if all its group's CPUs have it
 */
const struct cpus *counter_mask(struct context *ctx, const struct counter *counter)
{
	struct cpus *cpus;

	if (!counter->hybrid && (!counter->chosen_cpus || counter_is_shared(counter)))
		return NULL;
	cpus = ctx_alloc(ctx, sizeof(*cpus));
	if (!cpus)
		return NULL;
	if (counter->hybrid)
		core_type_cpus(ctx, counter, cpus);
	else
		cpus_parse(cpus, counter->chosen_cpus);
	cpus_keep_listed(cpus, counter->chosen_cpus);
	return cpus;
}

/**
 * counter_is_online() - whether a CPU that is both counted and online has a core's counter
 */
bool counter_is_online(const struct plan *plan, const struct counter *counter)
{
	struct cpus cpus;

	cpus_online(plan->ctx, &cpus);
	return cpus_keep_listed(&cpus, plan->spec.cpu_list) &&
	       cpus_keep_listed(&cpus, counter->chosen_cpus) &&
	       cpus_keep_listed(&cpus, counter->cpus);
}

/*
 * Sysfs names one CPU for each of an uncore PMU's counters, and not the CPUs that share it. So
 * @cpu's is the one in its core, or else in its cluster, and so on. Returns -1 if that is unclear.
 */
static int find_reader(struct context *ctx, const struct cpus *mask, int cpu)
{
	static const char *const neighbourhoods[] = {
		"topology/thread_siblings_list", "topology/cluster_cpus_list",
		"cache/index3/shared_cpu_list",	 "topology/die_cpus_list",
		"topology/core_siblings_list",
	};
	struct cpus near;
	bool found = false;
	int first;

	if (cpus_has(mask, cpu))
		return cpu;
	if (cpus_online(ctx, &near) || !cpus_has(&near, cpu))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(neighbourhoods) && !found; i++) {
		char *path = sysfs_path(ctx, "devices/system/cpu/cpu%d/%s", cpu, neighbourhoods[i]);

		near = *mask;
		found = cpus_keep_listed(&near, file_value(ctx, path) ?: "");
	}
	near = found ? near : *mask;
	first = cpus_next(&near, 0);
	return cpus_next(&near, first + 1) < 0 ? first : -1;
}

static size_t cpus_count_packages(struct context *ctx, struct cpus cpus)
{
	size_t nr = 0;

	cpus_one_per_package(ctx, &cpus);
	cpus_for_each(cpu, &cpus)
		nr++;
	return nr;
}

/**
 * counter_may_gain_packages() - whether a package that is offline now would have a counter too
 * @readers: from counter_find_readers()
 */
bool counter_may_gain_packages(const struct plan *plan, const struct counter *counter,
			       const struct cpus *readers)
{
	struct cpus cpus;

	if (!counter_is_shared(counter) || plan->spec.cpu_list || counter->chosen_cpus)
		return false;
	cpus_offline(plan->ctx, &cpus);
	return cpus_next(&cpus, 0) >= 0 && !cpus_online(plan->ctx, &cpus) &&
	       cpus_count_packages(plan->ctx, *readers) == cpus_count_packages(plan->ctx, cpus);
}

/**
 * counter_find_readers() - the CPUs that read a package's or device's counter for the counted CPUs
 *
 * Return: whether there are any.
 */
bool counter_find_readers(const struct plan *plan, const struct counter *counter,
			  struct cpus *readers)
{
	const char *list = plan->spec.cpu_list ?: counter->chosen_cpus;
	struct cpus mask = {}, wanted = {};

	if (counter->cpus)
		cpus_parse(&mask, counter->cpus);
	else
		cpus_online(plan->ctx, &mask);
	*readers = list ? wanted : mask;
	if (list && cpus_parse(&wanted, list))
		cpus_keep_listed(&wanted, counter->chosen_cpus);
	cpus_for_each(cpu, &wanted) {
		int reader = find_reader(plan->ctx, &mask, cpu);

		if (reader >= 0 && !cpus_has(readers, reader))
			cpus_flip(readers, reader);
	}
	if (counter->per_package)
		cpus_one_per_package(plan->ctx, readers);
	return cpus_next(readers, 0) >= 0;
}
