/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOURCE_H
#define SOURCE_H

#include "lib/stream/delta.h"
#include "lib/stream/record.h"

/* A group's CPU, tasks, thread or cgroup, as of its last sample. */
struct source {
	size_t group;
	uint16_t kind;
	int cpu;
	uint64_t key;

	struct line line;
	bool wanted;
	bool online;
	bool finished; /* has had its final sample */
	uint64_t seq;
	uint64_t missed;
	uint64_t time;
	uint32_t breaks;
	size_t nr;
	struct part last[];
};

struct sources {
	void *tree;
	struct source *recent;
};

struct source *sources_find(struct sources *sources, size_t group,
			    const struct perfgroup_sample *sample, bool *is_new);
void sources_remove(struct sources *sources, struct source *source);
void sources_walk(struct sources *sources, void (*visit)(void *, struct source *), void *data);
void sources_free(struct sources *sources);

void source_name(struct source *source, const struct perfgroup_sample *sample);
struct delta *source_delta(const struct source *source, const struct perfgroup_sample *sample,
			   const struct layout *layout, const struct record_start *start);
void source_remember(struct source *source, const struct perfgroup_sample *sample);

static inline uint64_t rise(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

#endif
