/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_CHILDREN_H
#define PG_BASE_PERF_CHILDREN_H

#include <linux/perf_event.h>

#include "base/scale.h"

bool pg_perf_add_up_children(struct perf_event *event, struct pg_count *sum);

#endif
