/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef REPORT_SERIES_H
#define REPORT_SERIES_H

#include "report/row.h"

/* One event of one aggr_id, over time. */
struct series {
	struct row row; /* the latest, with strings of its own */
	struct aggr_id aggr;
	uint64_t tick; /* for the owner: when it last had a row */
	double data[]; /* the owner's, zeroed at first */
};

/* In the order in which they print. */
struct series_table {
	struct series **series;
	size_t nr;
};

struct series *series_update(struct context *ctx, struct series_table *table, const struct row *row,
			     size_t doubles);
void series_remove(struct series_table *table, size_t index);

#endif
