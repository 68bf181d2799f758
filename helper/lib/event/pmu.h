/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMU_H
#define PMU_H

#include "lib/event/event.h"

struct words pmu_list(void);
struct words pmu_list_cores(void);
struct words pmu_list_aliases(const char *pmu);
struct words pmu_match(const char *pattern);
bool pmu_has_alias(const char *pmu, const char *name);
bool pmu_knows(const char *pmu, const struct terms *terms);
void pmu_describe(const char *pmu, struct counter *counter);
void pmu_encode(const char *pmu, const struct cursor *cursor, const struct terms *terms,
		struct counter *counter);

#endif
