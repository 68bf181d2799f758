// SPDX-License-Identifier: LGPL-2.1-or-later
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

/* For how many ticks, times groups, the CPUs can be added up as they come. */
#define NR_SUMS 4096

/* An empty delta that joins every tick, so that its owner has rows while it is idle. */
struct standing {
	size_t *handle; /* the owner's: the index of this, plus one */
	struct delta *zero;
};

struct reorder_queue {
	struct context *ctx;
	const struct description *desc;
	const struct tick_ops *ops;
	void *data;
	bool has_ticks;
	bool drained;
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
	struct delta *sums[NR_SUMS]; /* some of @deltas, by queue_sum_slot() */
	uint64_t passed[]; /* by group: the tick up to which it has sent everything */
};

static struct delta **queue_sum_slot(struct reorder_queue *queue, const struct delta *delta)
{
	return &queue->sums[(delta->tick * queue->desc->nr_groups + delta->group) % NR_SUMS];
}

/* Returns the queue's own copy, or NULL with the failure recorded. */
static struct delta *queue_append(struct reorder_queue *queue, const struct delta *delta)
{
	struct delta *copy;

	if (queue->nr >= queue->capacity) {
		size_t capacity = 2 * queue->nr + 64;
		struct delta **deltas =
			ctx_realloc(queue->ctx, queue->deltas, capacity * sizeof(struct delta *));

		if (!deltas)
			return NULL;
		queue->deltas = deltas;
		queue->capacity = capacity;
	}
	copy = delta_copy(queue->ctx, delta);
	if (copy)
		queue->deltas[queue->nr++] = copy;
	return copy;
}

/* Before a waiting delta is freed, or given another tick. */
static void queue_forget_sum(struct reorder_queue *queue, const struct delta *delta)
{
	struct delta **slot = queue_sum_slot(queue, delta);

	if (*slot == delta)
		*slot = NULL;
}

static void queue_move(struct reorder_queue *queue, struct delta *delta, uint64_t tick)
{
	queue_forget_sum(queue, delta);
	delta->tick = tick;
}

/**
 * reorder_queue_add() - queue a copy of a delta
 *
 * One whose tick has been released is flagged late, and joins the next. CPUs that share
 * their rows are added up at once, so that a tick waits as one delta and not as one for each.
 */
void reorder_queue_add(struct reorder_queue *queue, struct delta *delta)
{
	struct delta **slot;

	if (delta->tick && delta->tick <= queue->released) {
		delta->flags |= ROW_LATE;
		if (queue->has_ticks)
			delta->tick = queue->released + 1;
	}
	if (delta->tick != TICK_FINAL)
		queue->newest = max_u64(queue->newest, delta->tick);
	slot = delta->cpus && delta->aggr.kind <= AGGR_ALL ? queue_sum_slot(queue, delta) : NULL;
	if (!slot)
		queue_append(queue, delta);
	else if (!*slot || !delta_absorb(*slot, delta))
		*slot = queue_append(queue, delta);
}

/**
 * reorder_queue_add_standing() - repeat the empty delta @zero in every tick from its own on
 * @handle: zero so far; it is the queue's to write until reorder_queue_remove_standing()
 */
__cold void reorder_queue_add_standing(struct reorder_queue *queue, size_t *handle,
				       const struct delta *zero)
{
	struct delta *copy = delta_copy(queue->ctx, zero);
	struct standing *standing = copy ? APPEND(queue->ctx, queue->standing, queue->nr_standing) :
					   NULL;

	if (!standing) {
		free(copy);
		return;
	}
	*standing = (struct standing){ handle, copy };
	*handle = queue->nr_standing;
}

/**
 * reorder_queue_remove_standing() - undo reorder_queue_add_standing(), if @handle has had it
 */
void reorder_queue_remove_standing(struct reorder_queue *queue, size_t *handle)
{
	struct standing *standing;

	if (!*handle)
		return;
	standing = &queue->standing[*handle - 1];
	free(standing->zero);
	*standing = queue->standing[--queue->nr_standing];
	*standing->handle = *handle;
	*handle = 0;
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

static noinline int compare_owners(const struct delta *a, const struct delta *b)
{
	return aggr_id_compare(&a->aggr, &b->aggr) ?: compare_u64(a->group, b->group);
}

static int compare_owners_and_ticks(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;

	return compare_owners(a, b) ?: compare_u64(a->tick, b->tick);
}

/* A cgroup's CPUs each end in a tick of their own. Their sum is gone only in the last. */
static noinline void queue_end_sums_once(struct reorder_queue *queue)
{
	struct delta **deltas = queue->deltas;
	size_t nr = 0;

	for (size_t i = 0; i < queue->nr; i++) {
		struct delta *delta = deltas[i];

		if (delta->flags & ROW_GONE && delta->aggr.kind == AGGR_CGROUP) {
			deltas[i] = deltas[nr];
			deltas[nr++] = delta;
		}
	}
	qsort(deltas, nr, sizeof(struct delta *), compare_owners_and_ticks);
	for (size_t i = 1; i < nr; i++) {
		if (!compare_owners(deltas[i - 1], deltas[i]))
			deltas[i - 1]->flags &= ~ROW_GONE;
	}
}

/* What comes from one CPU, or has been added up, is in order already. */
static void queue_sort(struct reorder_queue *queue)
{
	for (size_t i = 1; i < queue->nr; i++) {
		if (compare_ticks(&queue->deltas[i - 1], &queue->deltas[i]) > 0) {
			qsort(queue->deltas, queue->nr, sizeof(struct delta *), compare_ticks);
			return;
		}
	}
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
		batch.tick = reorder_queue_next_tick(queue);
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
	if (queue->desc->per_cpu)
		queue_end_sums_once(queue);
	queue_sort(queue);
	while (first < queue->nr && queue->deltas[first]->tick <= last) {
		size_t end = first + 1;

		while (end < queue->nr && queue->deltas[end]->tick == queue->deltas[first]->tick)
			end++;
		queue_pass_on(queue, queue->deltas + first, end - first, state);
		for (; first < end; first++) {
			queue_forget_sum(queue, queue->deltas[first]);
			free(queue->deltas[first]);
		}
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
__cold void reorder_queue_end_at(struct reorder_queue *queue, uint64_t tick)
{
	queue->end = min_u64(queue->end, max_u64(tick, queue->released + 1));
}

/**
 * reorder_queue_end_after() - keep what follows @tick for the final rows, unless some is
 * released
 */
__cold void reorder_queue_end_after(struct reorder_queue *queue, uint64_t tick)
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
__cold void reorder_queue_release_all(struct reorder_queue *queue, const struct stream_state *state)
{
	uint64_t last = queue->released;

	/* A thread or cgroup that has ended names the next tick, which may never have come. */
	for (size_t i = 0; i < queue->nr; i++) {
		const struct delta *delta = queue->deltas[i];

		if (!(delta->aggr.name && delta->flags & ROW_GONE) && delta->tick != TICK_FINAL)
			last = max_u64(last, delta->tick);
	}
	if (queue->has_ticks)
		reorder_queue_end_after(queue, last);
	for (size_t i = 0; i < queue->nr; i++) {
		if (queue->deltas[i]->tick >= queue->end)
			queue_move(queue, queue->deltas[i], TICK_FINAL);
	}
	queue_release_up_to(queue, TICK_FINAL, state);
	queue->drained = true;
}

/**
 * reorder_queue_start() - take the start record, and pass it on
 */
__cold void reorder_queue_start(struct reorder_queue *queue, const struct record_start *start)
{
	queue->has_ticks = start->flags & START_DELTAS;
	queue->limit = interval_limit_of(queue->max_intervals, start->limit);
	queue->released = start->baseline_tick;
	/* Only baselines can be waiting, for a reader of totals. They join the first rows. */
	for (size_t i = 0; i < queue->nr; i++)
		queue_move(queue, queue->deltas[i],
			   queue->has_ticks ? start->baseline_tick + 1 : TICK_FINAL);
	queue->ops->start(queue->data, start);
}

/**
 * reorder_queue_next_tick() - the first tick that a delta is not late for; 0 without ticks
 */
uint64_t reorder_queue_next_tick(const struct reorder_queue *queue)
{
	return queue->has_ticks ? queue->released + 1 : 0;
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
__cold struct reorder_queue *reorder_queue_new(struct context *ctx, const struct description *desc,
					       uint64_t max_intervals, const struct tick_ops *ops,
					       void *data)
{
	struct reorder_queue *queue =
		ctx_alloc(ctx, sizeof(*queue) + desc->nr_groups * sizeof(*queue->passed));

	if (!queue)
		return NULL;
	queue->ctx = ctx;
	queue->desc = desc;
	queue->ops = ops;
	queue->data = data;
	queue->end = TICK_FINAL;
	queue->max_intervals = max_intervals;
	queue->limit = interval_limit_of(0, 0);
	return queue;
}

/**
 * reorder_queue_free() - free a queue, which may be NULL, and drop what is waiting
 */
__cold void reorder_queue_free(struct reorder_queue *queue)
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
