// SPDX-License-Identifier: LGPL-2.1-or-later
#include "util/wide.h"

/**
 * wide_huge_to_double() - the slow half of wide_to_double()
 */
double wide_huge_to_double(struct wide a)
{
	return (double)a.high * 0x1p64 + (double)a.low;
}

/**
 * wide_from_double() - the whole part of @number, which is not negative
 */
struct wide wide_from_double(double number)
{
	uint64_t high = saturate(number / 0x1p64);
	double low = number - (double)high * 0x1p64;

	return (struct wide){ low < 0x1p64 ? (uint64_t)low : UINT64_MAX, high };
}
