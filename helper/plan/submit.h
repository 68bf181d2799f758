/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_SUBMIT_H
#define PLAN_SUBMIT_H

#include "plan/group_request.h"

int group_request_create(const struct plan *plan, const struct group_request *group, uint32_t *id,
			 struct refusal *refusal);
int plan_destroy(struct plan *plan);

#endif
