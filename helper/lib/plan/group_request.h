/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_PLAN_GROUP_REQUEST_H
#define LIB_PLAN_GROUP_REQUEST_H

#include "lib/plan/plan.h"

/* The id of a member that gets no rows. */
#define HIDDEN_MEMBER UINT32_MAX

struct planned_member {
	struct event *event;
	const struct counter *counter;
};

/* The counters that make one group in the kernel. */
struct group_request {
	size_t nr;
	enum braces_way *way; /* if it is adopted by choice, and can be created instead */
	bool adopt; /* we open the events, and the module takes them over */
	bool never_pinned; /* whatever its events say */
	bool has_cpus; /* otherwise it is for all */
	struct planned_member members[PERFGROUP_MAX_MEMBERS];
	struct perfgroup_member
		uapi[PERFGROUP_MAX_MEMBERS]; /* the same, as the module takes them */
	struct cpus cpus;
};

/* Why a group could not be made, as the module or perf_event_open(2) said. */
struct refusal {
	enum perfgroup_reason reason;
	struct perfgroup_error details; /* its text is empty if there is only an errno */
};

int plan_cut_groups(struct plan *plan);
int group_request_create(const struct plan *plan, const struct group_request *group, uint32_t *id,
			 struct refusal *refusal);
int group_request_adopt(const struct plan *plan, const struct group_request *group, uint32_t id,
			struct refusal *refusal);
int group_request_readopt(const struct plan *plan, const struct group_request *group, uint32_t id,
			  struct refusal *refusal);

/* Whether it counts for a package or device, and not for one CPU. */
static inline bool counter_is_shared(const struct counter *counter)
{
	return counter->uncore || counter->per_package;
}

/* By itself, or with its group. */
static inline bool member_is_pinned(const struct group_request *group, size_t index)
{
	return group->uapi[index].flags & PERFGROUP_MEMBER_PINNED ||
	       group->members[index].event->pinned_group;
}

#endif
