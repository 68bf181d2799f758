/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_REPEAT_H
#define ROWS_REPEAT_H

#include "rows/series.h"

void repeat_add(struct context *ctx, struct series_table *runs, const struct row *row);
void repeat_summarise(struct context *ctx, struct series_table *table, const struct row_ops *ops,
		      void *data);
double repeat_spread(const struct series_table *table, const struct row *row);

#endif
