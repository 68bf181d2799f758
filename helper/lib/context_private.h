/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_CONTEXT_PRIVATE_H
#define LIB_CONTEXT_PRIVATE_H

/* The inside of the handle. Only the files in lib/ that open its descriptors include this. */

#include <stddef.h>

#include "lib/context.h"

/* Precedes each allocation, and links it into its context's ring. */
struct block {
	_Alignas(max_align_t) struct block *prev;
	struct block *next;
};

struct context {
	struct block blocks;
	int device_fd; /* -1 until it is needed */
	int cgroup_fd; /* of the cgroup v2 root; likewise */
	uint16_t family; /* the module's generic netlink id; 0 until it is known */
	bool knows_clock_offset;
	uint64_t clock_offset; /* of our time namespace */
	const struct tables *tables; /* perf's event tables; NULL until they are needed */
	note_handler *on_note;
	void *note_data;
	const char *where;
	int error;
	struct message message;
};

#endif
