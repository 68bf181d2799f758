/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_BATCH_H
#define PG_STREAM_BATCH_H

#include "stream/subscribers.h"

/* The datagrams of one flush. */
struct pg_batch {
	struct pg_stream *stream;
	u64 now;
	struct pg_subscriber *only; /* the one that it is for, or NULL for all */
	bool catching_up; /* @only is slow, and gets what it has missed */
	struct pg_datagram datagram; /* the one being filled */
	size_t bytes; /* of those that have been sent */
};

void pg_batch_use_family(const struct genl_family *family);
void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, size_t steps_size);
void pg_batch_add_attribute(struct pg_batch *batch, int type, const void *data, int size);
void pg_batch_set_last_samples(struct pg_batch *batch, bool last_samples);
void pg_batch_finish(struct pg_batch *batch, u64 passed);

#endif
