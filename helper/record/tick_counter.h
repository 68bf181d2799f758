/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_TICK_COUNTER_H
#define RECORD_TICK_COUNTER_H

#include "record/decoder.h"
#include "record/description.h"

/* Which ticks some datagrams have samples for. Each will be an interval of whoever replays them. */
struct tick_counter {
	struct context *ctx;
	const struct description *desc;
	struct decoder decoder;
	uint64_t *passed; /* by group: the tick up to which it has sent everything */
	struct tick_run *runs; /* sorted, with gaps between them */
	size_t nr_runs;
	uint64_t taken; /* ticks up to this one are forgotten */
};

int tick_counter_init(struct context *ctx, struct tick_counter *counter,
		      const struct description *desc);
uint64_t tick_counter_add(struct tick_counter *counter, const void *datagram, size_t size);
uint64_t tick_counter_passed(const struct tick_counter *counter);
uint64_t tick_counter_count(const struct tick_counter *counter, uint64_t after, uint64_t last);
uint64_t tick_counter_take(struct tick_counter *counter, uint64_t last);
void tick_counter_release(struct tick_counter *counter);

#endif
