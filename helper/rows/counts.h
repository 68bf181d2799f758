/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_COUNTS_H
#define ROWS_COUNTS_H

#include "util/wide.h"

/* One member's values. */
struct counts {
	struct wide count;
	struct wide enabled;
	struct wide running;
	struct wide scaled;
	uint32_t state; /* enum perfgroup_state */
	uint32_t event; /* index in the description */
};

/* So many counts in so many nanoseconds on the PMU. */
struct rate {
	double count;
	double running;
};

static inline void counts_add(struct counts *sum, const struct counts *more)
{
	wide_add(&sum->count, more->count);
	wide_add(&sum->enabled, more->enabled);
	wide_add(&sum->running, more->running);
	wide_add(&sum->scaled, more->scaled);
}

static inline bool counts_ran_all_the_time(const struct counts *counts)
{
	return !wide_less(counts->running, counts->enabled);
}

static inline bool counts_are_idle(const struct counts *counts)
{
	return wide_is_zero(counts->count) && wide_is_zero(counts->enabled);
}

static inline double counts_off_ns(const struct counts *counts)
{
	return wide_to_double(wide_sub_or_zero(counts->enabled, counts->running));
}

static inline struct rate counts_rate(const struct counts *counts)
{
	return (struct rate){ wide_to_double(counts->count), wide_to_double(counts->running) };
}

#endif
