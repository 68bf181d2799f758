/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_BATCH_H
#define PG_STREAM_BATCH_H

#include "stream/subscribers.h"

/* One feed's datagrams of one flush. */
struct pg_batch {
	struct pg_stream *stream;
	u64 now;
	enum pg_feed feed;
	bool is_shared; /* the history, or a subscriber that is not slow, takes the feed */
	struct pg_subscriber *only; /* the one that it is for, or NULL for all */
	bool catching_up; /* @only is slow, and gets what it has missed */
	struct pg_datagram datagram; /* the one being filled */
	size_t bytes; /* of those that have been sent */
};

void pg_batch_use_family(const struct genl_family *family);
struct sk_buff *pg_batch_make_room(struct pg_batch *batch, size_t bytes);
void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, size_t steps_size);
void pg_batch_add_attribute(struct pg_batch *batch, int type, const void *data, int size);
void pg_batch_set_last_samples(struct pg_batch *batch, bool last_samples);
void pg_batch_finish(struct pg_batch *batch, u64 passed);

/* Accounts for what has been added, or would have been: so many samples, up to @last_tick. */
static inline void pg_batch_count(struct pg_batch *batch, unsigned int samples, u64 last_tick)
{
	batch->datagram.samples += samples;
	batch->datagram.last_tick = max(batch->datagram.last_tick, last_tick);
}

#endif
