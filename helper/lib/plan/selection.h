/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_PLAN_SELECTION_H
#define LIB_PLAN_SELECTION_H

#include "lib/plan/plan.h"

int plan_select_events(struct plan *plan);

#endif
