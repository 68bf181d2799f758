/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_METRIC_EVENTS_H
#define PLAN_METRIC_EVENTS_H

#include "plan/plan.h"

/* The events of one metric. An event may be there more than once. */
struct metric_needs {
	struct event *events;
	size_t nr;
	bool apart; /* its table says that they cannot be one group */
};

int metric_events_add(struct context *ctx, struct plan_spec *spec, const struct metric_needs *needs,
		      size_t nr);

#endif
