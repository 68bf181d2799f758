/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_EARLY_H
#define ROWS_EARLY_H

#include "rows/reorder_queue.h"

/* Deltas from before the first rows, whose ticks are not complete. All zeroes is none. */
struct early_deltas {
	struct delta **deltas;
	size_t nr;
};

void early_deltas_add(struct context *ctx, struct early_deltas *early, const struct delta *delta,
		      uint64_t tick);
void early_deltas_drop(struct early_deltas *early, size_t group, uint64_t passed);
void early_deltas_queue(struct early_deltas *early, struct reorder_queue *queue, uint64_t tick);
void early_deltas_free(struct early_deltas *early);

#endif
