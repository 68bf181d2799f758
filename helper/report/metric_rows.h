/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_METRIC_ROWS_H
#define REPORT_METRIC_ROWS_H

#include "report/cell.h"
#include "report/metric.h"

void metric_rows_emit(const struct metrics *metrics, const struct description *desc,
		      const struct cell *cells, struct row *row, const struct row_ops *ops,
		      void *data);

#endif
