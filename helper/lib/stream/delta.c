// SPDX-License-Identifier: GPL-2.0-only
#include "lib/stream/delta.h"

/**
 * delta_new() - allocate a delta whose @nr counts are still to be set
 *
 * Return: the delta, for free(), or NULL with the failure recorded.
 */
struct delta *delta_new(struct context *ctx, const struct aggr_id *aggr, size_t nr)
{
	size_t name_size = aggr->name ? strlen(aggr->name) + 1 : 0;
	struct delta *delta = malloc(sizeof(*delta) + nr * sizeof(*delta->counts) + name_size);

	if (!delta) {
		ctx_out_of_memory(ctx);
		return NULL;
	}
	*delta = (struct delta){ .aggr = *aggr, .nr = nr };
	if (name_size)
		delta->aggr.name = memcpy(&delta->counts[nr], aggr->name, name_size);
	return delta;
}
