/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_CATALOG_H
#define REPORT_CATALOG_H

#include "lib/plan/plan.h"

int catalog_plan(struct context *ctx, struct plan_spec *spec, const struct strvec *lists);

#endif
