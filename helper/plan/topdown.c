// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Intel's topdown events are shares of the slots counter, which has to lead their perf group.
 * They count in the modes of that leader, whatever their own attributes say, so each choice of
 * modes needs a leader of its own. A core has one slots counter, so those groups take turns.
 */
#include "event/encode.h"
#include "event/pmu.h"
#include "plan/topdown.h"

/* x86 has no mode for a hypervisor. */
#define MODES                                                              \
	(PERFGROUP_MEMBER_EXCLUDE_USER | PERFGROUP_MEMBER_EXCLUDE_KERNEL | \
	 PERFGROUP_MEMBER_EXCLUDE_HOST | PERFGROUP_MEMBER_EXCLUDE_GUEST)

/* Whether one slots counter can serve both. */
static bool members_agree(const struct planned_member *a, const struct planned_member *b)
{
	return counter_is_topdown(a->counter) && counter_is_topdown(b->counter) &&
	       a->counter->type == b->counter->type &&
	       streq(a->counter->chosen_cpus, b->counter->chosen_cpus) &&
	       !((a->event->flags ^ b->event->flags) & MODES) &&
	       (a->event->group == b->event->group || !(a->event->braced || b->event->braced));
}

/* Returns a slots event of @list that agrees with @needy, or else a hidden one. */
static struct planned_member find_leader(struct context *ctx, struct member_list list,
					 const struct planned_member *needy)
{
	struct counter *slots;

	for (size_t i = 0; i < list.nr; i++) {
		if (list.member[i].counter->is_slots && members_agree(&list.member[i], needy))
			return list.member[i];
	}
	slots = ctx_alloc(ctx, sizeof(*slots));
	if (slots && !pmu_encode_alias(ctx, needy->counter->pmu, "slots", slots))
		slots->chosen_cpus = needy->counter->chosen_cpus;
	return (struct planned_member){ .event = needy->event, .counter = slots };
}

static void gather_followers(struct member_list list, const struct planned_member *leader)
{
	for (struct planned_member *member = list.member; member < list.member + list.nr;
	     member++) {
		if (!members_agree(member, leader))
			continue;
		member->slots = leader->counter;
		for (const struct planned_member *other = list.member;
		     other < member && !member->twin; other++) {
			if (other->slots == member->slots &&
			    !memcmp(other->counter->config, member->counter->config,
				    sizeof(other->counter->config)))
				member->twin = other->counter;
		}
	}
}

static bool event_leads(struct member_list list, const struct event *event)
{
	for (size_t i = 0; i < list.nr; i++) {
		if (list.member[i].event == event && list.member[i].slots == list.member[i].counter)
			return true;
	}
	return false;
}

/**
 * topdown_arrange() - give each topdown event of @list a leader, and put the leaders first
 * @list: its members' @slots and @twin are set
 *
 * Return: the members in their new order, with a hidden slots event wherever none was named.
 */
struct member_list topdown_arrange(struct context *ctx, struct member_list list)
{
	struct member_list order = {};

	/* The module wants the trigger of a :S group first of all. */
	for (size_t i = 0; i < list.nr; i++) {
		if (list.member[i].counter->period)
			PUSH(ctx, order.member, order.nr, list.member[i]);
	}
	for (size_t i = 0; i < list.nr; i++) {
		struct planned_member leader;

		if (!counter_is_topdown(list.member[i].counter) || list.member[i].slots)
			continue;
		leader = find_leader(ctx, list, &list.member[i]);
		if (!leader.counter || ctx_error(ctx))
			return (struct member_list){};
		leader.slots = leader.counter;
		gather_followers(list, &leader);
		if (member_is_hidden(&leader))
			PUSH(ctx, order.member, order.nr, leader);
	}
	/* An event moves as a whole: its counters for the types of core have to stay adjacent. */
	for (int leads = 1; leads >= 0; leads--) {
		for (size_t i = 0; i < list.nr; i++) {
			if (!list.member[i].counter->period &&
			    event_leads(list, list.member[i].event) == leads)
				PUSH(ctx, order.member, order.nr, list.member[i]);
		}
	}
	return order;
}
