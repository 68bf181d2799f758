/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_PLACEMENT_H
#define ROWS_PLACEMENT_H

#include "record/cgroup_filter.h"
#include "rows/source.h"

/* What a reader wants of the CPUs. All zeroes is the sum of all. */
struct cpu_view {
	bool per_cpu; /* they are not added up */
	enum topology_level topology; /* or they are, but only within these units */
	const struct cpus *only; /* or NULL */
};

/* Decides whose rows a delta goes into. */
struct placement {
	struct context *ctx;
	const struct description *desc;
	struct cgroup_filter *filter;
	struct cpu_view view;
	bool wants_all_cgroups;
};

enum cgroup_match placement_take_source(const struct placement *placement, struct source *source,
					const struct perfgroup_sample *sample);
bool placement_take_delta(const struct placement *placement, struct source *source, int cpu,
			  struct delta *delta);

/* Whether rows need to know on which CPU a count fell. */
static inline bool cpu_view_divides(const struct cpu_view *view)
{
	return view->per_cpu || view->topology || view->only;
}

/* Whether a source is for all CPUs, while its rows are not. */
static inline bool placement_divides(const struct placement *placement, const struct source *source)
{
	return source->takes_charges && source->id.cpu < 0 && cpu_view_divides(&placement->view);
}

#endif
