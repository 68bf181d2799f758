/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_PIPELINE_H
#define REPORT_PIPELINE_H

#include "lib/stream/delta_tracker.h"
#include "report/aggregator.h"

struct pipeline_config {
	struct delta_tracker_config deltas;
	uint64_t max_intervals; /* or 0 */
	const struct metrics *metrics;
};

/* The stages from records to rows, chained: decode, subtract, reorder, interpolate, aggregate. */
struct pipeline;

struct pipeline *pipeline_new(struct context *ctx, const struct description *desc,
			      const struct pipeline_config *config, const struct row_ops *ops,
			      void *data);
int pipeline_feed(struct pipeline *pipeline, enum record_type type, const void *data, size_t size);
uint64_t pipeline_flush_time(const struct pipeline *pipeline, uint64_t now);
void pipeline_flush(struct pipeline *pipeline);
void pipeline_cut_short(struct pipeline *pipeline);
bool pipeline_has_ended(const struct pipeline *pipeline);
bool pipeline_is_done(const struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);

#endif
