/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CATALOG_H
#define PLAN_CATALOG_H

#include "plan/plan.h"

int catalog_plan(struct context *ctx, struct plan_spec *spec);

#endif
