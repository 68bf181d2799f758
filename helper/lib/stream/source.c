// SPDX-License-Identifier: GPL-2.0-only
/* From each source's cumulative samples to deltas. A lost sample only makes the next longer. */
#include <search.h>

#include "lib/stream/reorder_queue.h"
#include "lib/stream/source.h"

struct walk {
	void (*visit)(void *data, struct source *source);
	void *data;
};

static int compare_sources(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	if (a->key != b->key)
		return compare_u64(a->key, b->key);
	if (a->cpu != b->cpu)
		return compare_u64(a->cpu, b->cpu);
	return compare_u64(a->group, b->group) ?: compare_u64(a->kind, b->kind);
}

static void free_source(void *data)
{
	struct source *source = data;

	xfree((char *)source->line.name);
	xfree(source);
}

/* Adds the sample's source if it is not there yet. */
struct source *sources_find(struct sources *sources, size_t group,
			    const struct perfgroup_sample *sample, bool *is_new)
{
	struct source key = {
		.group = group,
		.kind = sample->source,
		.cpu = sample->cpu,
		.key = sample->flags & PERFGROUP_SAMPLE_OVERFLOW ? 0 : sample->key,
		.nr = sample->nr_values,
	};
	struct source *source = sources->recent, **found;

	if (!source || compare_sources(source, &key)) {
		found = tfind(&key, &sources->tree, compare_sources);
		source = found ? *found : NULL;
	}
	*is_new = !source;
	if (!source) {
		source = xalloc(sizeof(*source) + key.nr * sizeof(*source->last));
		*source = key;
		if (!tsearch(source, &sources->tree, compare_sources))
			die("out of memory");
	}
	if (source->nr != key.nr)
		die("the samples are damaged");
	sources->recent = source;
	return source;
}

void sources_remove(struct sources *sources, struct source *source)
{
	tdelete(source, &sources->tree, compare_sources);
	sources->recent = NULL;
	free_source(source);
}

static void walk_node(const void *node, VISIT when, void *data)
{
	const struct walk *walk = data;

	if (when == postorder || when == leaf)
		walk->visit(walk->data, *(struct source *const *)node);
}

void sources_walk(struct sources *sources, void (*visit)(void *, struct source *), void *data)
{
	twalk_r(sources->tree, walk_node, &(struct walk){ visit, data });
}

void sources_free(struct sources *sources)
{
	tdestroy(sources->tree, free_source);
}

void source_name(struct source *source, const struct perfgroup_sample *sample)
{
	const char *name = (const char *)&sample->values[sample->nr_values];
	size_t length = strnlen(name, (const char *)sample + sample->size - name);

	source->line.tid = sample->tid;
	if (source->line.name && strlen(source->line.name) == length &&
	    !memcmp(source->line.name, name, length))
		return;
	xfree((char *)source->line.name);
	source->line.name = xstrndup(name, length);
}

static uint32_t row_flags_of(const struct perfgroup_sample *sample,
			     const struct record_start *start)
{
	bool is_command = sample->source == PERFGROUP_SOURCE_TASKS && start->flags & START_COMMAND;
	uint32_t flags = 0;

	if (sample->flags & PERFGROUP_SAMPLE_GONE && !is_command)
		flags |= ROW_GONE;
	if (sample->flags & PERFGROUP_SAMPLE_SPREAD)
		flags |= ROW_SPREAD;
	if (sample->flags & PERFGROUP_SAMPLE_STALE)
		flags |= ROW_STALE;
	if (sample->flags & PERFGROUP_SAMPLE_DETACHED)
		flags |= ROW_DETACHED;
	if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW)
		flags |= ROW_OVERFLOW;
	return flags;
}

struct delta *source_delta(const struct source *source, const struct perfgroup_sample *sample,
			   const struct layout *layout, const struct record_start *start)
{
	struct delta *delta = order_new_delta(&source->line, source->nr);

	delta->source = source;
	delta->time = sample->time_ns;
	delta->span = rise(sample->time_ns, max_u64(source->time, start->time_ns));
	delta->missed = rise(sample->missed, source->missed);
	delta->flags = row_flags_of(sample, start) |
		       (sample->breaks != source->breaks ? ROW_GAP : 0);
	delta->from_cpu = source->kind == PERFGROUP_SOURCE_CPU;
	delta->real_group = sample->flags & PERFGROUP_SAMPLE_TOGETHER &&
			    layout->groups[source->group].whole;
	for (size_t i = 0; i < source->nr; i++) {
		const struct perfgroup_value *value = &sample->values[i];
		const struct part *last = &source->last[i];
		bool level = value->id < layout->nr_events && layout->events[value->id].level;

		delta->parts[i] = (struct part){
			.count = level ? value->count : rise(value->count, last->count),
			.enabled = rise(value->enabled_ns, last->enabled),
			.running = rise(value->running_ns, last->running),
			.scaled = level ? value->count : rise(value->scaled, last->scaled),
			.state = value->state,
			.event = value->id,
		};
	}
	return delta;
}

void source_remember(struct source *source, const struct perfgroup_sample *sample)
{
	source->seq = sample->seq;
	/* An overflow's row has totals. */
	if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW)
		return;
	source->missed = sample->missed;
	source->time = sample->time_ns;
	source->breaks = sample->breaks;
	for (size_t i = 0; i < source->nr; i++) {
		const struct perfgroup_value *value = &sample->values[i];

		source->last[i] = (struct part){
			.count = value->count,
			.enabled = value->enabled_ns,
			.running = value->running_ns,
			.scaled = value->scaled,
			.state = value->state,
			.event = value->id,
		};
	}
}
