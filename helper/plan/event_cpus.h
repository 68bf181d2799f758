/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_EVENT_CPUS_H
#define PLAN_EVENT_CPUS_H

#include "plan/plan.h"

bool plan_has_chosen_cpus(const struct plan *plan);
int plan_fit_chosen_cpus(struct plan *plan);
const struct cpus *counter_mask(struct context *ctx, const struct counter *counter);
bool counter_is_online(const struct plan *plan, const struct counter *counter);
bool counter_may_gain_packages(const struct plan *plan, const struct counter *counter,
			       const struct cpus *readers);
bool counter_find_readers(const struct plan *plan, const struct counter *counter,
			  struct cpus *readers);

#endif
