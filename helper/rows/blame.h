/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_BLAME_H
#define ROWS_BLAME_H

#include "rows/pipeline.h"

enum cause_kind {
	CAUSE_RAN, /* @aggr had the CPU; it may be the victim itself */
	CAUSE_THROTTLED, /* the victim's own quota, or an ancestor's */
	CAUSE_UNKNOWN,
};

struct cause {
	enum cause_kind kind;
	struct aggr_id aggr; /* the victim's, but for another that ran */
	uint64_t ns;
};

/* Why a victim waited. The causes add up to @waited_ns, and the largest is first. */
struct verdict {
	uint64_t waited_ns;
	uint64_t time_ns, span_ns; /* as in a row */
	uint32_t flags; /* enum row_flag, of the victim's rows */
	struct cause *causes;
	size_t nr_causes;
};

/* Takes the records of a recording, and finds out who kept a cgroup or process waiting. */
struct blame;

const char *blame_find_obstacle(const struct description *desc);
struct blame *blame_new(struct context *ctx, const struct description *desc,
			const struct pipeline_config *config, const char *victim);
void blame_feed(void *self, enum record_type type, const void *data, size_t size);
struct verdict blame_judge(struct blame *blame);
void blame_free(struct blame *blame);

#endif
