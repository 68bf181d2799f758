/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_STREAM_TICK_COUNTER_H
#define LIB_STREAM_TICK_COUNTER_H

#include "lib/description.h"
#include "lib/stream/decoder.h"
#include "lib/stream/interval_limit.h"

/* The stage after a decoder when samples are only recorded: it finds where the limit falls. */
struct tick_counter {
	const struct description *desc;
	struct interval_limit limit;
	uint64_t *passed; /* by group: the tick up to which it has sent everything */
	uint64_t counted; /* the last tick that counts towards the limit */
	uint64_t tick; /* of the latest sample */
};

extern const struct sample_ops tick_counter_ops;

int tick_counter_init(struct context *ctx, struct tick_counter *counter,
		      const struct description *desc, const struct record_start *start);
bool tick_counter_is_done(const struct tick_counter *counter);
void tick_counter_release(struct tick_counter *counter);

#endif
