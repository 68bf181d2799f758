// SPDX-License-Identifier: GPL-2.0-only
/* For outputs that remember rows: a sorted array, which a new series nearly always ends. */
#include "report/series.h"

static int series_compare(const struct row *row, const struct series *series)
{
	return aggr_id_compare(row->aggr, &series->aggr) ?:
							   compare_u64(row->index, series->row.index);
}

static struct series *series_find(struct context *ctx, struct series_table *table,
				  const struct row *row, size_t doubles)
{
	size_t low = 0, high = table->nr;
	struct series *series;

	while (low < high) {
		size_t middle = (low + high) / 2;
		int order = series_compare(row, table->series[middle]);

		if (!order)
			return table->series[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	series = ctx_alloc(ctx, sizeof(*series) + doubles * sizeof(double));
	if (!series || !ctx_grow(ctx, &table->series, table->nr, sizeof(struct series *)))
		return NULL;
	memmove(&table->series[low + 1], &table->series[low],
		(table->nr++ - low) * sizeof(struct series *));
	table->series[low] = series;
	return series;
}

/**
 * series_update() - make @row the latest of its series, which is added if it is new
 * @doubles: the length of a new series' data
 *
 * Return: the series, or NULL with the failure recorded.
 */
struct series *series_update(struct context *ctx, struct series_table *table, const struct row *row,
			     size_t doubles)
{
	struct series *series = series_find(ctx, table, row, doubles);
	const char *name = row->comm ?: row->cgroup, *own;

	if (!series)
		return NULL;
	own = series->aggr.name;
	if (!streq(name, own)) {
		char *copy = name ? ctx_alloc(ctx, strlen(name) + 1) : NULL;

		ctx_release(own);
		own = copy ? memcpy(copy, name, strlen(name) + 1) : NULL;
	}
	series->aggr = *row->aggr;
	series->aggr.name = own;
	series->row = *row;
	series->row.aggr = &series->aggr;
	series->row.comm = row->comm ? own : NULL;
	series->row.cgroup = row->cgroup ? own : NULL;
	return series;
}

/**
 * series_remove() - forget a series; later ones move up
 */
void series_remove(struct series_table *table, size_t index)
{
	ctx_release(table->series[index]->aggr.name);
	ctx_release(table->series[index]);
	table->nr--;
	memmove(&table->series[index], &table->series[index + 1],
		(table->nr - index) * sizeof(struct series *));
}
