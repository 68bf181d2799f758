// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/util/cpus.h"
#include "report/aggregator.h"
#include "report/metric_rows.h"
#include "report/tool_events.h"

struct aggregator {
	struct context *ctx;
	const struct description *desc;
	const struct metrics *metrics;
	const struct row_ops *ops;
	void *data;
	bool has_tools; /* some event is a tool event */
	bool hides_zeroes;
	bool covers_all; /* its one tick is the sum of all */
	uint32_t nr_places; /* how often a place's CPUs have been counted */
	uint32_t *cpu_marks; /* by CPU and event: the last @nr_places that had them */
	struct tick_times times;
	uint64_t missed; /* by hidden sources, and not yet shown in a row */
	uint64_t lost; /* likewise */
	uint64_t unseen; /* how much of stream_state.lost has gone into @lost */
	uint64_t summarised; /* how many losses without a delta have gone into summaries */
	struct census change; /* that the deltas so far have brought */
	struct record_start start;
	struct cell cells[]; /* by event */
};

static void cell_add_estimate(struct cell *cell, const struct counts *counts,
			      const struct delta *delta)
{
	const struct estimate *estimate =
		delta->estimates ? &delta->estimates[counts - delta->counts] :
				   &(struct estimate){ .value = counts_estimate(counts),
						       .square = MARGIN_UNKNOWN,
						       .total.unknown = 1 };

	cell->is_special = true;
	cell->own += estimate->value;
	cell->square += estimate->square;
	total_margin_add(&cell->total, estimate->total);
	if (counts_are_whole(counts))
		return;
	cell->is_filled |= estimate->is_filled;
	cell->has_hole |= wide_is_zero(counts->running) && !estimate->is_filled;
	cell->apart |= !delta->is_perf_group;
}

static void cell_add(struct cell *cell, const struct counts *counts, const struct delta *delta,
		     bool for_metrics)
{
	cell->nr++;
	/* Add the scaled values, rather than scale the sum: each source has its own times. */
	counts_add(&cell->sum, counts);
	if (delta->estimates || !counts_are_whole(counts))
		cell_add_estimate(cell, counts, delta);
	else if (for_metrics)
		cell->own += wide_to_double(counts->count);
	if (!(counts->state | delta->flags))
		return;
	cell->is_special = true;
	if (counts->state > PERFGROUP_STATE_GONE) {
		cell->sum.state = max_u64(cell->sum.state, counts->state);
		cell->apart = true;
	}
	cell->gone += counts->state == PERFGROUP_STATE_GONE || delta->flags & ROW_GONE;
	if (delta->flags & ROW_THROTTLED) {
		/* The trigger is a group's first member. */
		cell->flags |= ROW_THROTTLED |
			       (counts == delta->counts ? ROW_CUT | ROW_PARTIAL : 0);
		cell->apart = true;
	}
	/* The rest of the group counts on without this member. */
	if (delta->flags & ROW_UNCOUNTED && !(delta->flags & ROW_GONE))
		cell->apart |= counts->state == PERFGROUP_STATE_GONE;
}

static noinline enum status cell_status(const struct cell *cell)
{
	if (!cell->nr || cell->sum.state == PERFGROUP_STATE_UNSUPPORTED)
		return STATUS_NOT_SUPPORTED;
	if (cell->sum.state)
		return STATUS_ERROR;
	if (cell->gone == cell->nr)
		return STATUS_GONE;
	if (!cell_has_value(cell))
		return STATUS_NOT_COUNTED;
	return counts_are_whole(&cell->sum) && wide_equal(cell->sum.scaled, cell->sum.count) ?
		       STATUS_OK :
		       STATUS_SCALED;
}

/* Sets a row's status and margin, and adds to its flags. */
static void cell_judge(const struct cell *cell, struct row *row)
{
	/* Nearly all rows are exact. */
	if (cell->nr && !cell->is_special && !(row->flags & (ROW_PARTIAL | ROW_GONE)) &&
	    wide_equal(cell->sum.scaled, cell->sum.count)) {
		row->has_value = true;
		row->status = STATUS_OK;
		row->margin = 0;
		return;
	}
	row->has_value = cell_has_value(cell);
	row->status = cell_status(cell);
	row->flags |= cell->nr ? cell_flags(cell) : ROW_ABSENT;
	if (cell->has_hole && row->has_value)
		row->flags |= ROW_PARTIAL;
	row->margin = row->has_value && !(row->flags & ROW_PARTIAL) ?
			      cell_margin(cell, row->event) :
			      MARGIN_UNKNOWN;
}

/* Only a total over all CPUs shows by itself that none of them has an event. */
static bool aggregator_lacks_event(const struct aggregator *agg, const struct row *row,
				   size_t event)
{
	if (row->flags & ROW_OVERFLOW)
		return false;
	return agg->desc->events[event].absent ||
	       (agg->cells[event].flags & ROW_ABSENT && row->aggr->kind == AGGR_ALL && !row->tick);
}

/* Whether the events of @first's group, which are adjacent, ran together. Returns their end. */
static size_t aggregator_judge_group(const struct aggregator *agg, size_t first, bool *together)
{
	const struct description *desc = agg->desc;
	size_t end = first;

	*together = true;
	for (; end < desc->nr_events && desc->events[end].group == desc->events[first].group; end++)
		*together &= !agg->cells[end].apart;
	return end;
}

static noinline void aggregator_emit_events(struct aggregator *agg, struct row *row)
{
	const struct description *desc = agg->desc;
	uint32_t flags = row->flags;

	for (size_t i = 0, group_end = 0; i < desc->nr_events; i++) {
		const struct cell *cell = &agg->cells[i];

		if (i == group_end)
			group_end = aggregator_judge_group(agg, i, &row->together);
		if (!cell->nr && !aggregator_lacks_event(agg, row, i))
			continue;
		row->index = i;
		row->event = &desc->events[i];
		row->name = row->event->name;
		row->unit = row->event->unit;
		row->is_integer = row->event->scale == 1;
		row->sum = cell->sum;
		row->value = wide_to_double(cell->sum.scaled) * row->event->scale;
		row->flags = flags;
		cell_judge(cell, row);
		row->total = cell->total;
		row->nr_cpus = cell->nr_cpus;
		agg->ops->row(agg->data, row);
		row->follows = true;
	}
	row->flags = flags;
}

/* A tick can have two deltas of one source, if one is late or a baseline. Levels take the last. */
static bool is_superseded(struct delta *const *deltas, size_t n, size_t nr)
{
	for (size_t later = n + 1; later < nr; later++) {
		if (deltas[later]->source == deltas[n]->source)
			return true;
	}
	return false;
}

/* Returns whether the deltas have counted anything. */
static bool aggregator_fill_cells(struct aggregator *agg, struct delta *const *deltas, size_t nr)
{
	const struct description *desc = agg->desc;
	bool for_metrics = agg->metrics->nr, active = false;

	memset(agg->cells, 0, desc->nr_events * sizeof(*agg->cells));
	for (size_t n = 0; n < nr; n++) {
		const struct delta *delta = deltas[n];

		for (const struct counts *counts = delta->counts;
		     counts < delta->counts + delta->nr; counts++) {
			active = active || !counts_are_idle(counts);
			if (counts->event >= desc->nr_events)
				continue;
			if (counts->state == PERFGROUP_STATE_ABSENT)
				agg->cells[counts->event].flags |= ROW_ABSENT;
			else if (!desc->events[counts->event].level ||
				 !is_superseded(deltas, n, nr))
				cell_add(&agg->cells[counts->event], counts, delta, for_metrics);
		}
	}
	return active;
}

/* A CPU counts once, however many deltas it has in the tick and however many boxes it reads. */
static noinline void aggregator_count_cpus(struct aggregator *agg, struct delta *const *deltas,
					   size_t nr)
{
	size_t nr_events = agg->desc->nr_events;

	if (!agg->cpu_marks)
		agg->cpu_marks = calloc(MAX_CPUS, (nr_events + 1) * sizeof(*agg->cpu_marks));
	if (!agg->cpu_marks) {
		ctx_out_of_memory(agg->ctx);
		return;
	}
	agg->nr_places++;
	for (size_t n = 0; n < nr; n++) {
		uint32_t *marks = agg->cpu_marks + deltas[n]->aggr.from_cpu * nr_events;

		for (size_t i = 0; i < deltas[n]->nr; i++) {
			const struct counts *counts = &deltas[n]->counts[i];

			if (counts->event >= nr_events || counts->state == PERFGROUP_STATE_ABSENT)
				continue;
			agg->cells[counts->event].nr_cpus += marks[counts->event] != agg->nr_places;
			marks[counts->event] = agg->nr_places;
		}
	}
}

/* Whether no other CPU could have added to the cells, so that it is nothing to them if one lacks. */
static __cold bool aggregator_has_all_cpus(const struct aggregator *agg, const struct aggr_id *aggr)
{
	const struct description *desc = agg->desc;
	size_t nr_cpus;

	if (aggr->kind != AGGR_PLACE)
		return aggr->kind == AGGR_CPU;
	nr_cpus = topology_count(&desc->topology, aggr->place);
	for (size_t i = 0; i < desc->nr_events; i++) {
		if (agg->cells[i].nr &&
		    (agg->cells[i].nr_cpus != nr_cpus || desc->events[i].uncore))
			return false;
	}
	return !place_is_unknown(aggr->place);
}

static void aggregator_name_row(const struct aggregator *agg, struct row *row)
{
	const char *name = row->aggr->name;

	if (row->aggr->kind == AGGR_OTHER) {
		row->flags |= ROW_OTHER;
		name = "other";
	} else if (row->aggr->kind == AGGR_EXITED) {
		row->flags |= ROW_EXITED;
		name = "exited";
	}
	*(agg->desc->split == PERFGROUP_SPLIT_CGROUPS ? &row->cgroup : &row->comm) = name;
}

/* Whether the cells hold only true zeroes, and nothing that a reader would have to be told. */
static bool aggregator_has_only_zeroes(const struct aggregator *agg, const struct row *row)
{
	if (row->flags & ~(ROW_ATTRIBUTED | ROW_SPREAD | ROW_OVER_LIMIT | ROW_NO_MEMORY) ||
	    row->missed || row->lost)
		return false;
	for (size_t i = 0; i < agg->desc->nr_events; i++) {
		const struct cell *cell = &agg->cells[i];

		/* Time passes for the idle too, and only the final total has a command's times. */
		if (agg->desc->events[i].tool == TOOL_DURATION_TIME ||
		    (agg->desc->events[i].tool && cell->has_hole))
			continue;
		if (cell->nr && (!wide_is_zero(cell->sum.scaled) || cell->flags & ~ROW_ABSENT ||
				 cell_status(cell) != STATUS_OK))
			return false;
	}
	return true;
}

/* @shared has what the whole tick shares. Returns whether there were rows. */
static noinline bool aggregator_emit(struct aggregator *agg, const struct row *shared,
				     struct delta *const *deltas, size_t nr)
{
	const struct description *desc = agg->desc;
	const struct delta *last = deltas[nr - 1];
	struct row row = *shared;
	uint64_t span = 0;
	size_t gone = 0;

	if (!aggregator_fill_cells(agg, deltas, nr) && last->aggr.kind >= AGGR_OTHER)
		return false;
	row.aggr = &last->aggr;
	if (row.aggr->place) {
		aggregator_count_cpus(agg, deltas, nr);
		row.flags |= place_is_unknown(row.aggr->place) ? ROW_UNPLACED : 0;
	}
	if (row.flags & (ROW_PARTIAL | ROW_UNCOUNTED) && aggregator_has_all_cpus(agg, row.aggr))
		row.flags &= ~(ROW_PARTIAL | ROW_UNCOUNTED);
	for (size_t n = 0; n < nr; n++) {
		row.flags |= deltas[n]->flags & ~ROW_THROTTLED;
		row.missed += deltas[n]->missed;
		row.lost += deltas[n]->lost;
		gone += !!(deltas[n]->flags & ROW_GONE);
		span = max_u64(span, deltas[n]->span);
	}
	if (row.flags & ROW_SHORT)
		row.flags |= ROW_PARTIAL;
	/* A sum of CPUs is gone only if all are. A thread or cgroup is gone if any delta says so. */
	if (last->cpus && gone < nr)
		row.flags &= ~ROW_GONE;
	for (size_t i = 0; row.flags & ROW_GONE && i < desc->nr_events; i++)
		agg->cells[i].gone = agg->cells[i].nr;

	row.ip = last->ip;
	if (row.flags & ROW_OVERFLOW)
		row.tick = last->seq;
	/* The tasks' final row can add up several samples, so it keeps the whole tick's span. */
	if (!desc->split && (last->cpus || !(row.flags & ROW_GONE)))
		row.span_ns = span;
	if (!desc->split && last->cpus)
		row.early_ns = sub_or_zero(agg->times.latest, last->time);
	if (agg->has_tools)
		tool_events_fill(agg->cells, desc, &agg->times, &row, deltas, nr);
	if (agg->hides_zeroes && aggregator_has_only_zeroes(agg, &row))
		return false;
	aggregator_name_row(agg, &row);
	aggregator_emit_events(agg, &row);
	if (agg->metrics->nr)
		metric_rows_emit(agg->metrics, desc, agg->cells, &row, agg->ops, agg->data);
	return true;
}

/**
 * tick_batch_census() - the flags for a tick's sums, if they lack a CPU
 * @change: what earlier ticks have brought; this one's is added
 *
 * ROW_PARTIAL means something only in a stream with START_DELTAS.
 */
uint32_t tick_batch_census(const struct tick_batch *batch, struct census *change)
{
	int ticking = batch->state->census.ticking + change->ticking;
	int uncounted = batch->state->census.uncounted + change->uncounted;

	for (size_t n = 0; n < batch->nr; n++) {
		const struct delta *delta = batch->deltas[n];

		ticking += (delta->change.ticking > 0) - (int)delta->cpus;
		uncounted += delta->change.uncounted > 0;
		change->ticking += delta->change.ticking;
		change->uncounted += delta->change.uncounted;
	}
	return (ticking > 0 ? ROW_PARTIAL : 0) | (uncounted > 0 ? ROW_UNCOUNTED : 0);
}

static void aggregator_end_tick(struct aggregator *agg, const struct tick_batch *batch,
				const struct row *shared)
{
	uint64_t lost = agg->start.lost + batch->state->lost + batch->state->lost_unwanted;
	struct tick_summary summary = {
		.time_ns = shared->time_ns,
		.flags = shared->flags,
		.lost = lost - agg->summarised,
		.times = batch->state->times,
	};

	agg->summarised = lost;
	for (size_t n = 0; n < batch->nr; n++) {
		summary.flags |= batch->deltas[n]->flags & ROW_THROTTLED;
		summary.flags |= batch->deltas[n]->aggr.name ? ROW_ANYBODY : 0;
		summary.missed += batch->deltas[n]->missed;
		summary.lost += batch->deltas[n]->lost;
	}
	agg->ops->end_tick(agg->data, &summary);
}

/**
 * tick_batch_time() - the time of a tick's last snapshot; with a split, only CPUs take snapshots
 */
uint64_t tick_batch_time(const struct tick_batch *batch, const struct description *desc,
			 const struct record_start *start)
{
	bool ticks = start->flags & START_DELTAS;
	uint64_t time = 0;

	for (size_t n = 0; n < batch->nr; n++) {
		if (!ticks || !desc->split || batch->deltas[n]->cpus)
			time = max_u64(time, batch->deltas[n]->time);
	}
	return max_u64(time ?: start->origin_ns + batch->tick * desc->interval, start->time_ns);
}

/* A kept group's first tick reaches back to the baseline, which only its CPUs' deltas show. */
static __cold uint64_t aggregator_first_span(const struct aggregator *agg,
					     const struct tick_batch *batch)
{
	uint64_t span = 0;

	for (size_t n = 0; n < batch->nr; n++) {
		if (batch->deltas[n]->cpus)
			span = max_u64(span, batch->deltas[n]->span);
	}
	return span ?: agg->desc->interval;
}

static void aggregator_take_tick(void *data, const struct tick_batch *batch)
{
	struct aggregator *agg = data;
	struct delta *const *deltas = batch->deltas;
	uint64_t tick = batch->tick;
	size_t nr = batch->nr;
	bool ticks = agg->start.flags & START_DELTAS, emitted = false;
	uint64_t time = max_u64(tick_batch_time(batch, agg->desc, &agg->start), agg->times.latest);
	struct row row = {
		.time_ns = time - agg->start.time_ns,
		.span_ns = time - max_u64(ticks ? agg->times.latest : 0, agg->start.time_ns),
		.tick = ticks ? tick - agg->start.tick : 0,
		.flags = batch->state->flags | (agg->desc->split ? ROW_ATTRIBUTED : 0),
		.run = agg->start.run,
	};
	size_t first = 0;

	if (ticks && !agg->times.latest && agg->desc->split)
		row.span_ns = min_u64(row.span_ns, aggregator_first_span(agg, batch));
	agg->times.previous = ticks ? agg->times.latest : 0;
	agg->times.latest = time;
	agg->times.command = agg->covers_all || !(ticks || batch->tick) ? batch->state->times :
									  NULL;
	agg->lost += batch->state->lost - agg->unseen;
	agg->unseen = batch->state->lost;
	row.flags |= tick_batch_census(batch, &agg->change) & ~(ticks ? 0 : ROW_PARTIAL);
	for (; first < nr && deltas[first]->aggr.kind == AGGR_HIDDEN; first++) {
		agg->missed += deltas[first]->missed;
		agg->lost += deltas[first]->lost;
		row.flags |= deltas[first]->flags & (ROW_GAP | ROW_LATE | ROW_DETACHED);
	}
	row.missed = agg->missed;
	row.lost = agg->lost;
	for (size_t end = first; first < nr; first = end) {
		/* Never add up overflows: they hold totals, and two can have one time. */
		while (end < nr && !aggr_id_compare(&deltas[first]->aggr, &deltas[end]->aggr) &&
		       (end == first || !(deltas[end]->flags & ROW_OVERFLOW)))
			end++;
		emitted |= aggregator_emit(agg, &row, deltas + first, end - first);
	}
	if (emitted) {
		agg->missed = 0;
		agg->lost = 0;
	}
	aggregator_end_tick(agg, batch, &row);
}

static __cold void aggregator_take_start(void *data, const struct record_start *start)
{
	struct aggregator *agg = data;

	agg->start = *start;
	agg->lost += start->lost;
	agg->ops->start(agg->data, start->wall_ns);
}

const struct tick_ops aggregator_ops = { .start = aggregator_take_start,
					 .tick = aggregator_take_tick };

/**
 * aggregator_new() - make an aggregator that calls @ops with @data; aggregator_ops feeds it
 *
 * Return: the aggregator, or NULL with the failure recorded.
 */
__cold struct aggregator *aggregator_new(struct context *ctx, const struct description *desc,
					 const struct metrics *metrics, const struct row_ops *ops,
					 void *data)
{
	struct aggregator *agg =
		ctx_alloc(ctx, sizeof(*agg) + desc->nr_events * sizeof(*agg->cells));

	if (!agg)
		return NULL;
	*agg = (struct aggregator){
		.ctx = ctx, .desc = desc, .metrics = metrics, .ops = ops, .data = data
	};
	for (size_t i = 0; i < desc->nr_events; i++)
		agg->has_tools |= desc->events[i].tool;
	return agg;
}

/**
 * aggregator_hide_zeroes() - give no rows to an aggr_id in a tick in which all its counts are 0
 */
__cold void aggregator_hide_zeroes(struct aggregator *agg)
{
	agg->hides_zeroes = true;
}

/**
 * aggregator_covers_all() - say that the only tick will be the sum of a whole stream
 *
 * It then has rows for a command's user and system time, which cannot be divided.
 */
__cold void aggregator_covers_all(struct aggregator *agg)
{
	agg->covers_all = true;
}

/**
 * aggregator_free() - free an aggregator, which may be NULL
 */
__cold void aggregator_free(struct aggregator *agg)
{
	if (agg)
		free(agg->cpu_marks);
	ctx_release(agg);
}
