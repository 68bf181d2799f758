/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_PMU_H
#define LIB_EVENT_PMU_H

#include "lib/event/tables.h"
#include "lib/event/term.h"

struct strvec pmu_list(struct context *ctx);
struct strvec pmu_list_cores(struct context *ctx);
struct strvec pmu_list_aliases(struct context *ctx, const char *pmu);
struct strvec pmu_match(struct context *ctx, const char *pattern);
bool pmu_has_alias(struct context *ctx, const char *pmu, const char *name);
bool pmu_has_event(struct context *ctx, const char *pmu, const char *name);
bool pmu_is_for(struct context *ctx, const char *pmu, const struct table_entry *entry);
const char *pmu_alias_parameters(struct context *ctx, const char *pmu, const char *alias);
bool pmu_knows(struct context *ctx, const char *pmu, const struct terms *terms);
void pmu_describe(struct context *ctx, const char *pmu, struct counter *counter);
const char *pmu_kind(struct context *ctx, const struct counter *counter);
int pmu_encode(const char *pmu, const struct cursor *cursor, const struct terms *terms,
	       struct counter *counter);
int pmu_encode_alias(struct context *ctx, const char *pmu, const char *alias,
		     struct counter *counter);

#endif
