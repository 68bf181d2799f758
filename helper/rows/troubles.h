/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TROUBLES_H
#define ROWS_TROUBLES_H

#include "rows/row.h"

/* What was wrong with the rows, to be said once at the end. */
struct troubles {
	struct context *ctx;
	const struct description *desc;
	uint32_t flags;
	bool apart;
	bool has_ticks;
	bool has_unmarked; /* some value was printed without a place for its remarks */
	bool has_unmarked_estimate;
	struct {
		uint64_t enabled_ns; /* over all rows */
		bool ran;
		bool absent;
		enum status worst;
	} events[];
};

struct troubles *troubles_new(struct context *ctx, const struct description *desc);
void troubles_add(struct troubles *troubles, const struct row_set *set);
void troubles_add_tick(struct troubles *troubles, const struct tick_summary *summary);
void troubles_add_unmarked_metric(struct troubles *troubles, bool is_estimate);

#endif
