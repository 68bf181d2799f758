/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_RANKING_H
#define ROWS_RANKING_H

#include "rows/aggregator.h"

struct rank {
	double value;
	size_t at; /* where the aggregator was before it */
};

/* A tick's aggr_ids, by the value of one row. All zeroes is none. */
struct ranking {
	struct rank *ranks;
	size_t nr;
};

void ranking_add(struct ranking *ranking, const struct aggregator *agg, const struct row_set *set,
		 size_t index, size_t at);
void ranking_sort(struct ranking *ranking);

#endif
