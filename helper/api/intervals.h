/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_INTERVALS_H
#define API_INTERVALS_H

#include "api/libperfgroup.h"
#include "rows/row.h"

/* The end of a stream's pipeline: copies rows into public form, and queues them by tick. */
struct intervals {
	struct context *ctx;
	const struct perfgroup_event *events;
	uint64_t start_ns; /* of time 0, on the host's clock */
	uint64_t wall_ns; /* the same instant since 1970, as of the latest tick */
	struct interval *growing; /* or NULL */
	struct interval *first; /* of those that wait */
	struct interval *last;
	struct interval *taken; /* which the program may still be reading */
};

extern const struct row_ops intervals_ops;

const struct perfgroup_interval *intervals_take(struct intervals *intervals);

#endif
