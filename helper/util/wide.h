/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_WIDE_H
#define UTIL_WIDE_H

#include "util/base.h"

/* A count of 128 bits, which 32-bit compilers lack. RAPL at 500 W fills 64 bits in 99 days. */
struct wide {
	uint64_t low;
	uint64_t high;
};

__attribute__((__const__)) double wide_huge_to_double(struct wide a);
struct wide wide_from_double(double number);

static inline bool wide_is_zero(struct wide a)
{
	return !(a.low | a.high);
}

static inline bool wide_equal(struct wide a, struct wide b)
{
	return a.low == b.low && a.high == b.high;
}

static inline bool wide_less(struct wide a, struct wide b)
{
	return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static inline void wide_add(struct wide *sum, struct wide more)
{
	sum->high += more.high + __builtin_add_overflow(sum->low, more.low, &sum->low);
}

static inline struct wide wide_sub_or_zero(struct wide a, struct wide b)
{
	if (wide_less(a, b))
		return (struct wide){};
	return (struct wide){ a.low - b.low, a.high - b.high - (a.low < b.low) };
}

static inline double wide_to_double(struct wide a)
{
	return a.high || a.low > INT64_MAX ? wide_huge_to_double(a) : (double)(int64_t)a.low;
}

#endif
