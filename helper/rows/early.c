// SPDX-License-Identifier: LGPL-2.1-or-later
/* Holding deltas that get no rows, in case the count pauses or ends before any that do. */
#include "rows/early.h"

/**
 * early_deltas_add() - keep a copy of what a delta has counted, as of @tick
 */
void early_deltas_add(struct context *ctx, struct early_deltas *early, const struct delta *delta,
		      uint64_t tick)
{
	struct delta *copy = delta_copy(ctx, delta);

	if (!copy || !ctx_grow(ctx, &early->deltas, early->nr, sizeof(struct delta *))) {
		free(copy);
		return;
	}
	copy->tick = tick;
	copy->lost = 0;
	copy->change = (struct cpu_coverage){};
	early->deltas[early->nr++] = copy;
}

/**
 * early_deltas_drop() - forget those of a group, up to the tick that it has @passed
 */
void early_deltas_drop(struct early_deltas *early, size_t group, uint64_t passed)
{
	size_t nr = 0;

	for (size_t i = 0; i < early->nr; i++) {
		if (early->deltas[i]->group == group && early->deltas[i]->tick <= passed)
			free(early->deltas[i]);
		else
			early->deltas[nr++] = early->deltas[i];
	}
	early->nr = nr;
}

/**
 * early_deltas_queue() - give them all rows after all, in @tick
 */
void early_deltas_queue(struct early_deltas *early, struct reorder_queue *queue, uint64_t tick)
{
	for (size_t i = 0; i < early->nr; i++) {
		early->deltas[i]->tick = tick;
		reorder_queue_add(queue, early->deltas[i]);
		free(early->deltas[i]);
	}
	early->nr = 0;
}

/**
 * early_deltas_free() - forget them all
 */
void early_deltas_free(struct early_deltas *early)
{
	while (early->nr)
		free(early->deltas[--early->nr]);
	ctx_release(early->deltas);
}
