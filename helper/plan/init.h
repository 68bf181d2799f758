/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_INIT_H
#define PLAN_INIT_H

#include "plan/plan.h"

int plan_init(struct context *ctx, struct plan *plan, const struct plan_spec *spec);

#endif
