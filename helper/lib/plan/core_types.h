/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIB_PLAN_CORE_TYPES_H
#define LIB_PLAN_CORE_TYPES_H

#include "lib/plan/plan.h"

void core_type_mask(struct context *ctx, const struct counter *counter, struct cpus *cpus);
int plan_fit_core_types(struct plan *plan);

#endif
