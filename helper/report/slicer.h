/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_SLICER_H
#define REPORT_SLICER_H

#include "lib/stream/reorder_queue.h"

/* All zeroes is the whole stream, tick by tick. */
struct slice_config {
	uint64_t every; /* ticks to a row, or 0 */
	uint64_t from_ns, until_ns; /* on the rows' clock; @until_ns is left out, or 0 for no end */
	bool summary;
};

/* What a slicer is given, and where its sums go. */
struct slicer_setup {
	struct slice_config config;
	uint64_t max_intervals; /* of slices, or 0 */
	bool is_interpolated; /* time off the PMU has been filled in, where that is possible */
	const uint64_t *zero_ns; /* time 0, on the rows' clock */
	void (*start)(void *data, const struct record_start *start);
	/* @number is the tick that the rows print, or 0 for the summary or an overflow. */
	void (*slice)(void *data, const struct tick_batch *batch, uint64_t number);
	void *data;
};

/* An optional stage before the aggregator: leaves ticks out, and adds the others up. */
struct slicer;

extern const struct tick_ops slicer_ops;

struct slicer *slicer_new(struct context *ctx, const struct description *desc,
			  const struct slicer_setup *setup);
void slicer_finish(struct slicer *slicer);
bool slicer_is_done(const struct slicer *slicer);
void slicer_free(struct slicer *slicer);

#endif
