// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "api/intervals.h"

/* The flags up to this one have the same bits in public. */
#define PUBLIC_FLAGS (2 * ROW_INTERPOLATED - 1)
#define SAME(flag) ((int)ROW_##flag == (int)PERFGROUP_ROW_##flag)

_Static_assert(SAME(GAP) && SAME(PARTIAL) && SAME(LATE) && SAME(STALE) && SAME(DETACHED) &&
		       SAME(SPREAD) && SAME(ATTRIBUTED) && SAME(OTHER) && SAME(EXITED) &&
		       SAME(THROTTLED) && SAME(INTERPOLATED),
	       "the public flags are frozen");

struct interval {
	struct perfgroup_interval public;
	struct interval *next;
	struct perfgroup_row **rows; /* each is followed by its thread's or cgroup's name */
};

static const uint8_t states[] = {
	[STATUS_OK] = PERFGROUP_COUNT_OK,
	[STATUS_SCALED] = PERFGROUP_COUNT_SCALED,
	[STATUS_NOT_COUNTED] = PERFGROUP_COUNT_NOT_COUNTED,
	[STATUS_GONE] = PERFGROUP_COUNT_GONE,
	[STATUS_NOT_SUPPORTED] = PERFGROUP_COUNT_UNSUPPORTED,
	[STATUS_ERROR] = PERFGROUP_COUNT_ERROR,
};

static uint64_t narrow(struct wide number)
{
	return number.high ? UINT64_MAX : number.low;
}

/* The interval that rows are being added to, or NULL once one may have been dropped. */
static struct interval *intervals_growing(struct intervals *intervals)
{
	if (ctx_error(intervals->ctx))
		return NULL;
	if (!intervals->growing)
		intervals->growing = ctx_alloc(intervals->ctx, sizeof(*intervals->growing));
	return intervals->growing;
}

static void intervals_start(void *data, uint64_t wall_ns)
{
	struct intervals *intervals = data;

	intervals->wall_ns = wall_ns;
}

static void intervals_add_row(struct intervals *intervals, const struct row *row)
{
	struct interval *interval = intervals_growing(intervals);
	const char *name = row->cgroup ?: row->comm;
	size_t size = name ? strlen(name) + 1 : 0;
	struct perfgroup_row *copy = interval ? ctx_alloc(intervals->ctx, sizeof(*copy) + size) :
						NULL;

	if (!copy)
		return;
	*copy = (struct perfgroup_row){
		.count = { .count = narrow(row->sum.count),
			   .enabled_ns = narrow(row->sum.enabled),
			   .running_ns = narrow(row->sum.running),
			   .scaled = narrow(row->sum.scaled),
			   .state = states[row->status] },
		.value = row->has_value ? row->value : NAN,
		.margin = row->margin,
		.span_ns = row->span_ns,
		.event = &intervals->events[row->index],
		.index = row->index,
		.cpu = row->aggr->cpu,
		.tid = row->aggr->kind == AGGR_THREAD ? (int32_t)row->aggr->tid : 0,
		.pid = aggr_id_is_task(row->aggr) ? (int32_t)row->aggr->pid : 0,
		.flags = (row->flags & PUBLIC_FLAGS) | (row->together ? PERFGROUP_ROW_TOGETHER : 0),
	};
	if (name)
		*(row->cgroup ? &copy->cgroup : &copy->comm) = memcpy(copy + 1, name, size);
	PUSH(intervals->ctx, interval->rows, interval->public.nr_rows, copy);
}

static void intervals_add_rows(void *data, const struct row_set *set)
{
	for (size_t i = 0; i < set->nr; i++)
		intervals_add_row(data, &set->rows[i]);
}

static void intervals_end_tick(void *data, const struct tick_summary *summary)
{
	struct intervals *intervals = data;
	struct interval *interval = intervals_growing(intervals);
	struct perfgroup_interval *public;

	if (!interval)
		return;
	public = &interval->public;
	public->time_ns = summary->time_ns;
	public->monotonic_ns = intervals->start_ns + summary->time_ns;
	public->realtime_ns = intervals->wall_ns + summary->time_ns;
	public->missed = summary->missed;
	public->lost = summary->lost;
	public->rows = (const struct perfgroup_row *const *)interval->rows;
	*(intervals->first ? &intervals->last->next : &intervals->first) = interval;
	intervals->last = interval;
	intervals->growing = NULL;
}

const struct row_ops intervals_ops = {
	.start = intervals_start,
	.rows = intervals_add_rows,
	.end_tick = intervals_end_tick,
};

/**
 * intervals_take() - free the interval that was taken last, and take the oldest
 *
 * Return: NULL if none waits.
 */
const struct perfgroup_interval *intervals_take(struct intervals *intervals)
{
	struct interval *old = intervals->taken;

	if (old) {
		for (size_t i = 0; i < old->public.nr_rows; i++)
			ctx_release(old->rows[i]);
		ctx_release(old->rows);
		ctx_release(old);
	}
	intervals->taken = intervals->first;
	if (!intervals->taken)
		return NULL;
	intervals->first = intervals->taken->next;
	return &intervals->taken->public;
}
