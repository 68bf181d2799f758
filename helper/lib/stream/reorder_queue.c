// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time order. The module keeps order only within a CPU, but says when all of a
 * group's CPUs have passed a tick. A tick prints once every group has.
 */
#include "lib/stream/reorder_queue.h"

/* A CPU or group that lags by both of these is no longer waited for. */
#define PATIENCE_NS NS_PER_SEC
#define PATIENCE_TICKS 40

/* Without ticks, last rows of threads and cgroups print in batches of this many. */
#define LAST_ROWS 256

struct standing {
	const void *owner;
	struct delta *zero;
};

struct delta *order_new_delta(const struct line *line, size_t nr)
{
	size_t name_size = line->name ? strlen(line->name) + 1 : 0;
	struct delta *delta =
		xrealloc(NULL, sizeof(*delta) + nr * sizeof(*delta->parts) + name_size);

	*delta = (struct delta){ .line = *line, .nr = nr };
	if (name_size)
		delta->line.name = memcpy(&delta->parts[nr], line->name, name_size);
	return delta;
}

static bool has_ticks(const struct order *order)
{
	return order->frame.start->flags & START_DELTAS;
}

void order_add(struct order *order, struct delta *delta)
{
	if (delta->tick && delta->tick <= order->released) {
		delta->flags |= ROW_LATE;
		if (has_ticks(order))
			delta->tick = order->released + 1;
	}
	if (delta->tick != ORDER_LAST)
		order->newest = max_u64(order->newest, delta->tick);
	if (order->nr >= order->capacity) {
		order->capacity = 2 * order->nr + 64;
		order->queue = xrealloc(order->queue, order->capacity * sizeof(struct delta *));
	}
	order->queue[order->nr++] = delta;
}

void order_add_standing(struct order *order, const void *owner, const struct line *line,
			const struct perfgroup_sample *sample)
{
	struct delta *zero = order_new_delta(line, sample->nr_values);

	for (size_t i = 0; i < zero->nr; i++)
		zero->parts[i] = (struct part){ .event = sample->values[i].id };
	zero->tick = sample->tick;
	zero->real_group = true;
	*APPEND(order->standing, order->nr_standing) = (struct standing){ owner, zero };
}

void order_remove_standing(struct order *order, const void *owner)
{
	for (size_t i = 0; i < order->nr_standing; i++) {
		if (order->standing[i].owner == owner) {
			xfree(order->standing[i].zero);
			order->standing[i] = order->standing[--order->nr_standing];
			return;
		}
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;
	int by_time = compare_u64(a->time, b->time) ?: compare_u64(a->seq, b->seq);

	return line_compare(&a->line, &b->line) ?: by_time;
}

static int compare_ticks(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;

	return compare_u64(a->tick, b->tick) ?: compare_lines(left, right);
}

static void print_with_standing(struct order *order, uint64_t tick, struct delta **deltas,
				size_t nr)
{
	struct delta **all = xalloc((nr + order->nr_standing) * sizeof(struct delta *));

	memcpy(all, deltas, nr * sizeof(struct delta *));
	for (size_t i = 0; i < order->nr_standing; i++) {
		if (order->standing[i].zero->tick <= tick)
			all[nr++] = order->standing[i].zero;
	}
	qsort(all, nr, sizeof(struct delta *), compare_lines);
	frame_print(&order->frame, tick, all, nr);
	xfree(all);
}

static void print_tick(struct order *order, struct delta **deltas, size_t nr)
{
	uint64_t tick = deltas[0]->tick;

	if (order->done)
		return;
	if (tick == ORDER_LAST)
		tick = has_ticks(order) ? order->released + 1 : 0;
	order->released = max_u64(order->released, tick);
	if (has_ticks(order) && order->nr_standing)
		print_with_standing(order, tick, deltas, nr);
	else
		frame_print(&order->frame, tick, deltas, nr);
	order->done = tick && order->intervals_left && !--order->intervals_left;
}

static void release_up_to(struct order *order, uint64_t last)
{
	size_t first = 0;

	if (!order->nr)
		return;
	qsort(order->queue, order->nr, sizeof(struct delta *), compare_ticks);
	while (first < order->nr && order->queue[first]->tick <= last) {
		size_t end = first + 1;

		while (end < order->nr && order->queue[end]->tick == order->queue[first]->tick)
			end++;
		print_tick(order, order->queue + first, end - first);
		while (first < end)
			xfree(order->queue[first++]);
	}
	order->nr -= first;
	memmove(order->queue, order->queue + first, order->nr * sizeof(struct delta *));
}

void order_pass(struct order *order, size_t group, uint64_t tick)
{
	order->passed[group] = max_u64(order->passed[group], min_u64(tick, ORDER_LAST - 1));
}

/* From @tick on, everything belongs to the final rows. */
void order_end_at(struct order *order, uint64_t tick)
{
	order->end = min_u64(order->end, max_u64(tick, order->released + 1));
}

void order_release(struct order *order)
{
	const struct layout *layout = order->frame.layout;
	bool sampled = layout_is_sampled(layout);
	uint64_t complete = ORDER_LAST - 1, patience = PATIENCE_NS;

	if (!has_ticks(order) && !sampled) {
		if (order->nr >= LAST_ROWS)
			release_up_to(order, 0);
		return;
	}
	for (size_t i = 0; i < layout->nr_groups; i++) {
		if (!sampled || layout->groups[i].sampled)
			complete = min_u64(complete, order->passed[i]);
	}
	if (!sampled)
		patience = max_u64(PATIENCE_NS / max_u64(layout->interval, 1), PATIENCE_TICKS);
	if (order->newest > patience)
		complete = max_u64(complete, order->newest - patience);
	complete = min_u64(complete, order->end - 1);
	if (complete > order->released) {
		release_up_to(order, complete);
		order->released = complete;
	}
}

void order_release_all(struct order *order)
{
	for (size_t i = 0; i < order->nr; i++) {
		if (order->queue[i]->tick >= order->end)
			order->queue[i]->tick = ORDER_LAST;
	}
	release_up_to(order, ORDER_LAST);
	order->done = true;
}

/* Baselines that were queued as deltas belong to the first rows. */
void order_start(struct order *order, const struct record_start *start)
{
	uint64_t asked = order->frame.output->limit;

	order->intervals_left = asked && start->limit ? min_u64(asked, start->limit) :
							max_u64(asked, start->limit);
	order->released = start->baseline_tick;
	order->frame.lost += start->lost;
	order->frame.output->wall_ns = start->wall_ns;
	for (size_t i = 0; i < order->nr; i++)
		order->queue[i]->tick = has_ticks(order) ? start->baseline_tick + 1 : ORDER_LAST;
}

void order_init(struct order *order, const struct layout *layout, struct output *output,
		const struct record_start *start)
{
	order->passed = xalloc(layout->nr_groups * sizeof(*order->passed));
	order->end = ORDER_LAST;
	frame_init(&order->frame, layout, output, start);
}

void order_free(struct order *order)
{
	while (order->nr)
		xfree(order->queue[--order->nr]);
	while (order->nr_standing)
		xfree(order->standing[--order->nr_standing].zero);
	xfree(order->queue);
	xfree(order->standing);
	xfree(order->passed);
	frame_free(&order->frame);
}
