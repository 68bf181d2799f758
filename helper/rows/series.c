// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * For outputs that remember rows. A tick's rows come in order, so its new series are appended,
 * and sorted in with the others once, at its end.
 */
#include "rows/series.h"

static int compare_rows(const struct row *a, const struct row *b, bool by_path)
{
	int order;

	if (by_path && a->aggr->kind == AGGR_CGROUP && b->aggr->kind == AGGR_CGROUP && a->cgroup &&
	    b->cgroup)
		order = strcmp(a->cgroup, b->cgroup)			?:
				compare_u64(a->aggr->cpu, b->aggr->cpu) ?:
				compare_u64(a->aggr->place, b->aggr->place);
	else
		order = aggr_id_compare(a->aggr, b->aggr);
	return order ?: compare_u64(a->index, b->index);
}

static int compare_series(const void *left, const void *right)
{
	const struct series *a = *(struct series *const *)left, *b = *(struct series *const *)right;

	return compare_rows(&a->row, &b->row, false);
}

/* Looks from *@place up to @high. If it finds nothing, *@place is where the series would go. */
static struct series *series_search(const struct series_table *table, const struct row *row,
				    size_t *place, size_t high)
{
	while (*place < high) {
		size_t middle = (*place + high) / 2;
		int order = compare_rows(row, &table->series[middle]->row, table->by_path);

		if (!order)
			return table->series[middle];
		if (order < 0)
			high = middle;
		else
			*place = middle + 1;
	}
	return NULL;
}

/**
 * series_lookup() - the series of @row among those that series_prune() has sorted, or NULL
 */
struct series *series_lookup(const struct series_table *table, const struct row *row)
{
	size_t place = 0;

	return series_search(table, row, &place, table->nr_settled);
}

static struct series *series_find(struct context *ctx, struct series_table *table,
				  const struct row *row, size_t doubles)
{
	size_t place = table->nr_settled;
	struct series *series = series_lookup(table, row);

	series = series ?: series_search(table, row, &place, table->nr);
	if (series)
		return series;
	series = ctx_alloc(ctx, sizeof(*series) + doubles * sizeof(double));
	if (!series || !ctx_grow(ctx, &table->series, table->nr, sizeof(struct series *)))
		return NULL;
	memmove(&table->series[place + 1], &table->series[place],
		(table->nr++ - place) * sizeof(struct series *));
	table->series[place] = series;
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

	if (!series)
		return NULL;
	aggr_id_keep(ctx, &series->aggr, row->aggr, row->comm ?: row->cgroup);
	series->row = *row;
	series->row.aggr = &series->aggr;
	if (row->event) {
		series->event = *row->event;
		series->row.event = &series->event;
	}
	series->row.comm = row->comm ? series->aggr.name : NULL;
	series->row.cgroup = row->cgroup ? series->aggr.name : NULL;
	return series;
}

/**
 * series_prune() - sort the table, and forget some series
 * @is_over: says which; it is called with @data for each, from the last to the first. Or NULL.
 *
 * A table that is by path can only be read after this.
 */
void series_prune(struct series_table *table, series_filter *is_over, void *data)
{
	size_t first = table->nr;

	if (table->nr > table->nr_settled)
		qsort(table->series, table->nr, sizeof(struct series *), compare_series);
	for (size_t i = table->nr; i--;) {
		struct series *series = table->series[i];

		if (is_over && is_over(data, series)) {
			ctx_release(series->aggr.name);
			ctx_release(series);
		} else {
			table->series[--first] = series;
		}
	}
	table->nr -= first;
	table->nr_settled = table->nr;
	if (first)
		memmove(table->series, table->series + first, table->nr * sizeof(struct series *));
}
