// SPDX-License-Identifier: LGPL-2.1-or-later
#include "rows/ranking.h"

/**
 * ranking_add() - add the aggregator's present aggr_id, if it has rows in @set
 * @index: of the event, which need not be shown, or of the metric
 */
void ranking_add(struct ranking *ranking, const struct aggregator *agg, const struct row_set *set,
		 size_t index, size_t at)
{
	struct rank rank = { -INFINITY, at };

	if (index < agg->desc->nr_events && cell_has_value(&agg->cells[index]))
		rank.value = wide_to_double(agg->cells[index].sum.scaled) *
			     agg->desc->events[index].scale;
	for (const struct row *row = set->rows; row < set->rows + set->nr; row++) {
		if (row->index == index && row->has_value)
			rank.value = row->value;
	}
	if (set->nr)
		PUSH(agg->ctx, ranking->ranks, ranking->nr, rank);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	return (a->value < b->value) - (a->value > b->value) ?: compare_u64(a->at, b->at);
}

/**
 * ranking_sort() - put the largest first, and those without a value last
 */
void ranking_sort(struct ranking *ranking)
{
	if (ranking->nr)
		qsort(ranking->ranks, ranking->nr, sizeof(*ranking->ranks), compare_ranks);
}
