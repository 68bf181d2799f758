/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_TRIGGER_H
#define CMD_TRIGGER_H

#include "cmd/options.h"
#include "run/session.h"

/* A trigger keeps the recent records of a watch, and saves them round the rows that match. */
static inline bool trigger_is_wanted(const struct options *options)
{
	return options->trigger || options->before || options->after || options->max_files;
}

struct session_extra trigger_open(struct context *ctx, const struct options *options,
				  struct outlet *outlet, struct output_config *config,
				  const struct description *desc);

#endif
