/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CORE_TYPES_H
#define PLAN_CORE_TYPES_H

#include "plan/plan.h"

void core_type_cpus(struct context *ctx, const struct counter *counter, struct cpus *cpus);
bool plan_awaits_core_type(const struct plan *plan);
int plan_fit_core_types(struct plan *plan);

#endif
