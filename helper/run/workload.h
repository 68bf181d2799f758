/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_WORKLOAD_H
#define RUN_WORKLOAD_H

#include <sys/types.h>

#include "util/context.h"
#include "record/record.h"

#define EXIT_TIMEOUT 124
#define EXIT_TROUBLE 125

/* The measured command. */
struct workload {
	const char *name;
	pid_t pid; /* 0 once it has been waited for */
	int status; /* as the shell gives it */
	int signal; /* that ended it, or 0 */
	bool dumped_core;
	struct record_end times; /* once it has been waited for */
	int gate; /* a byte on this pipe lets it exec; -1 after that */
	int failure; /* this pipe brings the errno, if that fails */
	uint64_t kill_at; /* 0 until we begin to end it */
};

int workload_prepare(struct context *ctx, struct workload *workload, char **argv);
bool workload_release(struct context *ctx, struct workload *workload);
void workload_cancel(struct workload *workload);
bool workload_has_ended(struct workload *workload);
bool workload_terminate(struct workload *workload);

#endif
