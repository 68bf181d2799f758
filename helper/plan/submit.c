// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making one of a plan's groups in the kernel, and destroying all of them. */
#include "kernel/device.h"
#include "plan/adopt.h"
#include "plan/event_cpus.h"
#include "plan/submit.h"

/**
 * group_request_create() - make one group, disabled, with its events
 *
 * Return: 0 with @id set, or a negative errno with @refusal filled in.
 */
int group_request_create(const struct plan *plan, const struct group_request *group, uint32_t *id,
			 struct refusal *refusal)
{
	const struct event *first = group->members[0].event;
	struct perfgroup_create request = plan->request;
	int ret;

	request.size = sizeof(request);
	request.members = (uintptr_t)group->uapi;
	request.nr_members = group->nr;
	request.member_size = sizeof(*group->uapi);
	request.cpus = group->has_cpus ? (uintptr_t)&group->cpus : 0;
	request.cpus_size = sizeof(group->cpus);
	request.sample_limit = group->uapi[0].period ? plan->spec.sample_limit : 0;
	request.flags |=
		(group->adopt ? PERFGROUP_CREATE_ADOPT : 0) |
		(first->pinned_group && !group->never_pinned ? PERFGROUP_CREATE_PINNED : 0);
	if (group->adopt && plan_counts_on_cpus(plan))
		request.options |= PERFGROUP_OPTION_RECREATE;
	if (counter_may_gain_packages(plan, group->members[0].counter, &group->cpus))
		request.options |= PERFGROUP_OPTION_NOTE_GROWTH;
	for (size_t i = 0; i < group->nr; i++) {
		if (group->members[i].event->misses_a_type)
			request.options |= PERFGROUP_OPTION_NOTE_CORE_TYPE;
	}
	ret = device_call(plan->ctx, PERFGROUP_IOC_CREATE, &request);
	*id = request.id;
	*refusal = (struct refusal){ request.reason, request.error };
	if (ret || !group->adopt)
		return ret;
	ret = group_request_adopt(plan, group, *id, refusal);
	if (ret)
		device_destroy(plan->ctx, *id);
	return ret;
}

/**
 * plan_destroy() - destroy the groups; plan_create() can then make them again
 *
 * Return: 0 or a negative errno.
 */
int plan_destroy(struct plan *plan)
{
	while (plan->desc.nr_groups &&
	       !device_destroy(plan->ctx, plan->desc.groups[plan->desc.nr_groups - 1].id))
		plan->desc.nr_groups--;
	return ctx_error(plan->ctx);
}
