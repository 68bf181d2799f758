/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_ESTIMATOR_H
#define ROWS_ESTIMATOR_H

#include "record/description.h"
#include "rows/delta.h"

/* A rate says nothing about time that is further away than this. */
#define ESTIMATE_REACH_NS (250 * NS_PER_MS)

/* What one multiplexed source has shown so far: its recent rates, and how much they vary. */
struct estimator;

struct estimator *estimator_new(struct context *ctx, size_t nr_members);
void estimator_take_spreads(struct estimator *estimator, const struct perfgroup_sample *sample,
			    bool by_time);
void estimator_update(struct estimator *estimator, const struct counts *totals, uint64_t interval,
		      bool has_tick, struct delta *delta);

/*
 * The running time that a row's rate is taken over. A few microseconds must not be stretched
 * over a whole row, and a long window would smear a change of load over many rows.
 */
static inline double estimate_window(uint64_t interval)
{
	return (double)min_u64(max_u64(interval, 4 * NS_PER_MS), 16 * NS_PER_MS);
}

/* How much running time a row borrows from each side, to fill its window. */
static inline double estimate_shortfall(const struct counts *counts, uint64_t interval)
{
	return (estimate_window(interval) - wide_to_double(counts->running)) / 2;
}

/* Adds @more to @rate, but with the weight of @most_ns at most. Returns the weight. */
static inline double rate_add(struct rate *rate, struct rate more, double most_ns)
{
	double weight = more.running < most_ns ? more.running : most_ns;

	if (weight <= 0)
		return 0;
	rate->count += more.count * (weight / more.running);
	rate->running += weight;
	return weight;
}

#endif
