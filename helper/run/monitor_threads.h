/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_MONITOR_THREADS_H
#define RUN_MONITOR_THREADS_H

#include "util/context.h"

/* Thread ids. */
struct tids {
	int32_t *tid;
	size_t nr;
};

/* Where resctrl has a thread. */
struct thread_place {
	char *control; /* below the root, which is "/"; NULL if it cannot be told. Owns both names. */
	const char *monitor; /* or "" */
};

bool tids_have(const struct tids *sorted, int32_t tid);
void tids_sort(struct tids *tids);
void tids_add_process(struct context *ctx, struct tids *tids, int32_t pid);
void tids_add_group(struct context *ctx, struct tids *tids, const char *directory);

bool thread_exists(int32_t tid);
struct thread_place thread_find_place(struct context *ctx, int32_t tid);
int thread_move(struct context *ctx, int32_t tid, const char *directory);

#endif
