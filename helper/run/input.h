/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_INPUT_H
#define RUN_INPUT_H

#include <sys/types.h>

#include "util/context.h"

/* Standard input, as the first of several runs of a command finds it. */
struct input {
	off_t offset; /* or -1 if it cannot seek */
	bool is_used_up;
};

struct input input_mark(void);
void input_rewind(struct context *ctx, struct input *input);

#endif
