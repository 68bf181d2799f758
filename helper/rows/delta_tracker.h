/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_DELTA_TRACKER_H
#define ROWS_DELTA_TRACKER_H

#include "rows/reorder_queue.h"
#include "rows/timeline.h"
#include "rows/tracker_config.h"

/* Decodes records, subtracts each source's previous sample, and queues the deltas. */
struct delta_tracker;

struct delta_tracker *delta_tracker_new(struct context *ctx, const struct description *desc,
					const struct delta_tracker_config *config,
					struct timeline *timeline, struct reorder_queue *queue);
void delta_tracker_feed(struct delta_tracker *tracker, enum record_type type, const void *data,
			size_t size);
const struct stream_state *delta_tracker_state(const struct delta_tracker *tracker);
void delta_tracker_free(struct delta_tracker *tracker);

#endif
