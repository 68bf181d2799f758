/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_REGION_H
#define API_REGION_H

#include "api/self.h"

#define REGION_BUCKETS 256

/* Of a cost or an extreme: no call has been counted all the way through. */
#define REGION_UNKNOWN UINT64_MAX

/* One event in one region. */
struct region_sum {
	struct perfgroup_count total; /* only its count and times, and whether it is an error */
	uint64_t exact_calls; /* that were counted all the way through */
	uint64_t min; /* of those */
	uint64_t max;
};

struct region {
	const char *name;
	struct region *parent;
	struct region *first_child;
	struct region *last_child;
	struct region *next_sibling;
	struct region *next_in_bucket;
	size_t depth; /* 1 for the outermost */
	size_t id; /* from 1, in the order of their first calls */
	uint64_t calls;
	struct perfgroup_count *start; /* of the call that is under way, by event */
	struct region_sum sums[];
};

/* What one event counts of the measuring itself, at the least. */
struct region_cost {
	uint64_t inside; /* in each call of a region */
	uint64_t nested; /* in a region, for each call of one inside it */
};

/* A thread's regions, as a tree. */
struct regions {
	struct region *root; /* has no name, and is never left */
	struct region *probe; /* a second root, for the regions that measure the cost */
	struct region *current;
	struct region *buckets[REGION_BUCKETS]; /* by parent and name */
	size_t nr;
	uint64_t outermost_calls;
	uint64_t syscall_calls; /* for which some read was not direct */
	struct region_cost *costs; /* by event */
	struct perfgroup_count end[];
};

#endif
