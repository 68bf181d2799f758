/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_REORDER_QUEUE_H
#define ROWS_REORDER_QUEUE_H

#include "rows/tick_batch.h"

/* The tick of what a final read brings. */
#define TICK_FINAL UINT64_MAX

/* Holds deltas back until their tick is complete. */
struct reorder_queue;

struct reorder_queue *reorder_queue_new(struct context *ctx, const struct description *desc);
void reorder_queue_free(struct reorder_queue *queue);

void reorder_queue_start(struct reorder_queue *queue, const struct record_start *start);
void reorder_queue_add(struct reorder_queue *queue, struct delta *delta);
void reorder_queue_add_idle(struct reorder_queue *queue, size_t *handle, const struct delta *zero);
void reorder_queue_remove_idle(struct reorder_queue *queue, size_t *handle);
void reorder_queue_tidy(struct reorder_queue *queue);
void reorder_queue_note_loss(struct reorder_queue *queue, size_t group);
bool reorder_queue_reopen(struct reorder_queue *queue, uint64_t tick);
void reorder_queue_pass(struct reorder_queue *queue, size_t group, uint64_t tick);
void reorder_queue_keep_for_end(struct reorder_queue *queue);
void reorder_queue_end_at(struct reorder_queue *queue, uint64_t tick);
void reorder_queue_end_after(struct reorder_queue *queue, uint64_t tick);
void reorder_queue_release(struct reorder_queue *queue);
void reorder_queue_release_all(struct reorder_queue *queue, bool is_cut);
bool reorder_queue_next(struct reorder_queue *queue, struct tick_batch *batch);
uint64_t reorder_queue_next_tick(const struct reorder_queue *queue);
bool reorder_queue_has_ended(const struct reorder_queue *queue);

#endif
