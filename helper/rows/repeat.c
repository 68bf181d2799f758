// SPDX-License-Identifier: LGPL-2.1-or-later
/* The summary of repeated runs. */
#include "rows/repeat.h"

/* The first four are in the order of enum statistic. */
enum {
	MEAN,
	DEVIATION,
	MIN,
	MAX,
	SQUARES,
	COUNTED,
	RUNS, /* that have had a row */
	SCALED,
	ENABLED,
	RUNNING,
	SPAN,
	APART,
	PARTIAL,
	MARGIN_SQUARES,
	LATEST, /* the value of the latest run, which is not yet in the statistics */
	HAS_LATEST,
	NR_SUMS
};

/* Welford's method, which does not lose the deviation of large, close counts. */
static void repeat_end_run(double *sums)
{
	double value = sums[LATEST], step = value - sums[MEAN];

	if (!sums[HAS_LATEST])
		return;
	if (!sums[COUNTED]++ || value < sums[MIN])
		sums[MIN] = value;
	if (sums[COUNTED] == 1 || value > sums[MAX])
		sums[MAX] = value;
	sums[MEAN] += step / sums[COUNTED];
	sums[SQUARES] += step * (value - sums[MEAN]);
	sums[LATEST] = 0;
	sums[HAS_LATEST] = false;
}

/**
 * repeat_add() - add one run's row to the statistics of its series
 */
void repeat_add(struct context *ctx, struct series_table *runs, const struct row *row)
{
	struct series *series;
	double *sums;

	runs->by_path = true;
	series = series_update(ctx, runs, row, NR_SUMS);
	if (!series)
		return;
	sums = series->data;
	if (series->tick != row->run) {
		repeat_end_run(sums);
		series->tick = row->run;
		sums[RUNS]++;
		sums[SPAN] += (double)row->span_ns;
	}
	sums[ENABLED] += wide_to_double(row->sum.enabled);
	sums[RUNNING] += wide_to_double(row->sum.running);
	sums[SCALED] += row->status == STATUS_SCALED;
	sums[APART] += !row->together;
	sums[PARTIAL] += !!(row->flags & ROW_PARTIAL);
	if (!row->has_value)
		return;
	sums[MARGIN_SQUARES] += row->margin * row->margin;
	/* A cgroup that is made again within a run has several rows in it. */
	sums[LATEST] = row->value + (row->event && !row->event->level ? sums[LATEST] : 0);
	sums[HAS_LATEST] = true;
}

/* This is about scaling alone. How much the runs differ is what the deviation says. */
static double repeat_margin(const double *sums, const struct row *row, size_t statistic)
{
	if (!row->has_value || row->flags & ROW_PARTIAL ||
	    (statistic != MEAN && sums[MARGIN_SQUARES]))
		return MARGIN_UNKNOWN;
	return sqrt(sums[MARGIN_SQUARES]) / sums[COUNTED];
}

static void repeat_add_statistics(struct context *ctx, struct series *series, uint64_t runs,
				  struct row_set *set)
{
	double *sums = series->data;
	struct row row = series->row;

	repeat_end_run(sums);
	sums[DEVIATION] = sums[COUNTED] > 1 ? sqrt(sums[SQUARES] / (sums[COUNTED] - 1)) : 0;
	row.run = 0;
	row.span_ns = saturate(sums[SPAN] / sums[RUNS]);
	row.is_integer = false;
	row.sum.enabled = wide_from_double(sums[ENABLED] / sums[RUNS]);
	row.sum.running = wide_from_double(sums[RUNNING] / sums[RUNS]);
	row.together = !sums[APART];
	if (sums[PARTIAL] || (sums[COUNTED] && sums[COUNTED] < (double)runs))
		row.flags |= ROW_PARTIAL;
	for (size_t statistic = MEAN; statistic <= MAX; statistic++) {
		row.statistic = STATISTIC_MEAN + statistic;
		row.value = sums[statistic];
		row.has_value = sums[COUNTED] > (statistic == DEVIATION);
		row.status = row.flags & ROW_ABSENT ? STATUS_NOT_SUPPORTED :
			     !row.has_value	    ? STATUS_NOT_COUNTED :
			     sums[SCALED]	    ? STATUS_SCALED :
						      STATUS_OK;
		row.margin = repeat_margin(sums, &row, statistic);
		PUSH(ctx, set->rows, set->nr, row);
	}
}

/**
 * repeat_summarise() - pass on rows with each series' mean, deviation, minimum and maximum
 */
void repeat_summarise(struct context *ctx, struct series_table *table, const struct row_ops *ops,
		      void *data)
{
	struct row_set set = {};
	uint64_t runs = 0;

	series_prune(table, NULL, NULL);
	table->by_path = false;
	for (size_t i = 0; i < table->nr; i++)
		runs = max_u64(runs, table->series[i]->tick);
	for (size_t i = 0; i < table->nr && !ctx_error(ctx); i++) {
		repeat_add_statistics(ctx, table->series[i], runs, &set);
		if (i + 1 < table->nr &&
		    !aggr_id_compare(&table->series[i]->aggr, &table->series[i + 1]->aggr))
			continue;
		if (set.nr)
			ops->rows(data, &set);
		set.nr = 0;
	}
}

/**
 * repeat_spread() - the standard error of a "mean" row's value in percent of it, as perf gives it
 *
 * Return: 0 for any other row, and if there was only one value.
 */
double repeat_spread(const struct series_table *table, const struct row *row)
{
	const struct series *series = row->statistic == STATISTIC_MEAN ? series_lookup(table, row) :
									 NULL;

	if (!series || !series->data[MEAN])
		return 0;
	return 100 * series->data[DEVIATION] / sqrt(series->data[COUNTED]) /
	       fabs(series->data[MEAN]);
}
