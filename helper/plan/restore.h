/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_RESTORE_H
#define PLAN_RESTORE_H

#include "kernel/reader.h"
#include "plan/plan.h"

int plan_restore(struct plan *plan, const struct description *made);
void plan_brief_reader(const struct plan *plan, struct reader *reader);

#endif
