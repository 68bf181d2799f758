// SPDX-License-Identifier: LGPL-2.1-or-later
/* The rows of metrics: their values, and what they inherit of their events' flags and margins. */
#include "rows/metric_rows.h"

/*
 * The members of a real group miss the same time, so their errors go mostly the same way, and
 * cancel in a ratio. Samples do not say how closely: this is the correlation that is assumed.
 */
#define GROUP_CORRELATION 0.9

/* The share of its margin by which an event is moved, to see how a metric follows it. */
#define NUDGE 0.001

struct metric_reading {
	const struct description *desc;
	const struct cell *cells; /* by event */
	struct row *row;
	const struct metric *metric;
	double facts[NR_ROW_FACTS];
	size_t nudged; /* the event that reads too high */
	double nudge;
};

/* Metrics take this tick's own estimate: a ratio of values that catch up would be nonsense. */
static bool metric_value(void *data, size_t event, double *value)
{
	struct metric_reading *reading = data;
	const struct description_event *info = &reading->desc->events[event];
	const struct cell *cell = &reading->cells[event];

	if (!counts_ran_all_the_time(&cell->sum)) {
		reading->row->status = STATUS_SCALED;
		reading->row->together &= reading->metric->has_one_group;
	}
	reading->row->together &= !cell->apart;
	reading->row->flags |= cell_flags(cell);
	*value =
		(info->level ? wide_to_double(cell->sum.count) : cell->tick_estimate) * info->scale;
	if (reading->metric->is_per_time)
		*value += cell->stood_still * info->scale;
	/* As in perf, a metric has the tool events in seconds. */
	if (tool_is_time(info->tool))
		*value /= NS_PER_SEC;
	if (event == reading->nudged)
		*value += reading->nudge;
	return cell_has_value(cell) && !cell->has_hole;
}

static bool metric_read(struct metric_reading *reading, double *value)
{
	return metric_evaluate(reading->metric, metric_value, reading, reading->facts, value);
}

/*
 * Events that take turns on the PMU are not independent either: a burst that one of them misses
 * is seen by another. So unless they are together, their effects are added at their worst.
 */
static double metric_margin(struct metric_reading reading)
{
	double sum = 0, squares = 0, worst = 0;

	for (size_t i = 0; i < reading.metric->nr_events; i++) {
		size_t event = reading.metric->events[i];
		double effect;

		reading.nudged = event;
		reading.nudge =
			NUDGE * cell_margin(&reading.cells[event], &reading.desc->events[event]);
		if (!metric_read(&reading, &effect))
			return MARGIN_UNKNOWN;
		effect = (effect - reading.row->value) / NUDGE;
		sum += effect;
		squares += effect * effect;
		worst += fabs(effect);
	}
	if (reading.row->together)
		worst = sqrt(GROUP_CORRELATION * sum * sum + (1 - GROUP_CORRELATION) * squares);
	return isfinite(worst) ? worst : MARGIN_UNKNOWN;
}

/**
 * metric_rows_add() - append a row for each metric to @set, for the present aggr_id of @agg
 */
void metric_rows_add(const struct metrics *metrics, const struct aggregator *agg,
		     struct row_set *set)
{
	const struct description *desc = agg->desc;
	const struct cell *cells = agg->cells;
	struct metric_reading reading = { .desc = desc, .cells = cells };
	int reach = -1; /* that the facts have been filled in for */

	reading.facts[FACT_SECONDS] = (double)agg->head.span_ns / 1e9;
	for (size_t i = 0; i < metrics->nr; i++) {
		struct row *row = reading.row = &set->rows[set->nr++];

		*row = agg->head;
		row->index = desc->nr_events + i;
		row->name = metrics->metric[i].name;
		row->unit = metrics->metric[i].unit;
		for (size_t n = 0; row->aggr->place && n < metrics->metric[i].nr_events; n++)
			row->nr_cpus =
				max_u64(row->nr_cpus, cells[metrics->metric[i].events[n]].nr_cpus);
		row->status = STATUS_OK;
		row->together = true;
		reading.metric = &metrics->metric[i];
		row->flags |= reading.metric->lacks_latency ? ROW_PARTIAL : 0;
		if (reading.metric->needs_machine && (int)reading.metric->reach != reach) {
			reach = (int)reading.metric->reach;
			row_facts_fill(reading.facts, &metrics->machine,
				       (struct row_cpus){ row->aggr->cpu, row->aggr->place },
				       reach);
		}
		row->has_value = metric_read(&reading, &row->value);
		if (!row->has_value || row->flags & ROW_PARTIAL)
			row->margin = MARGIN_UNKNOWN;
		else
			row->margin = row->status == STATUS_SCALED ? metric_margin(reading) : 0;
		if (!row->has_value) {
			row->status = STATUS_NOT_COUNTED;
			row->flags &= ~ROW_INTERPOLATED;
		}
		if (row->flags & ROW_GONE)
			row->status = STATUS_GONE;
	}
}
