// SPDX-License-Identifier: LGPL-2.1-or-later
/* The rows of metrics: their values, and what they inherit of their events' flags and margins. */
#include "report/metric_rows.h"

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
	size_t nudged; /* the event that reads too high */
	double nudge;
};

/* Metrics take this tick's own estimate: a ratio of values that catch up would be nonsense. */
static bool metric_value(void *data, size_t event, double *value)
{
	struct metric_reading *reading = data;
	const struct description_event *info = &reading->desc->events[event];
	const struct cell *cell = &reading->cells[event];

	if (!counts_are_whole(&cell->sum)) {
		reading->row->status = STATUS_SCALED;
		reading->row->together &= reading->metric->has_one_group;
	}
	reading->row->together &= !cell->apart;
	reading->row->flags |= cell_flags(cell);
	*value = (info->level ? wide_to_double(cell->sum.count) : cell->own) * info->scale;
	/* As in perf, a metric has the tool events in seconds. */
	if (info->tool)
		*value /= NS_PER_SEC;
	if (event == reading->nudged)
		*value += reading->nudge;
	return cell_has_value(cell) && !cell->has_hole;
}

static noinline bool metric_read(struct metric_reading *reading, double *value)
{
	return metric_evaluate(reading->metric, metric_value, reading,
			       (double)reading->row->span_ns / 1e9, value);
}

/*
 * Events that take turns on the PMU are not independent either: a burst that one of them misses
 * is seen by another. So unless they are together, their effects are added at their worst.
 */
static __cold double metric_margin(struct metric_reading reading)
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
		worst = __builtin_sqrt(GROUP_CORRELATION * sum * sum +
				       (1 - GROUP_CORRELATION) * squares);
	return isfinite(worst) ? worst : MARGIN_UNKNOWN;
}

/**
 * metric_rows_emit() - give @ops and @data a row for each metric
 * @cells: of one aggr_id in one tick, by event
 * @row: has what that aggr_id's rows share, and is changed
 */
void metric_rows_emit(const struct metrics *metrics, const struct description *desc,
		      const struct cell *cells, struct row *row, const struct row_ops *ops,
		      void *data)
{
	struct metric_reading reading = { .desc = desc, .cells = cells, .row = row };
	uint32_t flags = row->flags;

	for (size_t i = 0; i < metrics->nr; i++) {
		row->index = desc->nr_events + i;
		row->event = NULL;
		row->name = metrics->metric[i].name;
		row->unit = metrics->metric[i].unit;
		row->nr_cpus = 0;
		for (size_t n = 0; row->aggr->place && n < metrics->metric[i].nr_events; n++)
			row->nr_cpus =
				max_u64(row->nr_cpus, cells[metrics->metric[i].events[n]].nr_cpus);
		row->is_integer = false;
		row->status = STATUS_OK;
		row->together = true;
		row->flags = flags;
		reading.metric = &metrics->metric[i];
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
		ops->row(data, row);
		row->follows = true;
	}
}
