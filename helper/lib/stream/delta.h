/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DELTA_H
#define DELTA_H

#include "report/row.h"

/* One member's share of a delta. */
struct part {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
	uint64_t scaled;
	uint32_t state;
	uint32_t event;
};

/* What one source has counted since its last sample, waiting for its turn to print. */
struct delta {
	uint64_t tick; /* for overflows, the time */
	struct line line;
	const void *source; /* only to be compared */
	uint64_t time;
	uint64_t span;
	uint64_t missed;
	uint64_t lost;
	uint64_t ip;
	uint64_t seq;
	uint32_t flags; /* enum row_flag */
	bool from_cpu;
	bool real_group;
	size_t nr;
	struct part parts[]; /* and then the line's name */
};

#endif
