/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_OVERFLOW_H
#define PG_SOURCE_OVERFLOW_H

#include "source/source.h"

void pg_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs);
u64 pg_overflow_interval(const struct pg_spec *spec);

#endif
