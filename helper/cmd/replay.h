/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_REPLAY_H
#define CMD_REPLAY_H

#include <stdio.h>

#include "cmd/options.h"

/* For report and watch, where the options that choose what to count choose among the rows. */
static inline struct selection options_selection(const struct options *options)
{
	return (struct selection){ .interval = options->spec.interval,
				   .events = options->spec.expressions,
				   .cgroups = options->spec.cgroups,
				   .cgroup_regex = options->spec.cgroup_regex,
				   .cpu_list = options->spec.cpu_list,
				   .time_range = options->time_range };
}

bool replay_file(struct context *ctx, FILE *file, const struct output_config *config);

#endif
