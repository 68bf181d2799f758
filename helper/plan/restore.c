// SPDX-License-Identifier: LGPL-2.1-or-later
/* Giving a running group its real perf groups back, on the CPUs where hotplug has ended them. */
#include "kernel/device.h"
#include "plan/adopt.h"
#include "plan/braces.h"
#include "plan/cut.h"
#include "plan/restore.h"

/* Makes the changes to the events that creation made. Returns whether they are then @made's. */
static bool plan_match_events(struct plan *plan, const struct description *made)
{
	struct events *events = &plan->events;
	size_t nr = 0;

	for (size_t i = 0; i < events->nr; i++) {
		if (nr < made->nr_events && streq(events->event[i].name, made->events[nr].name)) {
			events->event[i].absent = made->events[nr].absent;
			if (made->events[nr].host_only)
				events->event[i].flags |= PERFGROUP_MEMBER_EXCLUDE_GUEST;
			events->event[nr++] = events->event[i];
		}
	}
	events->nr = nr;
	return nr == made->nr_events;
}

/* The module takes any events that it is given, so they have to be in the group's own order. */
static bool group_matches(struct context *ctx, const struct group_request *group, uint32_t id)
{
	struct strbuf samples = STRBUF(ctx);
	const struct perfgroup_sample *sample;
	size_t same = 0;

	if (device_read(ctx, id, false, &samples) || samples.length < sizeof(*sample))
		return false;
	sample = (const void *)samples.data;
	if (sample->nr_values != group->nr)
		return false;
	while (same < group->nr && sample->values[same].id == group->uapi[same].id)
		same++;
	return same == group->nr;
}

static int plan_fail_changed(const struct plan *plan)
{
	return ctx_fail(plan->ctx, -ESTALE, "its events stand for other counters now");
}

static int group_restore(const struct plan *plan, size_t index, uint32_t id)
{
	bool by_choice = braces_may_adopt(plan, &plan->groups[index]);
	struct perfgroup_status status;
	struct refusal refusal;
	int ret;

	if (!(plan->groups[index].adopt || by_choice) || !device_status(plan->ctx, id, &status) ||
	    !(status.flags & STATUS_DEGRADED))
		return ctx_error(plan->ctx);
	if (!group_matches(plan->ctx, &plan->groups[index], id))
		return plan_fail_changed(plan);
	ret = group_request_readopt(plan, &plan->groups[index], id, &refusal);
	/* Only the module remembers that such a group was created, and not adopted. */
	if (by_choice && ret == -EINVAL && refusal.reason == PERFGROUP_REASON_STATE)
		return ctx_error(plan->ctx);
	if (ret)
		ctx_fail(plan->ctx, ret, "%s (%s)",
			 *refusal.details.text ? refusal.details.text : "the module refused",
			 strerror(-ret));
	return ctx_error(plan->ctx);
}

/**
 * plan_restore() - hand events over again to the groups that @made describes; totals carry on
 * @plan: fresh from plan_init(), with the spec that they were made from
 *
 * Return: 0 or a negative errno.
 */
int plan_restore(struct plan *plan, const struct description *made)
{
	plan->request.split = made->split;
	if (ctx_error(plan->ctx) || !plan_match_events(plan, made) || plan_cut_groups(plan) ||
	    plan->nr_groups != made->nr_groups)
		return plan_fail_changed(plan);
	for (size_t i = 0; i < made->nr_groups && !ctx_error(plan->ctx); i++)
		group_restore(plan, i, made->groups[i].id);
	return ctx_error(plan->ctx);
}

static bool plan_restore_own(const void *data)
{
	const struct plan *plan = data;
	bool is_whole = true;

	for (size_t i = 0; i < plan->desc.nr_groups && !ctx_error(plan->ctx); i++) {
		uint32_t id = plan->desc.groups[i].id;
		struct perfgroup_status status;
		struct refusal refusal;

		if (!device_status(plan->ctx, id, &status) ||
		    !(status.flags & PERFGROUP_STATUS_UNCOUNTED))
			continue;
		is_whole &= plan->groups[i].adopt &&
			    !group_request_readopt(plan, &plan->groups[i], id, &refusal);
		/* The rows say that they are partial, and counting goes on. */
		ctx_clear_unless_oom(plan->ctx);
	}
	return is_whole;
}

/**
 * plan_brief_reader() - tell @reader how the plan's own groups can end, or lose their events
 */
void plan_brief_reader(const struct plan *plan, struct reader *reader)
{
	reader->follows_target = plan->spec.nr_pids;
	reader->plan = plan;
	for (size_t i = 0; i < plan->events.nr && plan_counts_on_cpus(plan); i++) {
		const struct event *event = &plan->events.event[i];

		if (event->filter || event_topdown_role(event) == TOPDOWN_FOLLOWS)
			reader->restore = plan_restore_own;
	}
}
