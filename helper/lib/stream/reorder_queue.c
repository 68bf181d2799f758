// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time order. The module keeps order only within a CPU, but says when all of a
 * group's CPUs have passed a tick. A tick is released once every group has.
 */
#include "lib/stream/interval_limit.h"
#include "lib/stream/reorder_queue.h"

/* A CPU or group that lags by both of these is no longer waited for. */
#define PATIENCE_NS NS_PER_SEC
#define PATIENCE_TICKS 40

/* Without ticks, the last deltas of threads and cgroups are released this many at a time. */
#define LAST_ROWS 256

/* An empty delta that joins every tick, so that its owner has rows while it is idle. */
struct standing {
	const void *owner;
	struct delta *zero;
};

struct reorder_queue {
	struct context *ctx;
	const struct description *desc;
	const struct tick_ops *ops;
	void *data;
	bool has_ticks;
	struct delta **deltas; /* waiting, in any order */
	size_t nr;
	size_t capacity;
	struct standing *standing;
	size_t nr_standing;
	uint64_t newest; /* the highest tick that has been added */
	uint64_t released; /* ticks up to this one have been passed on */
	uint64_t end; /* the tick at which the target was gone, or TICK_FINAL */
	uint64_t max_intervals; /* that the reader wants, or 0 */
	struct interval_limit limit;
	bool drained;
	uint64_t passed[]; /* by group: the tick up to which it has sent everything */
};

/**
 * reorder_queue_add() - queue a delta, and take it over
 *
 * One whose tick has been released is flagged late, and joins the next.
 */
void reorder_queue_add(struct reorder_queue *queue, struct delta *delta)
{
	if (delta->tick && delta->tick <= queue->released) {
		delta->flags |= ROW_LATE;
		if (queue->has_ticks)
			delta->tick = queue->released + 1;
	}
	if (delta->tick != TICK_FINAL)
		queue->newest = max_u64(queue->newest, delta->tick);
	if (queue->nr >= queue->capacity) {
		size_t capacity = 2 * queue->nr + 64;
		struct delta **deltas =
			ctx_realloc(queue->ctx, queue->deltas, capacity * sizeof(struct delta *));

		if (!deltas) {
			free(delta);
			return;
		}
		queue->deltas = deltas;
		queue->capacity = capacity;
	}
	queue->deltas[queue->nr++] = delta;
}

/**
 * reorder_queue_add_standing() - give @aggr a delta in every tick from @sample's on
 * @owner: the key for reorder_queue_remove_standing()
 */
void reorder_queue_add_standing(struct reorder_queue *queue, const void *owner,
				const struct aggr_id *aggr, const struct perfgroup_sample *sample)
{
	struct delta *zero = delta_new(queue->ctx, aggr, sample->nr_values);
	struct standing *standing = zero ? APPEND(queue->ctx, queue->standing, queue->nr_standing) :
					   NULL;

	if (!standing) {
		free(zero);
		return;
	}
	for (size_t i = 0; i < zero->nr; i++)
		zero->counts[i] = (struct counts){ .event = sample->values[i].id };
	zero->tick = sample->tick;
	zero->is_perf_group = true;
	*standing = (struct standing){ owner, zero };
}

/**
 * reorder_queue_remove_standing() - undo reorder_queue_add_standing(), if @owner has called it
 */
void reorder_queue_remove_standing(struct reorder_queue *queue, const void *owner)
{
	for (size_t i = 0; i < queue->nr_standing; i++) {
		if (queue->standing[i].owner == owner) {
			free(queue->standing[i].zero);
			queue->standing[i] = queue->standing[--queue->nr_standing];
			return;
		}
	}
}

static int compare_within_tick(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;
	int by_time = compare_u64(a->time, b->time) ?: compare_u64(a->seq, b->seq);

	return aggr_id_compare(&a->aggr, &b->aggr) ?: by_time;
}

static int compare_ticks(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;

	return compare_u64(a->tick, b->tick) ?: compare_within_tick(left, right);
}

static void queue_pass_on_with_standing(struct reorder_queue *queue, struct tick_batch batch)
{
	struct delta **all =
		ctx_alloc(queue->ctx, (batch.nr + queue->nr_standing) * sizeof(struct delta *));

	if (!all)
		return;
	batch.deltas = memcpy(all, batch.deltas, batch.nr * sizeof(struct delta *));
	for (size_t i = 0; i < queue->nr_standing; i++) {
		if (queue->standing[i].zero->tick <= batch.tick)
			all[batch.nr++] = queue->standing[i].zero;
	}
	qsort(all, batch.nr, sizeof(struct delta *), compare_within_tick);
	queue->ops->tick(queue->data, &batch);
	ctx_release(all);
}

static void queue_pass_on(struct reorder_queue *queue, struct delta **deltas, size_t nr,
			  const struct stream_state *state)
{
	struct tick_batch batch = { deltas[0]->tick, deltas, nr, state };

	if (reorder_queue_is_done(queue))
		return;
	if (batch.tick == TICK_FINAL)
		batch.tick = queue->has_ticks ? queue->released + 1 : 0;
	queue->released = max_u64(queue->released, batch.tick);
	if (queue->has_ticks && queue->nr_standing)
		queue_pass_on_with_standing(queue, batch);
	else
		queue->ops->tick(queue->data, &batch);
	if (batch.tick)
		interval_limit_take(&queue->limit, 1);
}

static void queue_release_up_to(struct reorder_queue *queue, uint64_t last,
				const struct stream_state *state)
{
	size_t first = 0;

	if (!queue->nr)
		return;
	qsort(queue->deltas, queue->nr, sizeof(struct delta *), compare_ticks);
	while (first < queue->nr && queue->deltas[first]->tick <= last) {
		size_t end = first + 1;

		while (end < queue->nr && queue->deltas[end]->tick == queue->deltas[first]->tick)
			end++;
		queue_pass_on(queue, queue->deltas + first, end - first, state);
		while (first < end)
			free(queue->deltas[first++]);
	}
	queue->nr -= first;
	memmove(queue->deltas, queue->deltas + first, queue->nr * sizeof(struct delta *));
}

/**
 * reorder_queue_pass() - note that the group with this index has sent everything up to @tick
 */
void reorder_queue_pass(struct reorder_queue *queue, size_t group, uint64_t tick)
{
	queue->passed[group] = max_u64(queue->passed[group], min_u64(tick, TICK_FINAL - 1));
}

/**
 * reorder_queue_end_at() - keep @tick and all later ones for the final rows
 */
void reorder_queue_end_at(struct reorder_queue *queue, uint64_t tick)
{
	queue->end = min_u64(queue->end, max_u64(tick, queue->released + 1));
}

/**
 * reorder_queue_end_after() - keep what follows @tick for the final rows, unless some is
 * released
 */
void reorder_queue_end_after(struct reorder_queue *queue, uint64_t tick)
{
	if (tick >= queue->released)
		reorder_queue_end_at(queue, tick + 1);
}

/**
 * reorder_queue_release() - pass on every tick that is complete, or has been waited for too
 * long
 */
void reorder_queue_release(struct reorder_queue *queue, const struct stream_state *state)
{
	const struct description *desc = queue->desc;
	bool sampled = description_is_sampled(desc);
	uint64_t complete = TICK_FINAL - 1, patience = PATIENCE_NS;

	if (!queue->has_ticks && !sampled) {
		if (queue->nr >= LAST_ROWS)
			queue_release_up_to(queue, 0, state);
		return;
	}
	for (size_t i = 0; i < desc->nr_groups; i++) {
		if (!sampled || desc->groups[i].sampled)
			complete = min_u64(complete, queue->passed[i]);
	}
	if (!sampled)
		patience = max_u64(PATIENCE_NS / max_u64(desc->interval, 1), PATIENCE_TICKS);
	if (queue->newest > patience)
		complete = max_u64(complete, queue->newest - patience);
	complete = min_u64(complete, queue->end - 1);
	if (complete > queue->released) {
		queue_release_up_to(queue, complete, state);
		queue->released = complete;
	}
}

/**
 * reorder_queue_release_all() - pass on all that is left, and end
 */
void reorder_queue_release_all(struct reorder_queue *queue, const struct stream_state *state)
{
	for (size_t i = 0; i < queue->nr; i++) {
		if (queue->deltas[i]->tick >= queue->end)
			queue->deltas[i]->tick = TICK_FINAL;
	}
	queue_release_up_to(queue, TICK_FINAL, state);
	queue->drained = true;
}

/**
 * reorder_queue_start() - take the start record, and pass it on
 */
void reorder_queue_start(struct reorder_queue *queue, const struct record_start *start)
{
	queue->has_ticks = start->flags & START_DELTAS;
	queue->limit = interval_limit_of(queue->max_intervals, start->limit);
	queue->released = start->baseline_tick;
	/* Only baselines can be waiting, for a reader of totals. They join the first rows. */
	for (size_t i = 0; i < queue->nr; i++)
		queue->deltas[i]->tick = queue->has_ticks ? start->baseline_tick + 1 : TICK_FINAL;
	queue->ops->start(queue->data, start);
}

/**
 * reorder_queue_has_ended() - whether the target is gone, and its last rows wait for a final
 * read
 */
bool reorder_queue_has_ended(const struct reorder_queue *queue)
{
	return queue->end != TICK_FINAL;
}

/**
 * reorder_queue_is_done() - whether nothing more will be passed on
 */
bool reorder_queue_is_done(const struct reorder_queue *queue)
{
	return queue->drained || interval_limit_is_reached(&queue->limit);
}

/**
 * reorder_queue_new() - make a queue that calls @ops with @data
 * @max_intervals: stop after this many, or 0
 *
 * Return: the queue, or NULL with the failure recorded.
 */
struct reorder_queue *reorder_queue_new(struct context *ctx, const struct description *desc,
					uint64_t max_intervals, const struct tick_ops *ops,
					void *data)
{
	struct reorder_queue *queue =
		ctx_alloc(ctx, sizeof(*queue) + desc->nr_groups * sizeof(*queue->passed));

	if (!queue)
		return NULL;
	*queue = (struct reorder_queue){
		.ctx = ctx,
		.desc = desc,
		.ops = ops,
		.data = data,
		.end = TICK_FINAL,
		.max_intervals = max_intervals,
		.limit = interval_limit_of(0, 0),
	};
	return queue;
}

/**
 * reorder_queue_free() - free a queue, which may be NULL, and drop what is waiting
 */
void reorder_queue_free(struct reorder_queue *queue)
{
	if (!queue)
		return;
	while (queue->nr)
		free(queue->deltas[--queue->nr]);
	while (queue->nr_standing)
		free(queue->standing[--queue->nr_standing].zero);
	ctx_release(queue->deltas);
	ctx_release(queue->standing);
	ctx_release(queue);
}
