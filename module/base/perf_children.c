// SPDX-License-Identifier: GPL-2.0-only
/*
 * An event's sum over its inherited copies, for PG_RECOUNTS_EXITING_CHILDREN. There an exiting task
 * marks its copy, adds that to the parent's figures, and only then waits for child_mutex to take it
 * off the list. Whoever holds that mutex meanwhile, as perf's own read does, finds it in both.
 */
#include <linux/delay.h>

#include "base/perf_children.h"

/* How often, and for how long, to let marked copies leave the list. */
#define MAX_WAITS 4
#define WAIT_US 100

/* Each round takes another exit, and no task can fork meanwhile. */
#define MAX_ROUNDS 16

/* Ample for the few dozen instructions from a mark to the addition. */
#define SETTLE_US 5

static void add_own(struct pg_count *sum, struct perf_event *event)
{
	sum->count += local64_read(&event->count);
	sum->enabled += READ_ONCE(event->total_time_enabled);
	sum->running += READ_ONCE(event->total_time_running);
}

/* Under child_mutex. Leaves out the marked copies, and returns their number. */
static unsigned int add_up_unmarked(struct perf_event *event, struct pg_count *sum)
{
	struct perf_event *child;
	unsigned int marked = 0;

	sum->count = atomic64_read(&event->child_count);
	sum->enabled = atomic64_read(&event->child_total_time_enabled);
	sum->running = atomic64_read(&event->child_total_time_running);
	add_own(sum, event);
	/* A copy that is in those figures has its mark by now. */
	smp_rmb();
	list_for_each_entry(child, &event->child_list, child_list) {
		if (READ_ONCE(child->state) == PERF_EVENT_STATE_EXIT)
			marked++;
		else
			add_own(sum, child);
	}
	return marked;
}

/**
 * pg_perf_add_up_children() - redo the sum of perf_event_read_value(), with each child once
 * @event: the event, which that call has just brought up to date
 * @sum: the result
 *
 * It is exact if no copy is marked. Where exits never stop, it lacks a child whose task is held up
 * between marking its copy and adding it. A grace period would close that, but disturb every CPU.
 *
 * Context: sleeps.
 * Return: whether it is sure to be exact.
 */
bool pg_perf_add_up_children(struct perf_event *event, struct pg_count *sum)
{
	unsigned int added = 0, marked;

	mutex_lock(&event->child_mutex);
	marked = add_up_unmarked(event, sum);
	for (int waits = 0; marked && waits < MAX_WAITS; waits++) {
		mutex_unlock(&event->child_mutex);
		usleep_range(WAIT_US, 2 * WAIT_US);
		mutex_lock(&event->child_mutex);
		marked = add_up_unmarked(event, sum);
	}
	for (int round = 0; marked != added && round < MAX_ROUNDS; round++) {
		udelay(SETTLE_US);
		added = marked;
		marked = add_up_unmarked(event, sum);
	}
	mutex_unlock(&event->child_mutex);
	return !marked;
}
