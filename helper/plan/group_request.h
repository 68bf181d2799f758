/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_GROUP_REQUEST_H
#define PLAN_GROUP_REQUEST_H

#include "plan/plan.h"

struct planned_member {
	struct event *event;
	const struct counter *counter;
	const struct counter *slots; /* of a topdown event and of its leader: that leader */
	const struct counter *twin; /* an earlier member that counts the same, behind that leader */
};

/* The counters that make one group in the kernel. */
struct group_request {
	size_t nr;
	enum adoption_outcome *outcome; /* if it is adopted by choice, and can be created instead */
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

/* Whether it only serves other members, and is none of its event's counters. */
static inline bool member_is_hidden(const struct planned_member *member)
{
	for (size_t i = 0; i < member->event->nr_counters; i++) {
		if (member->counter == &member->event->counters[i])
			return false;
	}
	return true;
}

/* By itself, or with its group. */
static inline bool member_is_pinned(const struct group_request *group, size_t index)
{
	return group->uapi[index].flags & PERFGROUP_MEMBER_PINNED ||
	       group->members[index].event->pinned_group;
}

#endif
