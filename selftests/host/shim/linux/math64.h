/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/types.h>

/* Traps on a quotient that overflows, as x86 does. */
static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 c)
{
	u128 quotient = (u128)a * b / c;

	if (quotient >> 64)
		__builtin_trap();
	return quotient;
}
