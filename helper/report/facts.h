/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_FACTS_H
#define REPORT_FACTS_H

#include "lib/plan/plan.h"

/* What a metric can ask about this machine. The first two fields are the caller's to set. */
struct facts {
	struct context *ctx;
	const struct plan_spec *spec;
	struct topology topology; /* once it is needed */
	size_t nr; /* that have been asked for */
	bool has_warned;
};

bool facts_find_event(struct context *ctx, const char *name, const char *pmu, struct event *event);
char *facts_expand(struct facts *facts, const char *name, const char *expression);

#endif
