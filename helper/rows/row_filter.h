/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_ROW_FILTER_H
#define ROWS_ROW_FILTER_H

#include "rows/pipeline.h"

/* What a reader wants of a stream, in its own words. All zeroes is everything. */
struct selection {
	uint64_t interval;
	struct strvec events; /* lists of names */
	struct strvec cgroups;
	const char *cgroup_regex;
	const char *cpu_list;
	const char *time_range; /* "FROM,TO" */
	uint64_t end_ns; /* of the last row, on their clock, if that counts from the end */
	bool can_slow; /* the stream can be had at a longer interval, and then needs no slicer */
};

int selection_resolve(struct context *ctx, const struct selection *selection,
		      const struct description **desc, struct pipeline_config *config);

#endif
