/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_EVENT_LIST_H
#define PLAN_EVENT_LIST_H

#include "plan/plan.h"

int plan_select_events(struct plan *plan);

#endif
