/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_REMOVAL_H
#define PG_BASE_PERF_REMOVAL_H

#include <linux/perf_event.h>

struct device *pg_perf_software_device(void);
void pg_perf_leave_pmu(struct pmu *pmu, bool (*release)(const struct pmu *));

#endif
