/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_REPLAY_H
#define CLI_REPLAY_H

#include <stdio.h>

#include "cli/options.h"

/* For report and watch, where the options that choose what to count choose among the rows. */
static inline struct selection options_selection(const struct options *options)
{
	return (struct selection){ .interval = options->interval,
				   .events = options->expressions,
				   .cgroups = options->cgroups,
				   .time_range = options->time_range };
}

bool replay_file(struct context *ctx, FILE *file, const struct output_config *config);

#endif
