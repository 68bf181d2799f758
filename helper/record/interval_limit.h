/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_INTERVAL_LIMIT_H
#define RECORD_INTERVAL_LIMIT_H

#include "util/base.h"

/* Ends a stream after so many intervals, whether it becomes rows or a raw file. */
struct interval_limit {
	uint64_t left;
};

/* The smaller of two limits, where 0 is none: a reader's own, and the one of a recording. */
static inline struct interval_limit interval_limit_of(uint64_t a, uint64_t b)
{
	return (struct interval_limit){ min_u64(a ?: UINT64_MAX, b ?: UINT64_MAX) };
}

/* Counts up to @nr intervals, and returns how many of them are within the limit. */
static inline uint64_t interval_limit_take(struct interval_limit *limit, uint64_t nr)
{
	nr = min_u64(nr, limit->left);
	limit->left -= nr;
	return nr;
}

static inline bool interval_limit_is_reached(const struct interval_limit *limit)
{
	return !limit->left;
}

#endif
