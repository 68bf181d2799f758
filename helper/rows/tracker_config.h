/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TRACKER_CONFIG_H
#define ROWS_TRACKER_CONFIG_H

#include "rows/placement.h"

struct delta_tracker_config {
	struct cpu_view cpus;
	bool own; /* all cgroups have deltas, wanted or not, and so have the sums of removed ones */
	bool in_one_tick; /* totals wait for the end, also those of threads and cgroups that are gone */
	bool totals; /* rows are totals since the groups were made, and come at pipeline_show_totals() */
};

/* A kept group's totals stay the module's, or they could fall under another reader. It has none by CPU. */
static inline bool delta_tracker_keeps_scaled(const struct delta_tracker_config *config,
					      const struct description *desc)
{
	return config->totals && desc->name && !(desc->compact && cpu_view_divides(&config->cpus));
}

#endif
