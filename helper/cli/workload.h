/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_WORKLOAD_H
#define CLI_WORKLOAD_H

#include <sys/types.h>

#include "lib/context.h"

/* The measured command, and the signals that end a count. */
struct workload {
	pid_t pid; /* 0 once it has been waited for */
	int status; /* as the shell gives it */
	int gate; /* a byte on this pipe lets it exec */
	int failure; /* this pipe brings the errno, if that fails */
};

void signals_init(void);
int signals_fd(struct context *ctx);
int signals_take(struct context *ctx);

void workload_prepare(struct context *ctx, struct workload *workload, char **argv);
bool workload_release(struct context *ctx, struct workload *workload, char **argv);
bool workload_has_ended(struct workload *workload);
void workload_end(struct context *ctx, struct workload *workload, int signal);

#endif
