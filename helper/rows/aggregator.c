// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a tick's deltas to the rows of its events. */
#include "rows/aggregator.h"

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

/**
 * aggregator_add_rows() - append the rows of the present aggr_id's events to @set
 */
void aggregator_add_rows(const struct aggregator *agg, struct row_set *set)
{
	const struct description *desc = agg->desc;
	bool together = true;

	for (size_t i = 0, group_end = 0; i < desc->nr_events; i++) {
		const struct description_event *event = &desc->events[i];
		const struct cell *cell = &agg->cells[i];
		struct row *row = &set->rows[set->nr];

		if (i == group_end)
			group_end = aggregator_judge_group(agg, i, &together);
		if ((!cell->nr && !aggregator_lacks_event(agg, &agg->head, i)) ||
		    (agg->config.shown && !agg->config.shown[i]))
			continue;
		set->nr++;
		row_begin(row, &agg->head);
		row->index = i;
		row->event = event;
		row->name = event->name;
		row->unit = event->unit;
		row->is_integer = event->scale == 1;
		row->together = together;
		row->sum = cell->sum;
		row->value = wide_to_double(cell->sum.scaled) * event->scale;
		row->nr_cpus = cell->nr_cpus;
		cell_judge(cell, row);
	}
}

/* A tick can have two deltas of one source, if one is late or a baseline. Levels take the last. */
static bool is_superseded(struct delta *const *deltas, size_t n, size_t nr)
{
	for (size_t later = n + 1; later < nr; later++) {
		if (deltas[later]->source == deltas[n]->source &&
		    deltas[later]->group == deltas[n]->group)
			return true;
	}
	return false;
}

/* Returns whether the deltas have counted anything. */
static bool aggregator_fill_cells(struct aggregator *agg, struct delta *const *deltas, size_t nr)
{
	const struct description *desc = agg->desc;
	bool active = false;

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
				cell_add(&agg->cells[counts->event], counts, delta);
		}
	}
	return active;
}

/* Adds what the other CPUs of its core have counted, to the events that ask for that. */
static void aggregator_add_siblings(struct aggregator *agg, const struct aggr_id *aggr)
{
	const struct description *desc = agg->desc;
	uint64_t core = topology_place(&desc->topology, aggr->cpu, PER_CORE, false);

	for (size_t n = 0; n < agg->batch->nr && !place_is_unknown(core); n++) {
		const struct delta *delta = agg->batch->deltas[n];

		if (delta->aggr.kind != aggr->kind || delta->aggr.key != aggr->key ||
		    delta->aggr.cpu == aggr->cpu || delta->aggr.cpu < 0 ||
		    topology_place(&desc->topology, delta->aggr.cpu, PER_CORE, false) != core)
			continue;
		for (const struct counts *counts = delta->counts;
		     counts < delta->counts + delta->nr; counts++) {
			if (counts->event < desc->nr_events &&
			    desc->events[counts->event].per_core &&
			    counts->state != PERFGROUP_STATE_ABSENT)
				cell_add(&agg->cells[counts->event], counts, delta);
		}
	}
}

/* A CPU counts once, however many deltas it has in the tick and however many boxes it reads. */
static void aggregator_count_cpus(struct aggregator *agg, struct delta *const *deltas, size_t nr)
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
static bool aggregator_has_all_cpus(const struct aggregator *agg, const struct aggr_id *aggr)
{
	const struct description *desc = agg->desc;
	size_t nr_cpus;

	if (aggr->kind != AGGR_PLACE)
		return aggr->kind == AGGR_CPU && !agg->has_core_sums;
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
		    (tool_is_time(agg->desc->events[i].tool) && cell->has_hole))
			continue;
		if (cell->nr && (!wide_is_zero(cell->sum.scaled) || cell->flags & ~ROW_ABSENT ||
				 cell_status(cell) != STATUS_OK))
			return false;
	}
	return true;
}

/*
 * A sum of CPUs spans as much as the one that lags most, which its previous row has covered in
 * part. Durations have to add up, so they begin at the previous tick, unless that had no row.
 */
static uint64_t aggregator_duration(const struct aggregator *agg, struct delta *const *deltas,
				    size_t nr)
{
	uint64_t step = agg->shared.span_ns, least = agg->head.span_ns;
	const struct aggr_id *aggr = agg->head.aggr;

	if (!agg->batch->number || !nr || !deltas[nr - 1]->cpus || aggr->kind == AGGR_CPU)
		return agg->head.span_ns;
	for (size_t n = 0; n < nr; n++)
		least = min_u64(least, sub_or_zero(deltas[n]->span, agg->batch->paused_ns));
	return aggr->place && least > step + step / 2 ? least : step;
}

/* Every aggr_id has a duration. A command's times cannot be divided, by tick or by aggr_id. */
static void aggregator_fill_tools(struct aggregator *agg, uint64_t duration)
{
	bool has_times = agg->head.aggr->kind == AGGR_ALL && agg->batch->is_whole_run;
	const struct record_end *times = has_times ? agg->batch->times : NULL;

	for (size_t i = 0; i < agg->desc->nr_events; i++) {
		unsigned int tool = agg->desc->events[i].tool;
		struct cell *cell = &agg->cells[i];
		uint64_t ns = duration;

		if (!tool_is_time(tool))
			continue;
		*cell = (struct cell){ .nr = 1, .nr_cpus = 1, .sum.enabled.low = ns ?: 1 };
		if (times && (tool == TOOL_USER_TIME || tool == TOOL_SYSTEM_TIME)) {
			ns = tool == TOOL_USER_TIME ? times->user_ns : times->system_ns;
		} else if (tool != TOOL_DURATION_TIME) {
			cell->needs_judging = true;
			cell->has_hole = true;
			continue;
		}
		cell->sum.running = cell->sum.enabled;
		cell->sum.count.low = ns;
		cell->sum.scaled.low = ns;
		cell->tick_estimate = (double)ns;
	}
}

/* Makes the head of one aggr_id's rows, whose cells are filled. */
static void aggregator_make_head(struct aggregator *agg, struct delta *const *deltas, size_t nr)
{
	const struct description *desc = agg->desc;
	const struct delta *last = deltas[nr - 1];
	struct row *row = &agg->head;
	uint64_t span = 0;
	size_t gone = 0;

	row_begin(row, &agg->shared);
	row->aggr = &last->aggr;
	if (agg->has_core_sums && row->aggr->cpu >= 0 && !(last->flags & ROW_OVERFLOW))
		aggregator_add_siblings(agg, row->aggr);
	if (row->aggr->place) {
		aggregator_count_cpus(agg, deltas, nr);
		row->flags |= place_is_unknown(row->aggr->place) ? ROW_UNPLACED : 0;
	}
	if (row->flags & (ROW_PARTIAL | ROW_UNCOUNTED) && !(row->flags & ROW_UNSURE) &&
	    aggregator_has_all_cpus(agg, row->aggr))
		row->flags &= ~(ROW_PARTIAL | ROW_UNCOUNTED);
	for (size_t n = 0; n < nr; n++) {
		if (!(deltas[n]->flags & ROW_OF_EVENT))
			row->flags |= deltas[n]->flags & ~(ROW_THROTTLED | ROW_BASELINE);
		row->missed += deltas[n]->missed;
		row->lost += deltas[n]->lost;
		gone += !!(deltas[n]->flags & ROW_GONE);
		span = max_u64(span, deltas[n]->span);
	}
	if (row->flags & ROW_SHORT)
		row->flags |= ROW_PARTIAL;
	/* A sum of CPUs is gone only if all are. A thread or cgroup is gone if any delta says so. */
	if (last->cpus && gone < nr)
		row->flags &= ~ROW_GONE;
	for (size_t i = 0; row->flags & ROW_GONE && i < desc->nr_events; i++)
		agg->cells[i].gone = agg->cells[i].nr;
	row->ip = last->ip;
	if (row->flags & ROW_OVERFLOW)
		row->tick = last->seq;
	/* The tasks' final row can add up several samples, so it keeps the whole tick's span. */
	if (!desc->split && (last->cpus || !(row->flags & ROW_GONE)))
		row->span_ns = sub_or_zero(span, agg->batch->paused_ns);
	if (desc->split ? agg->batch->tick && !agg->batch->number : last->cpus)
		row->early_ns = sub_or_zero(agg->batch->time, last->time);
	if (agg->has_tools)
		aggregator_fill_tools(agg, aggregator_duration(agg, deltas, nr));
}

/* Passes the deltas of the next aggr_id, and returns their number. */
static size_t aggregator_pass_deltas(struct aggregator *agg)
{
	struct delta *const *deltas = agg->batch->deltas;
	size_t first = agg->next++;

	/* Never add up overflows: they hold totals, and two can have one time. */
	while (agg->next < agg->batch->nr &&
	       !aggr_id_compare(&deltas[first]->aggr, &deltas[agg->next]->aggr) &&
	       !(deltas[agg->next]->flags & ROW_OVERFLOW))
		agg->next++;
	return agg->next - first;
}

/**
 * aggregator_next() - go on to the tick's next aggr_id that gets rows
 *
 * Return: false if there is none.
 */
bool aggregator_next(struct aggregator *agg)
{
	while (agg->next < agg->batch->nr) {
		struct delta *const *deltas = agg->batch->deltas + agg->next;
		size_t nr = aggregator_pass_deltas(agg);

		if (!aggregator_fill_cells(agg, deltas, nr) && deltas[0]->aggr.kind >= AGGR_OTHER)
			continue;
		aggregator_make_head(agg, deltas, nr);
		if (agg->config.hides_zeroes && aggregator_has_only_zeroes(agg, &agg->head))
			continue;
		aggregator_name_row(agg, &agg->head);
		agg->missed = agg->lost = 0;
		return true;
	}
	return false;
}

/**
 * aggregator_seek() - go on to @aggr, which the tick may lack
 *
 * A thread or cgroup that it lacks was idle. Of anything else, nothing is known.
 */
void aggregator_seek(struct aggregator *agg, const struct aggr_id *aggr)
{
	const struct tick_batch *batch = agg->batch;
	int order = -1;

	for (; agg->next < batch->nr; agg->next++) {
		order = aggr_id_compare(&batch->deltas[agg->next]->aggr, aggr);
		if (order >= 0)
			break;
	}
	if (!order) {
		struct delta *const *deltas = batch->deltas + agg->next;
		size_t nr = aggregator_pass_deltas(agg);

		aggregator_fill_cells(agg, deltas, nr);
		aggregator_make_head(agg, deltas, nr);
	} else {
		row_begin(&agg->head, &agg->shared);
		agg->head.aggr = aggr;
		for (size_t i = 0; i < agg->desc->nr_events; i++)
			agg->cells[i] = (struct cell){ .nr = agg->desc->split &&
							     !agg->desc->events[i].absent };
		aggregator_fill_tools(agg, agg->head.span_ns);
	}
	aggregator_name_row(agg, &agg->head);
}

/**
 * aggregator_begin() - start on a tick, which has to last until the next call
 */
void aggregator_begin(struct aggregator *agg, const struct tick_batch *batch,
		      enum statistic statistic)
{
	const struct record_start *start = agg->config.start;
	struct row *row = &agg->shared;

	agg->batch = batch;
	row->time_ns = batch->time - start->time_ns + batch->zero_ns;
	row->span_ns = sub_or_zero(batch->time - batch->since, batch->paused_ns);
	row->tick = batch->number;
	row->flags = batch->flags;
	row->run = start->run;
	row->statistic = statistic;
	/* A total has again what its ticks had. */
	if (!batch->number && start->flags & START_DELTAS)
		agg->missed = agg->lost = 0;
	agg->lost += batch->lost;
	for (agg->next = 0; agg->next < batch->nr; agg->next++) {
		const struct delta *delta = batch->deltas[agg->next];

		if (delta->aggr.kind != AGGR_HIDDEN)
			break;
		agg->missed += delta->missed;
		agg->lost += delta->lost;
		row->flags |= delta->flags & (ROW_GAP | ROW_LATE | ROW_DETACHED);
	}
	row->missed = agg->missed;
	row->lost = agg->lost;
}

/**
 * aggregator_summarise() - what there is to say about the tick as a whole
 */
struct tick_summary aggregator_summarise(const struct aggregator *agg)
{
	const struct tick_batch *batch = agg->batch;
	struct tick_summary summary = {
		.tick = batch->tick ?: UINT64_MAX,
		.time_ns = batch->time - agg->config.start->time_ns,
		.zero_ns = batch->zero_ns,
		.span_ns = agg->shared.span_ns,
		.flags = agg->shared.flags,
		.lost = batch->lost + batch->lost_unwanted,
		.times = batch->times,
	};

	for (size_t n = 0; n < batch->nr; n++) {
		summary.flags |= batch->deltas[n]->flags & ROW_THROTTLED;
		summary.flags |= batch->deltas[n]->aggr.name ? ROW_ANYBODY : 0;
		summary.missed += batch->deltas[n]->missed;
		summary.lost += batch->deltas[n]->lost;
	}
	return summary;
}

/**
 * aggregator_new() - make an aggregator
 *
 * Return: the aggregator, or NULL with the failure recorded.
 */
struct aggregator *aggregator_new(struct context *ctx, const struct description *desc,
				  const struct aggregator_config *config)
{
	struct aggregator *agg =
		ctx_alloc(ctx, sizeof(*agg) + desc->nr_events * sizeof(*agg->cells));

	if (!agg)
		return NULL;
	*agg = (struct aggregator){ .ctx = ctx, .desc = desc, .config = *config };
	for (size_t i = 0; i < desc->nr_events; i++) {
		agg->has_tools |= tool_is_time(desc->events[i].tool);
		agg->has_core_sums |= desc->events[i].per_core;
	}
	return agg;
}

/**
 * aggregator_free() - free an aggregator, which may be NULL
 */
void aggregator_free(struct aggregator *agg)
{
	if (agg)
		free(agg->cpu_marks);
	ctx_release(agg);
}
