// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Cutting events into kernel groups. Loose events side by side share one, since
 * its members are independent anyway and a sample then costs one snapshot.
 * Uncore counters need one for each set of CPUs, even within braces.
 */
#include "lib/event/pmu.h"
#include "lib/plan/core_types.h"
#include "lib/plan/group_request.h"

static bool needs_adoption(const struct plan *plan, const struct event *event)
{
	bool needs = event->filter || (event->braced && plan->spec.together && !event->weak);

	for (size_t i = 0; i < event->nr_counters; i++)
		needs |= event->counters[i].needs_slots;
	return needs && !event->sampled;
}

static bool is_slots(struct context *ctx, const struct counter *counter)
{
	struct counter slots;

	if (counter->uncore || !pmu_has_alias(ctx, counter->pmu, "slots"))
		return false;
	pmu_encode_alias(ctx, counter->pmu, "slots", &slots);
	return slots.type == counter->type && slots.config[0] == counter->config[0];
}

static bool group_can_join(const struct plan *plan, const struct group_request *group,
			   const struct event *event, const struct counter *counter)
{
	const struct planned_member *first = &group->members[0];
	/* A hybrid event's counters must share a group, so its first needs room for all. */
	size_t room = counter->hybrid && counter == event->counters ? event->nr_counters : 1;
	bool fits = group->nr + room <= PERFGROUP_MAX_MEMBERS;

	if (counter_is_shared(counter) != counter_is_shared(first->counter) ||
	    (counter_is_shared(counter) && (!streq(counter->cpus, first->counter->cpus) ||
					    counter->per_package != first->counter->per_package)))
		return false;
	if (event->braced || first->event->braced || event->sampled || first->event->sampled)
		return event->group == first->event->group && (fits || !event->weak);
	return fits && (needs_adoption(plan, event) || is_slots(plan->ctx, counter)) ==
			       (group->adopt || is_slots(plan->ctx, first->counter));
}

static int group_insert(struct context *ctx, struct group_request *group, size_t at,
			struct event *event, const struct counter *counter)
{
	if (group->nr == PERFGROUP_MAX_MEMBERS)
		return ctx_fail(ctx, -EINVAL, "the group of %s has more than %d counters: split it",
				event->name, PERFGROUP_MAX_MEMBERS);
	memmove(&group->members[at + 1], &group->members[at],
		(group->nr++ - at) * sizeof(*group->members));
	group->members[at] = (struct planned_member){ event, counter };
	return ctx_error(ctx);
}

static int plan_place_counter(struct plan *plan, struct event *event, const struct counter *counter)
{
	struct group_request *group = plan->groups;

	if (counter_is_shared(counter) && (plan->request.nr_pids || plan->request.split))
		return ctx_fail_as(plan->ctx, -EINVAL, MSG_NEEDS_CPUS,
				   "%s belongs to a package or device, not to a task or cgroup",
				   event->name);
	while (group < plan->groups + plan->nr_groups &&
	       !group_can_join(plan, group, event, counter))
		group++;
	if (group == plan->groups + plan->nr_groups)
		group = APPEND(plan->ctx, plan->groups, plan->nr_groups);
	if (!group)
		return ctx_error(plan->ctx);
	if (event->sampled && (event->filter || (group->nr == 0 && !counter->period)))
		return ctx_fail(
			plan->ctx, -EINVAL,
			"%s cannot be in a :S group, which takes no filter and no uncore event",
			event->name);
	group_insert(plan->ctx, group, group->nr, event, counter);
	group->adopt |= needs_adoption(plan, event);
	return ctx_error(plan->ctx);
}

/* Topdown events are computed from the slots counter, which has to lead them. */
static void group_lead_with_slots(struct context *ctx, struct group_request *group)
{
	struct planned_member *needy = NULL, slots = {};

	for (size_t i = 0; i < group->nr; i++) {
		if (group->members[i].counter->needs_slots)
			needy = &group->members[i];
	}
	for (size_t i = 0; needy && i < group->nr && !slots.event; i++) {
		if (is_slots(ctx, group->members[i].counter)) {
			slots = group->members[i];
			memmove(&group->members[i], &group->members[i + 1],
				(--group->nr - i) * sizeof(*group->members));
		}
	}
	if (needy && !slots.event) {
		struct counter *counter = ctx_alloc(ctx, sizeof(*counter));

		if (!counter || pmu_encode_alias(ctx, needy->counter->pmu, "slots", counter))
			return;
		slots = (struct planned_member){ needy->event, counter };
	}
	if (needy)
		group_insert(ctx, group, 0, slots.event, slots.counter);
}

static void group_choose_cpus(const struct plan *plan, struct group_request *group)
{
	const struct counter *counter = group->members[0].counter;
	const char *cpu_list = plan->spec.cpu_list;

	group->has_cpus = cpu_list || counter_is_shared(counter);
	if (!counter_is_shared(counter)) {
		group->cpus = plan->cpus;
		return;
	}
	if (counter->cpus)
		cpus_parse(&group->cpus, counter->cpus);
	else
		cpus_online(plan->ctx, &group->cpus);
	if (!cpus_and(&group->cpus, cpu_list ? &plan->cpus : &group->cpus))
		ctx_fail(plan->ctx, -EINVAL, "%s is counted on CPUs '%s' only: include one of them",
			 group->members[0].event->name, counter->cpus ?: "");
	if (counter->per_package)
		cpus_one_per_package(plan->ctx, &group->cpus);
}

static void group_fill_uapi(const struct plan *plan, struct group_request *group)
{
	for (size_t i = 0; i < group->nr; i++) {
		const struct counter *counter = group->members[i].counter;
		const struct event *event = group->members[i].event;
		struct perfgroup_member *member = &group->uapi[i];

		*member = (struct perfgroup_member){
			.type = counter->type,
			.flags = event->flags | (counter->level ? PERFGROUP_MEMBER_LEVEL : 0),
			.config = counter->config[0],
			.config1 = counter->config[1],
			.config2 = counter->config[2],
			.period = counter->period,
			.id = HIDDEN_MEMBER,
			.bp_type = counter->bp_type,
		};
		for (size_t j = 0; j < event->nr_counters; j++) {
			if (counter == &event->counters[j])
				member->id = event - plan->events.event;
		}
		if (counter->hybrid) {
			struct cpus *cpus = ctx_alloc(plan->ctx, sizeof(*cpus));

			if (cpus)
				core_type_mask(plan->ctx, counter, cpus);
			member->cpus = (uintptr_t)cpus;
		}
	}
}

/**
 * plan_cut_groups() - divide the plan's events among group requests, replacing any earlier
 * ones
 *
 * Return: 0 or a negative errno.
 */
int plan_cut_groups(struct plan *plan)
{
	plan->nr_groups = 0;
	for (struct event *event = plan->events.event; event < plan->events.event + plan->events.nr;
	     event++) {
		for (size_t i = 0; i < event->nr_counters; i++) {
			const struct counter *counter = &event->counters[i];

			if (counter->scale != event->counters->scale ||
			    !streq(counter->unit, event->counters->unit))
				return ctx_fail(plan->ctx, -EINVAL,
						"%s has different units on %s and %s: name one PMU",
						event->name, event->counters->pmu, counter->pmu);
			if (!event->absent && plan_place_counter(plan, event, counter))
				return ctx_error(plan->ctx);
		}
	}
	/* The module's samples are still needed, for their times. */
	if (!plan->nr_groups)
		plan_place_counter(plan, &plan->placeholder, &plan->dummy);
	for (struct group_request *group = plan->groups; group < plan->groups + plan->nr_groups;
	     group++) {
		group_lead_with_slots(plan->ctx, group);
		group_choose_cpus(plan, group);
		group_fill_uapi(plan, group);
	}
	return ctx_error(plan->ctx);
}
