/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_PIPELINE_H
#define REPORT_PIPELINE_H

#include "lib/clock.h"
#include "lib/stream/delta_tracker.h"
#include "report/aggregator.h"
#include "report/slicer.h"

/* All zeroes, but for the metrics, gives every row. */
struct pipeline_config {
	struct delta_tracker_config deltas;
	uint64_t max_intervals; /* or 0 */
	const struct metrics *metrics;
	struct slice_config slice;
	uint32_t module_every; /* subscribe to only every Nth tick; or 0 */
	enum clock_choice clock; /* of rows; a tick_summary counts from the start */
	const bool *shown; /* by event, or NULL for all; metrics can use the others too */
	bool hide_zero;
};

/* The statistic of the rows of a slice_config's summary. */
#define ROW_SUMMARY "summary"

/*
 * The stages from records to rows, chained: decode, subtract, reorder, interpolate, slice and
 * aggregate.
 */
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
