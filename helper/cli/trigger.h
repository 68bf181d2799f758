/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_TRIGGER_H
#define CLI_TRIGGER_H

#include "cli/options.h"

/* Keeps the recent records of a watch, and saves them round the rows that match an expression. */
struct trigger;

static inline bool trigger_is_wanted(const struct options *options)
{
	return options->trigger || options->before || options->after || options->max_files;
}

struct trigger *trigger_open(struct context *ctx, const struct options *options,
			     struct output *output, struct output_config *config,
			     const struct description *desc);
void trigger_take_record(struct trigger *trigger, enum record_type type, const void *data,
			 size_t size);
bool trigger_attend(struct trigger *trigger);

#endif
