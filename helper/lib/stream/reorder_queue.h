/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_STREAM_REORDER_QUEUE_H
#define LIB_STREAM_REORDER_QUEUE_H

#include "lib/description.h"
#include "lib/stream/delta.h"
#include "lib/stream/record.h"

/* The tick of what a final read brings. */
#define TICK_FINAL UINT64_MAX

/* What is known about a stream so far that belongs to no one delta. */
struct stream_state {
	struct census census; /* apart from the changes that deltas bring */
	uint32_t flags; /* enum row_flag, for all rows from now on */
	uint64_t lost; /* samples that no delta accounts for, and that rows may lack */
	uint64_t lost_unwanted; /* samples that would have given no rows */
	const struct record_end *times; /* NULL until a command has ended */
};

/* All the deltas of one tick, sorted by aggr_id. Valid only during the call that gets it. */
struct tick_batch {
	uint64_t tick; /* 0 for totals */
	struct delta *const *deltas;
	size_t nr;
	const struct stream_state *state;
};

/* The stage after a queue. */
struct tick_ops {
	void (*start)(void *data, const struct record_start *start);
	void (*tick)(void *data, const struct tick_batch *batch);
};

/* The third stage: holds deltas back until their tick is complete. */
struct reorder_queue;

struct reorder_queue *reorder_queue_new(struct context *ctx, const struct description *desc,
					uint64_t max_intervals, const struct tick_ops *ops,
					void *data);
void reorder_queue_free(struct reorder_queue *queue);

void reorder_queue_start(struct reorder_queue *queue, const struct record_start *start);
void reorder_queue_add(struct reorder_queue *queue, struct delta *delta);
void reorder_queue_add_standing(struct reorder_queue *queue, size_t *handle,
				const struct delta *zero);
void reorder_queue_remove_standing(struct reorder_queue *queue, size_t *handle);
void reorder_queue_pass(struct reorder_queue *queue, size_t group, uint64_t tick);
void reorder_queue_end_at(struct reorder_queue *queue, uint64_t tick);
void reorder_queue_end_after(struct reorder_queue *queue, uint64_t tick);
void reorder_queue_release(struct reorder_queue *queue, const struct stream_state *state);
void reorder_queue_release_all(struct reorder_queue *queue, const struct stream_state *state);

uint64_t reorder_queue_next_tick(const struct reorder_queue *queue);
bool reorder_queue_has_ended(const struct reorder_queue *queue);
bool reorder_queue_is_done(const struct reorder_queue *queue);

#endif
