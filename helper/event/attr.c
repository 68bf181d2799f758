// SPDX-License-Identifier: LGPL-2.1-or-later
/* The one place that turns a member into what perf_event_open(2) takes. */
#include "event/attr.h"

/**
 * attr_from_member() - say what to count
 *
 * The caller adds what depends on the event's place: disabled, pinned, inherit and
 * enable_on_exec.
 */
struct perf_event_attr attr_from_member(const struct perfgroup_member *member)
{
	/* The module does the counting for these, and needs only their times of perf. */
	bool is_wait = member->type == PERF_TYPE_SOFTWARE &&
		       member->config >= PERFGROUP_WAIT_TIME &&
		       member->config <= PERFGROUP_WAIT_SQUARES;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = member->type,
		.config = is_wait ? PERF_COUNT_SW_DUMMY : member->config,
		.config1 = member->config1,
		.config2 = member->config2,
		.bp_type = member->bp_type,
		.exclude_user = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_USER),
		.exclude_kernel = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL),
		.exclude_hv = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_HV),
		.exclude_host = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_HOST),
		.exclude_guest = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_GUEST),
	};
}
