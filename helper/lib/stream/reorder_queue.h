/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ORDER_H
#define ORDER_H

#include "report/aggregator.h"

/* The tick of what a final read brings. */
#define ORDER_LAST UINT64_MAX

/* Holds deltas back until their tick is complete. */
struct order {
	struct frame frame;
	struct delta **queue;
	size_t nr;
	size_t capacity;
	struct standing *standing; /* lines that print in every tick */
	size_t nr_standing;
	uint64_t *passed; /* by group */
	uint64_t newest;
	uint64_t released;
	uint64_t end; /* the tick at which the target was gone, or ORDER_LAST */
	uint64_t intervals_left; /* 0 without a limit */
	bool done;
};

void order_init(struct order *order, const struct layout *layout, struct output *output,
		const struct record_start *start);
void order_start(struct order *order, const struct record_start *start);
void order_free(struct order *order);

struct delta *order_new_delta(const struct line *line, size_t nr);
void order_add(struct order *order, struct delta *delta);
void order_add_standing(struct order *order, const void *owner, const struct line *line,
			const struct perfgroup_sample *sample);
void order_remove_standing(struct order *order, const void *owner);

void order_pass(struct order *order, size_t group, uint64_t tick);
void order_end_at(struct order *order, uint64_t tick);
void order_release(struct order *order);
void order_release_all(struct order *order);

#endif
