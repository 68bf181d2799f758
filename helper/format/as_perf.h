/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_AS_PERF_H
#define FORMAT_AS_PERF_H

#include "format/format.h"

extern const struct format format_as_perf;

/* Whether it is one of the totals that follow the intervals. */
static inline bool row_is_summary(const struct row *row)
{
	return row->statistic && streq(row->statistic, "summary");
}

#endif
