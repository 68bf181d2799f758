/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_PIPELINE_H
#define ROWS_PIPELINE_H

#include "metric/metric.h"
#include "record/clock.h"
#include "rows/delta_tracker.h"
#include "rows/row.h"
#include "rows/slicer.h"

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
	bool is_ranked; /* each tick's aggr_ids come by their row @rank_by, largest first */
	size_t rank_by;
	uint64_t top; /* of those, only so many; or 0 */
};

/* From records to rows. pipeline.c calls each stage in turn. */
struct pipeline;

struct pipeline *pipeline_new(struct context *ctx, const struct description *desc,
			      const struct pipeline_config *config, const struct row_ops *ops,
			      void *data);
int pipeline_feed(struct pipeline *pipeline, enum record_type type, const void *data, size_t size);
void pipeline_show_totals(struct pipeline *pipeline);
void pipeline_cut_short(struct pipeline *pipeline);
bool pipeline_has_ended(const struct pipeline *pipeline);
bool pipeline_is_done(const struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);

#endif
