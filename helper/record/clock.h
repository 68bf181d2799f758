/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_CLOCK_H
#define RECORD_CLOCK_H

#include "util/context.h"
#include "record/record.h"

/* What rows give their times on. */
enum clock_choice {
	ON_START, /* since the start record's time */
	ON_REALTIME,
	ON_MONOTONIC,
	ON_BOOTTIME,
	NR_CLOCK_CHOICES
};

/* Time 0 on each clock, from ON_REALTIME on. As RECORD_CLOCKS, it says that they have moved. */
struct record_clocks {
	uint64_t ns[NR_CLOCK_CHOICES - ON_REALTIME];
};

/* RECORD_START as it is written. Older files have only the first member. */
struct stamped_start {
	struct record_start start;
	uint64_t monotonic_ns; /* time 0 in the writer's time namespace */
	uint64_t boottime_ns;
	uint64_t boottime_shift; /* what that namespace adds to the host's CLOCK_BOOTTIME */
};

uint64_t clock_host_ns(struct context *ctx);
struct record_clocks clock_read_all(struct context *ctx, uint64_t host_ns);
struct stamped_start clock_stamp(struct context *ctx, const struct record_start *start);
const char *clock_name(enum clock_choice clock);

#endif
