// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Cutting events into kernel groups. Loose events side by side share one, since
 * its members are independent anyway and a sample then costs one snapshot.
 * Uncore counters need one for each set of CPUs, even within braces.
 */
#include "plan/cut.h"
#include "plan/event_cpus.h"
#include "plan/topdown.h"

static bool needs_adoption(const struct plan *plan, const struct event *event)
{
	if (event->nr_counters && counter_is_wait(event->counters))
		return false;
	return event->filter || event_topdown_role(event) == TOPDOWN_FOLLOWS ||
	       (event->braced && plan->spec.together && !event->weak && !event->sampled);
}

/* What --blame needs beside wait-clock. */
static const struct counter wait_details[] = {
	{ .pmu = "software", .type = PERF_TYPE_SOFTWARE, .config = { PERFGROUP_WAIT_THROTTLED } },
	{ .pmu = "software", .type = PERF_TYPE_SOFTWARE, .config = { PERFGROUP_WAIT_SQUARES } },
};

/* The group's wait-clock, or NULL. */
static const struct planned_member *group_find_wait(const struct group_request *group)
{
	for (size_t i = 0; i < group->nr; i++) {
		if (counter_is_wait(group->members[i].counter))
			return &group->members[i];
	}
	return NULL;
}

static bool group_can_join(const struct plan *plan, const struct group_request *group,
			   const struct event *event, const struct counter *counter)
{
	const struct planned_member *first = &group->members[0];
	/* A hybrid event's counters must share a group, so its first needs room for all. */
	size_t room = counter->hybrid && counter == event->counters ? event->nr_counters : 1;
	bool fits = group->nr + room <= PERFGROUP_MAX_MEMBERS;

	/* The module counts waits all the time, so they cannot take turns with a real group. */
	if (counter_is_wait(counter) && (group_find_wait(group) || event->braced))
		return false;
	if (group_find_wait(group) && event->braced)
		return false;
	if (counter_is_shared(counter) != counter_is_shared(first->counter) ||
	    (counter_is_shared(counter) &&
	     (!streq(counter->cpus, first->counter->cpus) ||
	      !streq(counter->chosen_cpus, first->counter->chosen_cpus) ||
	      counter->per_package != first->counter->per_package)))
		return false;
	if (event->braced || first->event->braced || event->sampled || first->event->sampled)
		return event->group == first->event->group && (fits || !event->weak);
	return fits && (needs_adoption(plan, event) || event_topdown_role(event)) ==
			       (group->adopt || event_topdown_role(first->event));
}

static void group_append(struct context *ctx, struct group_request *group,
			 struct planned_member member)
{
	if (group->nr == PERFGROUP_MAX_MEMBERS)
		ctx_fail(ctx, -EINVAL, "the group of %s has more than %d counters: split it",
			 member.event->name, PERFGROUP_MAX_MEMBERS);
	else
		group->members[group->nr++] = member;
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
	if (event->sampled &&
	    (event->filter || (group->nr == 0 && !counter->period && !counter->is_slots)))
		return ctx_fail(
			plan->ctx, -EINVAL,
			"%s cannot be in a :S group, which takes no filter and no uncore event",
			event->name);
	group_append(plan->ctx, group,
		     (struct planned_member){ .event = event, .counter = counter });
	group->adopt |= needs_adoption(plan, event);
	return ctx_error(plan->ctx);
}

static void group_arrange_topdown(const struct plan *plan, struct group_request *group)
{
	struct member_list order =
		topdown_arrange(plan->ctx, (struct member_list){ group->members, group->nr });
	size_t leaders = 0;

	if (ctx_error(plan->ctx))
		return;
	group->nr = 0;
	for (size_t i = 0; i < order.nr; i++) {
		const struct event *event = order.member[i].event;

		group_append(plan->ctx, group, order.member[i]);
		leaders += order.member[i].slots == order.member[i].counter;
		if (leaders > 1 && plan->spec.together && event->braced && !event->weak)
			ctx_fail_as(plan->ctx, -EINVAL, MSG_GROUP_TOO_LARGE,
				    "cannot count %s: " TOPDOWN_MODES_DIFFER, event->name);
	}
	ctx_release(order.member);
}

static void group_choose_cpus(const struct plan *plan, struct group_request *group)
{
	const struct counter *counter = group->members[0].counter;

	group->has_cpus = plan->spec.cpu_list || counter_is_shared(counter);
	if (!counter_is_shared(counter))
		group->cpus = plan->cpus;
	else if (!counter_find_readers(plan, counter, &group->cpus))
		ctx_fail(plan->ctx, -EINVAL, "%s is counted on CPUs '%s' only: include one of them",
			 group->members[0].event->name, counter->cpus ?: "");
}

/* The module refuses a group that has no event to make, so one that waits for a CPU gets a dummy. */
static void group_await_cpus(const struct plan *plan, struct group_request *group)
{
	struct planned_member dummy = { .counter = &plan->dummy };

	if (group->adopt || !plan_counts_on_cpus(plan))
		return;
	for (size_t i = 0; i < group->nr; i++) {
		const struct counter *counter = group->members[i].counter;

		if (counter_is_shared(counter) || !(counter->hybrid || counter->chosen_cpus) ||
		    counter_is_online(plan, counter))
			return;
		dummy.event = group->members[i].event;
	}
	if (dummy.event)
		group_append(plan->ctx, group, dummy);
}

/* Only a recording of cgroups or tasks over time can be asked whom they waited for. */
static void group_explain_waits(const struct plan *plan, struct group_request *group)
{
	const struct planned_member *member = group_find_wait(group);
	struct event *wait = member ? member->event : NULL;

	if (!wait || plan->request.split <= PERFGROUP_SPLIT_SUM || !plan->request.interval_ns ||
	    !(plan->spec.name || plan->spec.is_recorded) ||
	    group->nr + ARRAY_SIZE(wait_details) > PERFGROUP_MAX_MEMBERS)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(wait_details); i++)
		group_append(plan->ctx, group, (struct planned_member){ wait, &wait_details[i] });
}

static uint32_t member_id(const struct plan *plan, const struct planned_member *member)
{
	if (member->counter == &wait_details[0])
		return THROTTLED_MEMBER;
	if (member->counter == &wait_details[1])
		return WAIT_SQUARES_MEMBER;
	return member_is_hidden(member) ? HIDDEN_MEMBER :
					  (uint32_t)(member->event - plan->events.event);
}

/* Only a leader can be pinned, so a slots counter and its followers are pinned if any is. */
static uint32_t member_flags(const struct group_request *group, const struct planned_member *member)
{
	uint32_t flags = member->event->flags |
			 (member->counter->level ? PERFGROUP_MEMBER_LEVEL : 0);

	for (size_t i = 0; member->slots && i < group->nr; i++) {
		if (group->members[i].slots == member->slots)
			flags |= group->members[i].event->flags & PERFGROUP_MEMBER_PINNED;
	}
	return flags;
}

static void group_fill_uapi(const struct plan *plan, struct group_request *group)
{
	for (size_t i = 0; i < group->nr; i++) {
		const struct planned_member *member = &group->members[i];
		const struct counter *counter = member->counter;

		group->uapi[i] = (struct perfgroup_member){
			.type = counter->type,
			.flags = member_flags(group, member),
			.config = counter->config[0],
			.config1 = counter->config[1],
			.config2 = counter->config[2],
			.period = counter->period,
			.cpus = (uintptr_t)counter_mask(plan->ctx, counter),
			.id = member_id(plan, member),
			.bp_type = counter->bp_type,
		};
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
		group_arrange_topdown(plan, group);
		group_choose_cpus(plan, group);
		group_await_cpus(plan, group);
		group_explain_waits(plan, group);
		group_fill_uapi(plan, group);
	}
	return ctx_error(plan->ctx);
}
