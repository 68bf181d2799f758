/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_DEBT_H
#define PG_BASE_DEBT_H

#include <linux/minmax.h>
#include <linux/types.h>

/*
 * Work is rationed by the time until which it has to rest. Returns that time after more work, which
 * @began then and costs @cost_ns. Up to @credit_ns of the time without work before it count for it.
 */
static inline u64 pg_debt_add(u64 paid_until, u64 credit_ns, u64 began, u64 cost_ns)
{
	return max(paid_until + credit_ns, began) - credit_ns + cost_ns;
}

#endif
