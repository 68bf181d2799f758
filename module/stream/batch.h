/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_BATCH_H
#define PG_STREAM_BATCH_H

#include "stream/stream.h"

/* The datagrams of one flush. */
struct pg_batch {
	struct pg_stream *stream;
	u64 now;
	struct sk_buff *skb; /* the one being filled */
	unsigned int samples; /* in @skb */
	size_t bytes; /* of those that have been sent */
	const struct perfgroup_sample *previous; /* what a step could follow */
	struct nlattr *steps;
};

void pg_batch_use_family(const struct genl_family *family);
void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, bool stays);
void pg_batch_finish(struct pg_batch *batch, u64 passed);

#endif
