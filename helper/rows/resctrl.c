// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The command reads resctrl just after each tick. Where it was held up, and no reading is near a
 * tick, the value is taken from between the two round it, and the row says that it is interpolated.
 */
#include "rows/margin.h"
#include "rows/reorder_queue.h"
#include "rows/resctrl.h"

/* A reading is a tick's own if it is off by one part in so many of the interval at most. */
#define NEAR_PARTS 50

struct reading {
	struct reading *next;
	uint64_t time;
	size_t nr;
	struct resctrl_figure figures[]; /* each keeps its place from one reading to the next */
};

/* What rows have shown of one figure. */
struct shown {
	uint64_t value;
	bool is_estimate;
	bool is_behind; /* it was unavailable, so its next rise has earlier counts too */
	uint32_t events; /* the RESCTRL_EVENTS of the readings that have been passed since */
};

/* A delta with one member, and room for that. */
#define DELTA_SIZE (sizeof(struct delta) + sizeof(struct counts) + sizeof(struct estimate))

struct resctrl_rows {
	struct context *ctx;
	const struct description *desc;
	enum topology_level topology;
	struct reading *first, *last; /* the first is at or before the next tick's beginning */
	struct shown *shown;
	size_t nr_shown;
	bool has_begun;
	char *own_deltas; /* of the batch that was made last */
	struct delta **deltas; /* all of that batch */
};

/**
 * resctrl_rows_feed() - take a RECORD_RESCTRL
 */
void resctrl_rows_feed(struct resctrl_rows *rows, const void *data, size_t size)
{
	size_t nr = sub_or_zero(size, sizeof(uint64_t)) / sizeof(struct resctrl_figure);
	const struct record_resctrl *record = data;
	struct reading *reading;

	if (size < sizeof(*record) || nr > RESCTRL_MAX_FIGURES ||
	    (rows->last && (nr < rows->last->nr || record->time_ns < rows->last->time))) {
		ctx_fail(rows->ctx, -EBADMSG, "resctrl's readings are damaged");
		return;
	}
	reading = ctx_alloc(rows->ctx, sizeof(*reading) + nr * sizeof(*reading->figures));
	if (!reading)
		return;
	*reading = (struct reading){ NULL, record->time_ns, nr };
	memcpy(reading->figures, record->figures, nr * sizeof(*reading->figures));
	*(rows->last ? &rows->last->next : &rows->first) = reading;
	rows->last = reading;
	while (rows->nr_shown < nr && APPEND(rows->ctx, rows->shown, rows->nr_shown))
		;
}

static void rows_pass_reading(struct resctrl_rows *rows)
{
	struct reading *passed = rows->first, *reading = passed->next;

	for (size_t i = 0; i < reading->nr; i++)
		rows->shown[i].events |= reading->figures[i].flags & RESCTRL_EVENTS;
	rows->first = reading;
	ctx_release(passed);
}

/* Goes on to the reading that is nearest to @time, or else the last before it. Returns which. */
static bool rows_seek(struct resctrl_rows *rows, uint64_t time)
{
	uint64_t near = rows->desc->interval / NEAR_PARTS, behind;

	while (rows->first->next && rows->first->next->time <= time)
		rows_pass_reading(rows);
	behind = sub_or_zero(time, rows->first->time);
	if (rows->first->next && rows->first->next->time - time <= min_u64(near, behind)) {
		rows_pass_reading(rows);
		return true;
	}
	return time == UINT64_MAX || behind <= near;
}

/* Figure @i at @time, which is after the first reading unless that is @near. */
static struct resctrl_figure rows_figure(const struct resctrl_rows *rows, size_t i, uint64_t time,
					 bool near)
{
	const struct reading *from = rows->first, *to = from->next;
	struct resctrl_figure figure = from->figures[i];
	double share;

	if (near || !to)
		return figure;
	share = (double)(time - from->time) / (double)(to->time - from->time);
	figure.value =
		saturate((double)figure.value * (1 - share) + (double)to->figures[i].value * share);
	figure.flags = (figure.flags & ~RESCTRL_EVENTS) | to->figures[i].flags;
	return figure;
}

static struct aggr_id rows_place(const struct resctrl_rows *rows, unsigned int cpu)
{
	if (!rows->topology)
		return (struct aggr_id){ .kind = AGGR_ALL, .cpu = -1 };
	cpu = min_u64(cpu, MAX_CPUS - 1);
	return (struct aggr_id){ .kind = AGGR_PLACE,
				 .cpu = -1,
				 .place = topology_place(&rows->desc->topology, (int)cpu,
							 PER_SOCKET, false),
				 .from_cpu = cpu };
}

/* Fills in all of a delta but its owner and its event. */
static void delta_fill(struct delta *delta, const struct resctrl_figure *figure,
		       const struct shown *shown, bool near, const struct tick_batch *batch)
{
	bool is_level = figure->tool == TOOL_LLC_OCCUPANCY;
	uint64_t value = is_level ? figure->value : sub_or_zero(figure->value, shown->value);
	uint64_t ns = sub_or_zero(batch->time - batch->since, batch->paused_ns) ?: 1;
	uint32_t flags = (figure->flags & ~(near ? RESCTRL_EVENTS : 0U)) | shown->events;
	bool is_hole = flags & RESCTRL_UNAVAILABLE && (is_level || !value);
	struct counts *counts = delta->counts;

	*delta = (struct delta){ .tick = batch->tick,
				 .flags = ROW_OF_EVENT,
				 .is_perf_group = true,
				 .nr = 1,
				 .time = batch->time,
				 .span = batch->time - batch->since };
	delta->flags |= flags & RESCTRL_GAP ? ROW_GAP : 0;
	delta->flags |= flags & ~RESCTRL_GAP ? ROW_PARTIAL : 0;
	delta->flags |= shown->is_behind && value && !is_level && batch->number ? ROW_LATE : 0;
	*counts = (struct counts){ .enabled.low = ns };
	if (is_hole)
		return;
	counts->count.low = counts->scaled.low = value;
	if (near && (is_level || !shown->is_estimate)) {
		counts->running.low = ns;
		return;
	}
	delta->estimates = (void *)&counts[1];
	*delta->estimates = (struct estimate){ .noise = MARGIN_UNKNOWN,
					       .total_noise = MARGIN_UNKNOWN,
					       .value = (double)value,
					       .square = MARGIN_UNKNOWN,
					       .is_filled = true };
}

/* Moves on to @time. With a @batch, makes a delta for each event and cache, and returns their number. */
static size_t rows_advance(struct resctrl_rows *rows, uint64_t time, const struct tick_batch *batch)
{
	bool near = rows_seek(rows, time);
	size_t nr = 0;

	for (size_t i = 0; i < rows->first->nr; i++) {
		struct resctrl_figure figure = rows_figure(rows, i, time, near);
		struct shown *shown = &rows->shown[i];

		for (size_t event = 0; batch && event < rows->desc->nr_events; event++) {
			struct delta *delta = (void *)(rows->own_deltas + nr * DELTA_SIZE);

			if (!tool_is_resctrl(figure.tool) ||
			    rows->desc->events[event].tool != figure.tool)
				continue;
			delta_fill(delta, &figure, shown, near, batch);
			delta->aggr = rows_place(rows, figure.cpu);
			/* Sums tell sources apart by this, since it has no number. */
			delta->group = rows->desc->nr_groups + i * rows->desc->nr_events + event;
			delta->counts->event = event;
			rows->deltas[nr++] = delta;
		}
		*shown = (struct shown){ max_u64(figure.value, shown->value), !near,
					 figure.flags & (RESCTRL_UNAVAILABLE | RESCTRL_PARTIAL) };
	}
	return nr;
}

/* The last tick has the counts up to the end, which the command has read a little later. */
static uint64_t batch_reach(const struct tick_batch *batch)
{
	for (size_t n = 0; n < batch->nr; n++) {
		if (batch->deltas[n]->tick == TICK_FINAL)
			return UINT64_MAX;
	}
	return batch->number ? batch->time : UINT64_MAX;
}

/**
 * resctrl_rows_add() - @batch with resctrl's deltas in it, until the next call
 */
struct tick_batch resctrl_rows_add(struct resctrl_rows *rows, const struct tick_batch *batch)
{
	size_t most = rows->nr_shown * rows->desc->nr_events, nr, rest = batch->nr;
	struct tick_batch all = *batch;

	ctx_release(rows->own_deltas);
	ctx_release(rows->deltas);
	rows->own_deltas = ctx_alloc(rows->ctx, most * DELTA_SIZE);
	rows->deltas = ctx_alloc(rows->ctx, (most + batch->nr) * sizeof(struct delta *));
	if (!rows->first || ctx_error(rows->ctx))
		return all;
	if (!rows->has_begun && batch->number)
		rows_advance(rows, batch->since, NULL);
	rows->has_begun = true;
	nr = rows_advance(rows, batch_reach(batch), batch);
	qsort(rows->deltas, nr, sizeof(struct delta *), deltas_compare_aggr_ids);
	all.deltas = rows->deltas;
	all.nr += nr;
	/* An aggr_id's last delta speaks for its rows, and so has to be the module's. */
	while (rest) {
		size_t to = nr + rest - 1;

		if (nr &&
		    deltas_compare_aggr_ids(&rows->deltas[nr - 1], &batch->deltas[rest - 1]) > 0)
			rows->deltas[to] = rows->deltas[--nr];
		else
			rows->deltas[to] = batch->deltas[--rest];
	}
	return all;
}

/**
 * resctrl_rows_new() - make the stage
 *
 * Return: the stage, or NULL with the failure recorded.
 */
struct resctrl_rows *resctrl_rows_new(struct context *ctx, const struct description *desc,
				      enum topology_level topology)
{
	struct resctrl_rows *rows = ctx_alloc(ctx, sizeof(*rows));

	if (rows)
		*rows = (struct resctrl_rows){ ctx, desc, topology };
	return rows;
}

/**
 * resctrl_rows_free() - free the stage, which may be NULL
 */
void resctrl_rows_free(struct resctrl_rows *rows)
{
	if (!rows)
		return;
	for (struct reading *reading = rows->first, *next; reading; reading = next) {
		next = reading->next;
		ctx_release(reading);
	}
	ctx_release(rows->shown);
	ctx_release(rows->own_deltas);
	ctx_release(rows->deltas);
	ctx_release(rows);
}
