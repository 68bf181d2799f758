/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_ENCODE_H
#define EVENT_ENCODE_H

#include "event/pmu.h"
#include "event/term.h"

bool pmu_has_event(struct context *ctx, const char *pmu, const char *name);
bool pmu_knows(struct context *ctx, const char *pmu, const struct terms *terms);
int pmu_encode(const char *pmu, const struct cursor *cursor, const struct terms *terms,
	       struct counter *counter);
int pmu_encode_alias(struct context *ctx, const char *pmu, const char *alias,
		     struct counter *counter);

#endif
