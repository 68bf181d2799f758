/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_CHECK_H
#define PG_BASE_PERF_CHECK_H

int pg_perf_check(void);

#endif
