/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_RESCTRL_EVENTS_H
#define PLAN_RESCTRL_EVENTS_H

#include "plan/plan.h"

bool plan_has_resctrl(const struct plan *plan);
int plan_check_resctrl(const struct plan *plan);

#endif
