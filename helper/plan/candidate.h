/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CANDIDATE_H
#define PLAN_CANDIDATE_H

#include "kernel/kept.h"
#include "plan/plan.h"

/* Groups that have been made and checked, and only lack their name. */
struct candidate {
	struct plan plan;
	struct perfgroup_keep request;
};

int kept_prepare(struct context *ctx, struct candidate *candidate, const struct plan_spec *spec,
		 const uint32_t *readers);
int kept_commit(struct candidate *candidate, bool replace, bool enable);
int kept_restore(struct context *ctx, const struct kept *kept, const struct plan_spec *spec);

#endif
