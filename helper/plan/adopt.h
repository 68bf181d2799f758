/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_ADOPT_H
#define PLAN_ADOPT_H

#include "plan/group_request.h"

int group_request_adopt(const struct plan *plan, const struct group_request *group, uint32_t id,
			struct refusal *refusal);
int group_request_readopt(const struct plan *plan, const struct group_request *group, uint32_t id,
			  struct refusal *refusal);

#endif
