/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_SUM_H
#define ROWS_SUM_H

#include "rows/tick_batch.h"

/* A running sum of ticks, source by source. The first four fields are the caller's to set. */
struct sum {
	struct context *ctx;
	const struct description *desc;
	bool is_interpolated; /* time off the PMU has been filled in, where that was possible */
	bool is_since_creation; /* it will have all that its sources have ever counted */

	struct delta **parts; /* sorted */
	size_t nr;
	uint64_t nr_ticks;
	uint64_t earliest; /* when the first of its sources' spans began */
	struct tick_batch batch; /* without the deltas */
};

void sum_add(struct sum *sum, const struct tick_batch *batch, bool with_baseline);
struct tick_batch sum_view(struct sum *sum);
void sum_forget_gone(struct sum *sum, uint64_t before, size_t most);
void sum_clear(struct sum *sum);
void sum_release(struct sum *sum);

#endif
