/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_SERIES_H
#define ROWS_SERIES_H

#include "rows/row.h"

/* One event of one aggr_id, over time. */
struct series {
	struct row row; /* the latest, with strings of its own */
	struct aggr_id aggr;
	struct description_event event; /* a run may replace the description */
	uint64_t tick; /* the owner's: when it had its first or its latest row */
	double data[]; /* the owner's, zeroed at first */
};

/* All zeroes is an empty table. After series_prune() it is in the order in which it prints. */
struct series_table {
	struct series **series;
	size_t nr;
	size_t nr_settled; /* the rest have come since series_prune(), and are sorted apart */
	bool by_path; /* a cgroup that is made again goes on with its series */
};

typedef bool series_filter(void *data, struct series *series);

struct series *series_update(struct context *ctx, struct series_table *table, const struct row *row,
			     size_t doubles);
struct series *series_lookup(const struct series_table *table, const struct row *row);
void series_prune(struct series_table *table, series_filter *is_over, void *data);

#endif
