// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Time order. The module keeps order only within a CPU, but says when all of a
 * group's CPUs have passed a tick. A tick is released once every group has.
 */
#include "rows/reorder_queue.h"

/* A CPU or group that lags by both of these is no longer waited for. */
#define PATIENCE_NS NS_PER_SEC
#define PATIENCE_TICKS 40

/* Without ticks, the last deltas of threads and cgroups are released this many at a time. */
#define LAST_ROWS 256

/* For how many ticks, times groups, the CPUs can be added up as they come. */
#define NR_SUMS 4096

/* Pieces of totals are joined whenever this many deltas, or as many as were left, have come. */
#define JOIN_AFTER 4096

/* An empty delta that joins every tick, so that its owner has rows while it is idle. */
struct idle_delta {
	size_t *handle; /* the owner's: the index of this, plus one */
	struct delta *zero;
};

struct reorder_queue {
	struct context *ctx;
	const struct description *desc;
	bool has_ticks;
	bool has_pieces; /* that have yet to be joined; see delta.piece_cpu */
	struct delta **deltas; /* waiting, in any order */
	size_t nr;
	size_t capacity;
	size_t join_at; /* the @nr at which pieces are next joined */
	size_t nr_ready; /* the first so many are sorted, and are being passed on */
	size_t nr_lent; /* of those, how many have been */
	struct delta **merged; /* the batch that was lent last, if it has idle deltas */
	struct idle_delta *idle;
	size_t nr_idle;
	uint64_t newest; /* the highest tick that has been added */
	uint64_t released; /* ticks up to this one have been passed on */
	uint64_t end; /* the tick at which the target was gone, or TICK_FINAL */
	uint64_t sure_below; /* ticks from this one on are passed on as unsure */
	uint64_t mended; /* the tick that stands for all since @released, after a loss; or 0 */
	bool mends_too_much; /* the loss began before @released, so that tick may have earlier counts */
	size_t mending; /* 1 more than the group whose catching up is under way, or 0 */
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
	if (delta->tick && delta->tick < queue->mended)
		delta->tick = queue->mended;
	if (delta->tick != TICK_FINAL)
		queue->newest = max_u64(queue->newest, delta->tick);
	queue->has_pieces |= !!delta->piece_cpu;
	slot = delta->cpus && delta->aggr.kind <= AGGR_ALL ? queue_sum_slot(queue, delta) : NULL;
	if (!slot)
		queue_append(queue, delta);
	else if (!*slot || !delta_absorb(*slot, delta))
		*slot = queue_append(queue, delta);
}

/**
 * reorder_queue_add_idle() - repeat the empty delta @zero in every tick from its own on
 * @handle: zero so far; it is the queue's to write until reorder_queue_remove_idle()
 */
void reorder_queue_add_idle(struct reorder_queue *queue, size_t *handle, const struct delta *zero)
{
	struct delta *copy = delta_copy(queue->ctx, zero);
	struct idle_delta *idle = copy ? APPEND(queue->ctx, queue->idle, queue->nr_idle) : NULL;

	if (!idle) {
		free(copy);
		return;
	}
	*idle = (struct idle_delta){ handle, copy };
	*handle = queue->nr_idle;
}

/**
 * reorder_queue_remove_idle() - undo reorder_queue_add_idle(), if @handle has had it
 */
void reorder_queue_remove_idle(struct reorder_queue *queue, size_t *handle)
{
	struct idle_delta *idle;

	if (!*handle)
		return;
	idle = &queue->idle[*handle - 1];
	free(idle->zero);
	*idle = queue->idle[--queue->nr_idle];
	*idle->handle = *handle;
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

static int compare_owners(const struct delta *a, const struct delta *b)
{
	return aggr_id_compare(&a->aggr, &b->aggr) ?: compare_u64(a->group, b->group);
}

static int compare_owners_and_ticks(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;

	return compare_owners(a, b) ?: compare_u64(a->tick, b->tick);
}

/* A cgroup's CPUs each end in a tick of their own. Their sum is gone only in the last. */
static void queue_end_sums_once(struct reorder_queue *queue)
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

/* Pieces compare equal if they are of the same total. */
static int compare_totals(const struct delta *a, const struct delta *b)
{
	int by_source = compare_u64(a->source, b->source) ?: compare_u64(a->tick, b->tick);

	return compare_u64(a->piece_cpu, b->piece_cpu) ?: by_source;
}

static int compare_pieces(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;

	return compare_totals(a, b) ?: compare_u64(a->time, b->time);
}

/* Makes one delta of the charges of each source and CPU. The latest estimates know the most. */
static void queue_join_pieces(struct reorder_queue *queue)
{
	struct delta **deltas = queue->deltas;
	size_t nr = 1;

	qsort(deltas, queue->nr, sizeof(struct delta *), compare_pieces);
	for (size_t i = 1; i < queue->nr; i++) {
		struct delta *sum = deltas[i], *piece = deltas[nr - 1];

		if (!sum->piece_cpu || compare_totals(sum, piece)) {
			deltas[nr++] = sum;
			continue;
		}
		if (piece->estimates && !sum->estimates) {
			sum = piece;
			piece = deltas[i];
		}
		delta_join(sum, piece);
		free(piece);
		deltas[nr - 1] = sum;
	}
	queue->nr = nr;
	queue->has_pieces = false;
	queue->join_at = 2 * nr + JOIN_AFTER;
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

static void queue_merge_idle(struct reorder_queue *queue, struct tick_batch *batch)
{
	struct delta **all =
		ctx_alloc(queue->ctx, (batch->nr + queue->nr_idle) * sizeof(struct delta *));

	queue->merged = all;
	if (!all)
		return;
	batch->deltas = memcpy(all, batch->deltas, batch->nr * sizeof(struct delta *));
	for (size_t i = 0; i < queue->nr_idle; i++) {
		if (queue->idle[i].zero->tick <= batch->tick)
			all[batch->nr++] = queue->idle[i].zero;
	}
	qsort(all, batch->nr, sizeof(struct delta *), compare_within_tick);
}

static void queue_free_lent(struct reorder_queue *queue)
{
	for (size_t i = 0; i < queue->nr_lent; i++) {
		queue_forget_sum(queue, queue->deltas[i]);
		free(queue->deltas[i]);
	}
	queue->nr -= queue->nr_lent;
	if (queue->nr_lent)
		memmove(queue->deltas, queue->deltas + queue->nr_lent,
			queue->nr * sizeof(struct delta *));
	queue->nr_ready = queue->nr_lent = 0;
}

/**
 * reorder_queue_next() - lend the next tick that has been released, until the next call
 *
 * Return: false if there is none. No delta may be added before that.
 */
bool reorder_queue_next(struct reorder_queue *queue, struct tick_batch *batch)
{
	struct delta **deltas;
	size_t nr = 1;

	ctx_release(queue->merged);
	queue->merged = NULL;
	if (queue->nr_lent == queue->nr_ready) {
		queue_free_lent(queue);
		return false;
	}
	deltas = queue->deltas + queue->nr_lent;
	while (queue->nr_lent + nr < queue->nr_ready && deltas[nr]->tick == deltas[0]->tick)
		nr++;
	queue->nr_lent += nr;
	batch->tick = deltas[0]->tick == TICK_FINAL ? reorder_queue_next_tick(queue) :
						      deltas[0]->tick;
	batch->deltas = deltas;
	batch->nr = nr;
	batch->mends_a_loss = queue->mended && batch->tick == queue->mended;
	batch->is_unsure = batch->tick >= queue->sure_below || queue->mends_too_much;
	queue->mends_too_much = false;
	queue->released = max_u64(queue->released, batch->tick);
	if (queue->has_ticks && queue->nr_idle)
		queue_merge_idle(queue, batch);
	return true;
}

static void queue_release_up_to(struct reorder_queue *queue, uint64_t last)
{
	if (!queue->nr)
		return;
	if (queue->has_pieces)
		queue_join_pieces(queue);
	if (queue->desc->per_cpu)
		queue_end_sums_once(queue);
	queue_sort(queue);
	while (queue->nr_ready < queue->nr && queue->deltas[queue->nr_ready]->tick <= last)
		queue->nr_ready++;
}

/**
 * reorder_queue_tidy() - join the pieces of totals that wait for the end, if there are many
 */
void reorder_queue_tidy(struct reorder_queue *queue)
{
	if (queue->has_pieces && queue->nr >= queue->join_at)
		queue_join_pieces(queue);
}

/**
 * reorder_queue_note_loss() - hold all ticks until the group with this index has caught up
 *
 * A thread or cgroup makes up for lost samples with one, which does not say when it ran. So all the
 * ticks in doubt become one, of which it is known who ran and who did not.
 */
void reorder_queue_note_loss(struct reorder_queue *queue, size_t group)
{
	if (!queue->has_ticks)
		return;
	queue->mending = group + 1;
	queue->mends_too_much |= queue->passed[group] < queue->released;
}

static void queue_mend(struct reorder_queue *queue, uint64_t tick)
{
	queue->mending = 0;
	queue->mended = max_u64(queue->mended, max_u64(tick, queue->released + 1));
	for (size_t i = 0; i < queue->nr; i++) {
		struct delta *delta = queue->deltas[i];

		if (delta->tick < queue->mended ||
		    (delta->lost && !delta->cpus && delta->tick != TICK_FINAL))
			queue_move(queue, delta, queue->mended);
	}
}

/**
 * reorder_queue_pass() - note that the group with this index has sent everything up to @tick
 */
void reorder_queue_pass(struct reorder_queue *queue, size_t group, uint64_t tick)
{
	queue->passed[group] = max_u64(queue->passed[group], min_u64(tick, TICK_FINAL - 1));
	if (queue->mending == group + 1)
		queue_mend(queue, queue->passed[group]);
}

/* The latest tick of which every group has sent everything. */
static uint64_t queue_passed(const struct reorder_queue *queue)
{
	const struct description *desc = queue->desc;
	bool sampled = description_is_sampled(desc);
	uint64_t passed = TICK_FINAL - 1;

	for (size_t i = 0; i < desc->nr_groups; i++) {
		if (!sampled || desc->groups[i].sampled)
			passed = min_u64(passed, queue->passed[i]);
	}
	return passed;
}

/**
 * reorder_queue_keep_for_end() - have all that is queued join the final rows
 */
void reorder_queue_keep_for_end(struct reorder_queue *queue)
{
	queue->end = 0;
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
 * reorder_queue_release() - have reorder_queue_next() give each tick that is complete or overdue
 */
void reorder_queue_release(struct reorder_queue *queue)
{
	const struct description *desc = queue->desc;
	bool sampled = description_is_sampled(desc);
	uint64_t complete = queue_passed(queue), patience = PATIENCE_NS;

	if (!queue->has_ticks && !sampled) {
		if (queue->nr >= LAST_ROWS)
			queue_release_up_to(queue, 0);
		return;
	}
	if (queue->mending)
		return;
	/* A CPU's absence shows, but not a thread's or a cgroup's. */
	if (desc->split)
		queue->sure_below = complete + 1;
	if (!sampled)
		patience = max_u64(PATIENCE_NS / max_u64(desc->interval, 1), PATIENCE_TICKS);
	if (queue->newest > patience)
		complete = max_u64(complete, queue->newest - patience);
	complete = min_u64(complete, queue->end - 1);
	if (complete > queue->released) {
		queue_release_up_to(queue, complete);
		queue->released = complete;
	}
}

/**
 * reorder_queue_release_all() - have reorder_queue_next() give all that is left
 * @is_cut: the records have ended without RECORD_END
 */
void reorder_queue_release_all(struct reorder_queue *queue, bool is_cut)
{
	uint64_t last = queue->released;

	/* Each overflow is whole by itself. */
	queue->sure_below = UINT64_MAX;
	if (is_cut && !description_is_sampled(queue->desc))
		queue->sure_below = queue->has_ticks ? queue_passed(queue) + 1 : 0;
	if (queue->mending)
		reorder_queue_end_after(queue, queue->released);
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
	queue_release_up_to(queue, TICK_FINAL);
}

/**
 * reorder_queue_start() - take the start record
 */
void reorder_queue_start(struct reorder_queue *queue, const struct record_start *start)
{
	queue->has_ticks = start->flags & START_DELTAS;
	queue->released = start->baseline_tick;
	/* Only baselines can be waiting, for a reader of totals. They join the first rows. */
	for (size_t i = 0; i < queue->nr; i++)
		queue_move(queue, queue->deltas[i],
			   queue->has_ticks ? start->baseline_tick + 1 : TICK_FINAL);
}

/**
 * reorder_queue_reopen() - take deltas for @tick, the baseline's, after all
 *
 * Return: false if a later one has been released.
 */
bool reorder_queue_reopen(struct reorder_queue *queue, uint64_t tick)
{
	if (queue->released > tick)
		return false;
	queue->released = tick - 1;
	return true;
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
 * reorder_queue_new() - make an empty queue
 *
 * Return: the queue, or NULL with the failure recorded.
 */
struct reorder_queue *reorder_queue_new(struct context *ctx, const struct description *desc)
{
	struct reorder_queue *queue =
		ctx_alloc(ctx, sizeof(*queue) + desc->nr_groups * sizeof(*queue->passed));

	if (!queue)
		return NULL;
	queue->ctx = ctx;
	queue->desc = desc;
	queue->end = TICK_FINAL;
	queue->sure_below = UINT64_MAX;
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
	while (queue->nr_idle)
		free(queue->idle[--queue->nr_idle].zero);
	ctx_release(queue->merged);
	ctx_release(queue->deltas);
	ctx_release(queue->idle);
	ctx_release(queue);
}
