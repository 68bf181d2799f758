// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A tick comes here with all cgroups that have counts, wanted or not. A parent's own counts are
 * kept as a difference of running totals, so a child that comes a tick late is not counted twice.
 */
#include <search.h>

#include "record/cgroup_filter.h"
#include "rows/estimator.h"
#include "rows/own.h"

/* A parent's totals in one group, and on one CPU or place if rows are divided so. */
struct lane {
	struct lane *next;
	uint32_t group;
	int cpu;
	uint64_t place;
	size_t nr;
	struct delta *last; /* of the parent, in this tick */
	struct estimator *estimator; /* NULL unless it is multiplexed */
	struct counts totals[]; /* @nr of each enum total */
};

enum total {
	TOTAL_SHOWN,
	TOTAL_WHOLE, /* with the children's */
	TOTAL_CHILDREN,
	NR_TOTALS
};

struct node {
	char *path; /* first, so that a node and a path's address compare alike */
	uint64_t id;
	bool is_wanted;
	struct node
		*next; /* with the same path, which can be used again while its end is not known */
	struct lane *lanes; /* NULL while it has no children */
};

struct own {
	struct context *ctx;
	const struct description *desc;
	struct cgroup_filter *filter;
	void *paths; /* for tsearch(): a node without an id for each, which leads its list */
	struct node *gone; /* since the last batch, whose deltas borrow their estimates */
	struct strbuf scratch;
	bool said_hidden;
	struct delta **deltas; /* the batch that was made last */
	struct node **nodes; /* by delta; NULL for one that is no cgroup's */
};

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static struct node *own_find_path(const struct own *own, const char *path)
{
	struct node **found = tfind(&path, &own->paths, compare_paths);

	return found ? *found : NULL;
}

/* NULL with the failure recorded. */
static struct node *own_add_path(struct own *own, const char *path)
{
	struct node *head = ctx_alloc(own->ctx, sizeof(*head) + strlen(path) + 1);

	if (!head)
		return NULL;
	head->path = memcpy(head + 1, path, strlen(path));
	head->is_wanted = cgroup_filter_match(own->filter, path) != CGROUP_UNWANTED;
	if (tsearch(head, &own->paths, compare_paths))
		return head;
	ctx_out_of_memory(own->ctx);
	return NULL;
}

/* Likewise. */
static struct node *own_node_of(struct own *own, const struct aggr_id *aggr)
{
	struct node *head = own_find_path(own, aggr->name) ?: own_add_path(own, aggr->name), *node;

	for (node = head ? head->next : NULL; node && node->id != aggr->key;)
		node = node->next;
	if (node || !head)
		return node;
	node = ctx_alloc(own->ctx, sizeof(*node));
	if (!node)
		return NULL;
	*node = (struct node){ head->path, aggr->key, head->is_wanted, head->next };
	head->next = node;
	return node;
}

/* The nearest ancestor that has counts, or NULL. Ids rise, so it is the latest that is older. */
static struct node *own_parent_of(struct own *own, const struct node *child)
{
	struct node *parent = NULL;
	char *path;

	strbuf_string(strbuf_reset(&own->scratch), child->path);
	path = strbuf_finish(&own->scratch);
	for (bool is_root = streq(path, "/"); !is_root && !parent && !ctx_error(own->ctx);) {
		char *slash = strrchr(path, '/');
		const struct node *head;

		is_root = !slash;
		if (slash)
			*slash = 0;
		head = own_find_path(own, is_root ? "/" : path);
		for (struct node *node = head ? head->next : NULL; node; node = node->next) {
			if (node->id < child->id && (!parent || node->id > parent->id))
				parent = node;
		}
	}
	return parent;
}

static struct lane *node_find_lane(const struct node *node, const struct delta *delta)
{
	struct lane *lane = node ? node->lanes : NULL;

	while (lane && (lane->group != delta->group || lane->cpu != delta->aggr.cpu ||
			lane->place != delta->aggr.place || lane->nr != delta->nr))
		lane = lane->next;
	return lane;
}

static void lane_add(struct lane *lane, enum total total, const struct delta *delta)
{
	for (size_t i = 0; i < lane->nr; i++)
		counts_add(&lane->totals[total * lane->nr + i], &delta->counts[i]);
}

static void own_add_to_parent(struct own *own, struct node *parent, const struct delta *delta)
{
	struct lane *lane = node_find_lane(parent, delta);

	if (!lane && parent && !delta_is_idle(delta)) {
		lane = ctx_alloc(own->ctx,
				 sizeof(*lane) + sizeof(struct counts) * delta->nr * NR_TOTALS);
		if (!lane)
			return;
		*lane = (struct lane){ parent->lanes, delta->group, delta->aggr.cpu,
				       delta->aggr.place, delta->nr };
		parent->lanes = lane;
	}
	if (lane)
		lane_add(lane, TOTAL_CHILDREN, delta);
}

/* What is left of a member's total, beyond what has been shown. It is scaled by its own times. */
static struct counts lane_rest(const struct lane *lane, size_t i)
{
	const struct counts *shown = &lane->totals[i], *whole = shown + TOTAL_WHOLE * lane->nr;
	const struct counts *children = shown + TOTAL_CHILDREN * lane->nr;
	struct counts own = { wide_sub_or_zero(whole->count, children->count),
			      wide_sub_or_zero(whole->enabled, children->enabled),
			      wide_sub_or_zero(whole->running, children->running) };

	counts_scale(&own);
	own.count = wide_sub_or_zero(own.count, shown->count);
	own.enabled = wide_sub_or_zero(own.enabled, shown->enabled);
	own.running = wide_sub_or_zero(own.running, shown->running);
	own.scaled = wide_sub_or_zero(own.scaled, shown->scaled);
	if (wide_less(own.scaled, own.count))
		own.scaled = own.count;
	return own;
}

/* Gives the parent's last delta in this tick all its own counts. */
static void own_show_rest(struct own *own, struct lane *lane)
{
	struct delta *delta = lane->last;

	for (size_t i = 0; i < lane->nr; i++) {
		struct counts rest = lane_rest(lane, i), *counts = &delta->counts[i];

		counts_add(counts, &rest);
		/* The rest can be from another CPU, which has the event. */
		if (counts->state == PERFGROUP_STATE_ABSENT && !counts_are_idle(counts))
			counts->state = PERFGROUP_STATE_OK;
		delta->is_whole &= counts_ran_all_the_time(counts);
	}
	lane_add(lane, TOTAL_SHOWN, delta);
	if (!delta->is_whole && !lane->estimator && own->desc->interval)
		lane->estimator = estimator_new(own->ctx, lane->nr);
	if (lane->estimator)
		estimator_update(lane->estimator, lane->totals, own->desc->interval,
				 !(delta->flags & ROW_BASELINE), delta);
}

static void delta_empty(struct delta *delta)
{
	delta->estimates = NULL;
	delta->is_whole = true;
	for (struct counts *counts = delta->counts; counts < delta->counts + delta->nr; counts++)
		*counts = (struct counts){ .state = counts->state, .event = counts->event };
}

static void lane_take_parent(struct lane *lane, struct delta *delta)
{
	lane_add(lane, TOTAL_WHOLE, delta);
	lane->last = delta;
	delta_empty(delta);
}

static void own_add_child(struct own *own, const struct node *child, const struct delta *delta)
{
	struct node *parent = own_parent_of(own, child);

	own_add_to_parent(own, parent, delta);
	if (own->said_hidden || child->is_wanted || !parent || !parent->is_wanted ||
	    delta_is_idle(delta))
		return;
	ctx_note(
		own->ctx,
		"--own leaves out cgroups that have no row, such as '%s': for rows that add up to the whole, use --for-each-cgroup 'PATTERN(/.*)?'",
		child->path);
	own->said_hidden = true;
}

static void nodes_free(void *first)
{
	for (struct node *node = first, *next; node; node = next) {
		for (struct lane *lane; (lane = node->lanes); ctx_release(lane)) {
			node->lanes = lane->next;
			free(lane->estimator);
		}
		next = node->next;
		ctx_release(node);
	}
}

static void own_forget(struct own *own, const struct aggr_id *aggr)
{
	struct node *head = own_find_path(own, aggr->name), *node;

	if (!head)
		return;
	for (struct node *before = head; (node = before->next); before = node) {
		if (node->id != aggr->key)
			continue;
		before->next = node->next;
		node->next = own->gone;
		own->gone = node;
		break;
	}
	if (head->next)
		return;
	tdelete(head, &own->paths, compare_paths);
	ctx_release(head);
}

static int compare_with_cgroup(const void *id, const void *element)
{
	const struct delta *delta = *(struct delta *const *)element;

	return compare_u64(AGGR_CGROUP, delta->aggr.kind) ?:
		       compare_u64(*(const uint64_t *)id, delta->aggr.key);
}

/* The sum of a cgroup's removed children has its id, and comes in the same tick. */
static struct node *own_parent_of_removed(const struct own *own, const struct tick_batch *batch,
					  const struct delta *removed)
{
	struct delta *const *found = bsearch(&removed->aggr.key, batch->deltas, batch->nr,
					     sizeof(struct delta *), compare_with_cgroup);

	return found ? own->nodes[found - batch->deltas] : NULL;
}

/* Whether a delta stays in the batch. All the sums of removed cgroups make one row. */
static bool own_keeps(struct own *own, const struct tick_batch *batch, size_t n)
{
	struct delta *delta = batch->deltas[n];
	const struct node *node = own->nodes[n];

	if (delta->aggr.kind == AGGR_EXITED) {
		node = own_parent_of_removed(own, batch, delta);
		delta->aggr.key = 0;
		return node && node->is_wanted;
	}
	/* What had no room for a row of its own is in its parent's as well. */
	if (delta->aggr.kind == AGGR_OTHER && delta->source)
		delta_empty(delta);
	if (!node || !node->is_wanted)
		return !node;
	return !batch->number || !delta->source || !node->lanes || !delta_is_idle(delta) ||
	       delta->flags || delta->lost;
}

static void own_choose_deltas(struct own *own, struct tick_batch *batch)
{
	size_t nr = 0, nr_removed = 0;

	for (size_t n = 0; n < batch->nr; n++) {
		if (own_keeps(own, batch, n))
			own->deltas[nr++] = batch->deltas[n];
		else
			batch->lost_unwanted += batch->deltas[n]->lost;
	}
	while (nr_removed < nr && own->deltas[nr - nr_removed - 1]->aggr.kind == AGGR_EXITED)
		nr_removed++;
	qsort(own->deltas + nr - nr_removed, nr_removed, sizeof(struct delta *),
	      deltas_compare_aggr_ids);
	for (size_t n = 0; n < batch->nr; n++) {
		if (own->nodes[n] && batch->deltas[n]->flags & ROW_GONE)
			own_forget(own, &batch->deltas[n]->aggr);
	}
	batch->deltas = own->deltas;
	batch->nr = nr;
}

/**
 * own_subtract() - change a tick's deltas in place, and leave out those that get no rows
 *
 * In a tick that may lack some children, parents show nothing. They make up for it in the next.
 */
void own_subtract(struct own *own, struct tick_batch *batch)
{
	struct delta *const *deltas = batch->deltas;

	nodes_free(own->gone);
	own->gone = NULL;
	ctx_release(own->deltas);
	ctx_release(own->nodes);
	own->deltas = ctx_alloc(own->ctx, batch->nr * sizeof(struct delta *));
	own->nodes = ctx_alloc(own->ctx, batch->nr * sizeof(struct node *));
	if (!own->deltas || !own->nodes)
		return;
	for (size_t n = 0; n < batch->nr; n++) {
		if (deltas[n]->aggr.kind == AGGR_CGROUP)
			own->nodes[n] = own_node_of(own, &deltas[n]->aggr);
	}
	for (size_t n = 0; n < batch->nr; n++) {
		if (own->nodes[n])
			own_add_child(own, own->nodes[n], deltas[n]);
		else if (deltas[n]->aggr.kind == AGGR_EXITED)
			own_add_to_parent(own, own_parent_of_removed(own, batch, deltas[n]),
					  deltas[n]);
	}
	/* A delta without a source is the queue's for every tick, and has to stay empty. */
	for (size_t n = 0; n < batch->nr; n++) {
		struct lane *lane = node_find_lane(own->nodes[n], deltas[n]);

		if (lane && deltas[n]->source)
			lane_take_parent(lane, deltas[n]);
	}
	for (size_t n = 0; n < batch->nr; n++) {
		struct lane *lane = node_find_lane(own->nodes[n], deltas[n]);

		if (!lane || lane->last != deltas[n])
			continue;
		if (!batch->is_unsure)
			own_show_rest(own, lane);
		lane->last = NULL;
	}
	own_choose_deltas(own, batch);
}

/**
 * own_new() - make the stage, for the cgroups that @desc wants
 *
 * Return: the stage, or NULL with the failure recorded.
 */
struct own *own_new(struct context *ctx, const struct description *desc)
{
	struct own *own = ctx_alloc(ctx, sizeof(*own));

	if (own)
		*own = (struct own){ ctx, desc, cgroup_filter_new(ctx, desc),
				     .scratch = STRBUF(ctx) };
	return own;
}

/**
 * own_free() - free the stage, which may be NULL
 */
void own_free(struct own *own)
{
	if (!own)
		return;
	tdestroy(own->paths, nodes_free);
	nodes_free(own->gone);
	cgroup_filter_free(own->filter);
	strbuf_release(&own->scratch);
	ctx_release(own->deltas);
	ctx_release(own->nodes);
	ctx_release(own);
}
