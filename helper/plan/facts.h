/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_FACTS_H
#define PLAN_FACTS_H

#include "plan/plan.h"

/* What a metric can ask about this machine. The first two fields are the caller's to set. */
struct facts {
	struct context *ctx;
	const struct plan_spec *spec;
	size_t nr; /* that have been asked for */
	double tsc_hz; /* once it is needed */
};

bool facts_find_event(struct context *ctx, const char *name, const char *pmu, struct event *event);
bool facts_smt_is_on(struct context *ctx);
char *facts_expand(struct facts *facts, const char *expression);

#endif
