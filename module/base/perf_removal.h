/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_REMOVAL_H
#define PG_BASE_PERF_REMOVAL_H

#include <linux/perf_event.h>

struct device *pg_perf_software_device(void);
int pg_perf_use_pmu(const struct pmu *pmu);
void pg_perf_leave_pmu(struct pmu *pmu, void (*release)(const struct pmu *));
void pg_perf_forget_pmus(void);

#endif
