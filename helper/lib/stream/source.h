/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIB_STREAM_SOURCE_H
#define LIB_STREAM_SOURCE_H

#include "lib/description.h"
#include "lib/stream/delta.h"
#include "lib/stream/record.h"

/* A group's CPU, tasks, thread or cgroup, as of its last sample. */
struct source {
	/* These four identify it. */
	size_t group; /* index in the description */
	uint16_t kind;
	int cpu;
	uint64_t key;

	struct source *prev, *next;

	struct aggr_id aggr;
	bool wanted; /* gets rows */
	bool online; /* is a CPU, and has not gone */
	bool finished; /* has had its final sample */
	uint64_t seq;
	uint64_t missed;
	uint64_t time;
	uint32_t breaks;
	size_t nr;
	struct counts last[];
};

/* All zeroes is an empty set. */
struct sources {
	void *tree; /* for tsearch() */
	struct source *first; /* of a list of the same, in no order */
	struct source *recent;
};

struct source *sources_find(struct context *ctx, struct sources *sources, size_t group,
			    const struct perfgroup_sample *sample, bool *is_new);
void sources_remove(struct sources *sources, struct source *source);

void sources_free(struct sources *sources);

bool source_update_name(struct context *ctx, struct source *source,
			const struct perfgroup_sample *sample);
struct delta *source_delta(struct context *ctx, const struct source *source,
			   const struct perfgroup_sample *sample, const struct description *desc,
			   const struct record_start *start);
void source_remember(struct source *source, const struct perfgroup_sample *sample);

#endif
