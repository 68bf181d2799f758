/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FRAME_H
#define FRAME_H

#include "lib/stream/delta.h"
#include "format/output.h"
#include "lib/stream/record.h"

/* Adds up one tick's deltas, line by line, and prints them as rows. */
struct frame {
	const struct layout *layout;
	const struct record_start *start;
	struct output *output;
	struct cell *cells; /* by event */
	size_t online_cpus; /* the deltas from CPUs that a tick should have */
	uint32_t extra_flags;
	uint64_t time; /* of the last frame */
	uint64_t missed; /* on hidden lines, and not yet shown */
	uint64_t lost;
};

void frame_init(struct frame *frame, const struct layout *layout, struct output *output,
		const struct record_start *start);
void frame_print(struct frame *frame, uint64_t tick, struct delta *const *deltas, size_t nr);
void frame_free(struct frame *frame);

#endif
