/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_BRACES_H
#define PLAN_BRACES_H

#include "plan/group_request.h"

bool braces_may_adopt(const struct plan *plan, const struct group_request *group);
int braces_choose(struct plan *plan);
int braces_give_up(const struct plan *plan, const struct group_request *group, int error);
bool braces_loosen(struct plan *plan, const struct group_request *group);
bool braces_are_given_up(const struct plan *plan, const struct event *event);
void braces_note(struct plan *plan);

#endif
