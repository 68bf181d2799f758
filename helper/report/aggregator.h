/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_AGGREGATOR_H
#define REPORT_AGGREGATOR_H

#include "lib/stream/reorder_queue.h"
#include "report/metric.h"
#include "report/row.h"

/* The fifth stage: adds up each tick's deltas by aggr_id, and makes rows of the sums. */
struct aggregator;

extern const struct tick_ops aggregator_ops;

struct aggregator *aggregator_new(struct context *ctx, const struct description *desc,
				  const struct metrics *metrics, const struct row_ops *ops,
				  void *data);
void aggregator_hide_zeroes(struct aggregator *agg);
void aggregator_covers_all(struct aggregator *agg);
void aggregator_free(struct aggregator *agg);

uint32_t tick_batch_census(const struct tick_batch *batch, struct census *change);
uint64_t tick_batch_time(const struct tick_batch *batch, const struct description *desc,
			 const struct record_start *start);

#endif
