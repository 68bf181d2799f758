/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_FIT_H
#define PLAN_FIT_H

#include "plan/group_request.h"

bool fit_find_crowded_pmus(const struct plan *plan, struct strvec *crowded);
int fit_try_real_group(const struct plan *plan, const struct group_request *group,
		       uint64_t patience);
const char *member_pmu(const struct plan *plan, const struct group_request *group, size_t index);

#endif
