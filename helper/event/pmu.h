/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_PMU_H
#define EVENT_PMU_H

#include "event/event.h"
#include "event/table.h"

char *pmu_path(struct context *ctx, const char *pmu, const char *directory, const char *name,
	       const char *suffix);
struct strvec pmu_list(struct context *ctx);
struct strvec pmu_list_cores(struct context *ctx);
struct strvec pmu_list_aliases(struct context *ctx, const char *pmu);
struct strvec pmu_match(struct context *ctx, const char *pattern);
bool pmu_has_alias(struct context *ctx, const char *pmu, const char *name);
bool pmu_is_for(struct context *ctx, const char *pmu, const struct table_entry *entry);
const char *pmu_alias_parameters(struct context *ctx, const char *pmu, const char *alias);
void pmu_describe(struct context *ctx, const char *pmu, struct counter *counter);
void pmu_mark_topdown(struct context *ctx, struct counter *counter);
const char *pmu_kind(struct context *ctx, const struct counter *counter,
		     const struct counter *boxes, size_t nr);
const char *pmu_cpus(struct context *ctx, const char *pmu);

/* Each gives a cause and its fix, or NULL if all is well. */
const char *pmu_why_none(struct context *ctx);
const char *pmu_watchdog_advice(struct context *ctx);

#endif
