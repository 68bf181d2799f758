/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_FLUSH_H
#define PG_STREAM_FLUSH_H

#include "base/stopwatch.h"
#include "stream/batch.h"

/* What one flush sends. Under the group's lock. */
struct pg_flush {
	struct pg_batch whole, compact;
	struct pg_stopwatch stopwatch; /* from its start */
	u32 stride; /* the whole feed is wanted at multiples of this many ticks; 0 if never */
	u64 passed; /* from pg_stream_passed_tick(). Later ticks may get more. */
};

void pg_flush_begin(struct pg_flush *flush, struct pg_stream *stream);
void pg_flush_drain(struct pg_flush *flush);
void pg_flush_set_last_samples(struct pg_flush *flush, bool last_samples);
void pg_flush_finish(struct pg_flush *flush);

#endif
