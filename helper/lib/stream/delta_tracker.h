/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_STREAM_DELTA_TRACKER_H
#define LIB_STREAM_DELTA_TRACKER_H

#include "lib/stream/decoder.h"
#include "lib/stream/reorder_queue.h"

struct delta_tracker_config {
	bool per_cpu; /* CPUs are not added up */
	enum topology_level topology; /* or they are, but only within these units */
	bool totals; /* the first deltas reach back to when the groups were made */
};

/* The second stage: subtracts each source's previous sample, and queues the deltas. */
struct delta_tracker;

extern const struct sample_ops delta_tracker_ops;

struct delta_tracker *delta_tracker_new(struct context *ctx, const struct description *desc,
					const struct delta_tracker_config *config,
					struct reorder_queue *queue);
void delta_tracker_cut_short(struct delta_tracker *tracker);
void delta_tracker_free(struct delta_tracker *tracker);

#endif
