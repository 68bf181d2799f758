// SPDX-License-Identifier: GPL-2.0-only
/* The summary of repeated runs. */
#include "report/repeat.h"

enum {
	MEAN,
	DEVIATION,
	MIN,
	MAX,
	SQUARES,
	COUNTED,
	UNCOUNTED,
	SCALED,
	ENABLED,
	RUNNING,
	APART,
	NR_SUMS
};

/**
 * repeat_add() - add one run's row to the statistics of its series
 */
void repeat_add(struct context *ctx, struct series_table *runs, const struct row *row)
{
	struct series *series = series_update(ctx, runs, row, NR_SUMS);
	double *sums, step;

	if (!series)
		return;
	sums = series->data;
	/* Welford's method, which does not lose the deviation of large, close counts. */
	step = row->value - sums[MEAN];
	sums[ENABLED] += (double)row->enabled_ns;
	sums[RUNNING] += (double)row->running_ns;
	sums[SCALED] += row->status == STATUS_SCALED;
	sums[APART] += !row->together;
	if (!row->has_value) {
		sums[UNCOUNTED]++;
		return;
	}
	if (!sums[COUNTED]++ || row->value < sums[MIN])
		sums[MIN] = row->value;
	if (sums[COUNTED] == 1 || row->value > sums[MAX])
		sums[MAX] = row->value;
	sums[MEAN] += step / sums[COUNTED];
	sums[SQUARES] += step * (row->value - sums[MEAN]);
}

/**
 * repeat_summarise() - pass on rows with each series' mean, deviation, minimum and maximum
 */
void repeat_summarise(const struct series_table *table, const struct row_ops *ops, void *data)
{
	static const char *const names[] = { "mean", "stddev", "min", "max" };

	for (size_t i = 0; i < table->nr; i++) {
		double *sums = table->series[i]->data;
		struct row row = table->series[i]->row;
		double runs = sums[COUNTED] + sums[UNCOUNTED];

		sums[DEVIATION] =
			sums[COUNTED] > 1 ? __builtin_sqrt(sums[SQUARES] / (sums[COUNTED] - 1)) : 0;
		row.run = 0;
		row.is_integer = false;
		row.enabled_ns = saturate(sums[ENABLED] / runs);
		row.running_ns = saturate(sums[RUNNING] / runs);
		row.together = !sums[APART];
		row.flags |= sums[UNCOUNTED] && sums[COUNTED] ? ROW_PARTIAL : 0;
		for (size_t statistic = 0; statistic < ARRAY_SIZE(names); statistic++) {
			row.statistic = names[statistic];
			row.value = sums[statistic];
			row.has_value = sums[COUNTED] > (statistic == DEVIATION);
			row.status = !row.has_value ? STATUS_NOT_COUNTED :
				     sums[SCALED]   ? STATUS_SCALED :
						      STATUS_OK;
			ops->row(data, &row);
		}
	}
}
