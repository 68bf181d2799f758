/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_AGGREGATOR_H
#define ROWS_AGGREGATOR_H

#include "rows/cell.h"
#include "rows/tick_batch.h"

struct aggregator_config {
	const struct record_start *start;
	const bool *shown; /* by event, or NULL for all */
	bool hides_zeroes; /* an aggr_id has no rows in a tick in which all its counts are 0 */
	bool for_metrics;
};

/* Goes through a tick, and adds up the deltas of each aggr_id into a cell for each event. */
struct aggregator {
	struct context *ctx;
	const struct description *desc;
	struct aggregator_config config;
	bool has_tools; /* some event is a time that the command measures */
	bool has_core_sums; /* some event has percore */
	uint32_t nr_places; /* how often a place's CPUs have been counted */
	uint32_t *cpu_marks; /* by CPU and event: the last @nr_places that had them */
	uint64_t missed, lost; /* of hidden sources or of none, and not yet shown in a row */

	const struct tick_batch *batch;
	size_t next; /* of its deltas */
	struct row shared; /* what all its rows have */
	struct row head; /* what those of the present aggr_id have */
	struct cell cells[]; /* by event */
};

struct aggregator *aggregator_new(struct context *ctx, const struct description *desc,
				  const struct aggregator_config *config);
void aggregator_begin(struct aggregator *agg, const struct tick_batch *batch,
		      enum statistic statistic);
bool aggregator_next(struct aggregator *agg);
void aggregator_seek(struct aggregator *agg, const struct aggr_id *aggr);
void aggregator_add_rows(const struct aggregator *agg, struct row_set *set);
struct tick_summary aggregator_summarise(const struct aggregator *agg);
void aggregator_free(struct aggregator *agg);

#endif
