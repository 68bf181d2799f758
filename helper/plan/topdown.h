/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_TOPDOWN_H
#define PLAN_TOPDOWN_H

#include "plan/group_request.h"

#define TOPDOWN_MODES_DIFFER \
	"topdown events are on the PMU together only if their modifiers agree: split the group"

struct member_list {
	struct planned_member *member;
	size_t nr;
};

struct member_list topdown_arrange(struct context *ctx, struct member_list list);

#endif
