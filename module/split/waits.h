/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_WAITS_H
#define PG_SPLIT_WAITS_H

#include "split/split.h"

/* What counts a group's members of enum perfgroup_wait_event. */
struct pg_waits;

/* Under the group's lock. */
int pg_waits_create(struct pg_waits **result, struct pg_sources *sources, struct pg_split *split,
		    struct pg_refusal *refusal);
u64 pg_waits_scan(struct pg_waits *waits);

void pg_waits_destroy(struct pg_waits *waits);

#endif
