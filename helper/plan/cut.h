/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CUT_H
#define PLAN_CUT_H

#include "plan/group_request.h"

int plan_cut_groups(struct plan *plan);

#endif
