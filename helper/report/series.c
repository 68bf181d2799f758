// SPDX-License-Identifier: GPL-2.0-only
/* For outputs that remember rows: a sorted array, which new lines nearly always join at its end. */
#include "report/series.h"

static int compare(const struct row *row, const struct series *series)
{
	return line_compare(row->line, &series->line) ?: compare_u64(row->index, series->row.index);
}

static struct series *find(struct series_table *table, const struct row *row, size_t doubles)
{
	size_t low = 0, high = table->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;
		int order = compare(row, table->series[middle]);

		if (!order)
			return table->series[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*APPEND(table->series, table->nr) = NULL;
	memmove(&table->series[low + 1], &table->series[low],
		(table->nr - 1 - low) * sizeof(struct series *));
	table->series[low] = xalloc(sizeof(struct series) + doubles * sizeof(double));
	return table->series[low];
}

struct series *series_update(struct series_table *table, const struct row *row, size_t doubles)
{
	struct series *series = find(table, row, doubles);
	const char *name = row->comm ?: row->cgroup, *own = series->line.name;

	if (!streq(name, own)) {
		xfree((char *)own);
		own = name ? xstrdup(name) : NULL;
	}
	series->line = *row->line;
	series->line.name = own;
	series->row = *row;
	series->row.line = &series->line;
	series->row.comm = row->comm ? own : NULL;
	series->row.cgroup = row->cgroup ? own : NULL;
	return series;
}

void series_remove(struct series_table *table, size_t index)
{
	xfree((char *)table->series[index]->line.name);
	xfree(table->series[index]);
	table->nr--;
	memmove(&table->series[index], &table->series[index + 1],
		(table->nr - index) * sizeof(struct series *));
}
