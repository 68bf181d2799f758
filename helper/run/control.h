/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_CONTROL_H
#define RUN_CONTROL_H

#include "util/context.h"

/* The descriptors of --control; each is -1 if there is none. */
struct control {
	int in;
	int ack;
};

enum control_request {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_PING, /* or any other that only needs its answer */
};

struct control control_open(struct context *ctx, const char *spec);
enum control_request control_read(struct context *ctx, struct control *control);
void control_ack(const struct control *control);

#endif
