/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_PLAN_CORE_TYPES_H
#define LIB_PLAN_CORE_TYPES_H

#include "lib/plan/plan.h"

void core_type_mask(struct context *ctx, const struct counter *counter, struct cpus *cpus);
int plan_fit_core_types(struct plan *plan);

#endif
