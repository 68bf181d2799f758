/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TIME_RANGE_H
#define ROWS_TIME_RANGE_H

#include "util/context.h"

/* What --time says. */
struct time_range {
	struct time_bound {
		uint64_t ns; /* on the rows' clock; the second is left out, or 0 for no end */
		bool is_before_end; /* @ns is how long before the last row */
	} from, until;
	bool has_date; /* so the rows' clock has to be the real time */
};

int time_range_parse(struct context *ctx, struct time_range *range, const char *text);

static inline bool time_range_needs_end(const struct time_range *range)
{
	return range->from.is_before_end || range->until.is_before_end;
}

#endif
