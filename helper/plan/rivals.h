/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_RIVALS_H
#define PLAN_RIVALS_H

#include "record/description.h"

/* What an event needs of a core's PMU. */
enum pmu_need {
	NEEDS_NOTHING,
	NEEDS_COUNTER,
	NEEDS_SLOTS, /* Intel's, which a core has once */
};

enum pmu_need rivals_need(struct context *ctx, const struct description_event *event);
const char *rivals_find(struct context *ctx, const struct description *desc, enum pmu_need need);

#endif
