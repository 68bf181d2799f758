/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BATCH_H
#define PG_BATCH_H

#include "group.h"

/* One round of the worker's output. */
struct pg_batch {
	struct pg_group *group;
	u64 now;
	bool has_faults; /* the accounts have been told of the CPUs' */
	struct sk_buff *skb;
	unsigned int samples; /* in @skb */
	size_t bytes; /* in the round */
	const struct perfgroup_sample *previous; /* what a step could follow */
	struct nlattr *steps;
};

void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, bool stays);
void pg_batch_finish(struct pg_batch *batch, u64 passed);

#endif
