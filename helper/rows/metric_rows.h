/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_METRIC_ROWS_H
#define ROWS_METRIC_ROWS_H

#include "metric/metric.h"
#include "rows/aggregator.h"

void metric_rows_add(const struct metrics *metrics, const struct aggregator *agg,
		     struct row_set *set);

#endif
