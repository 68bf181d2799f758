// SPDX-License-Identifier: GPL-2.0-only
/* From cumulative samples to deltas. A lost sample only makes its source's next delta longer. */
#include <search.h>

#include "lib/stream/source.h"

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

	free((char *)source->aggr.name);
	free(source);
}

static struct source *sources_add(struct context *ctx, struct sources *sources,
				  const struct source *key)
{
	struct source *source = calloc(1, sizeof(*source) + key->nr * sizeof(*source->last));

	if (source)
		*source = *key;
	if (!source || !tsearch(source, &sources->tree, compare_sources)) {
		free(source);
		ctx_out_of_memory(ctx);
		return NULL;
	}
	source->next = sources->first;
	if (source->next)
		source->next->prev = source;
	sources->first = source;
	return source;
}

/**
 * sources_find() - the source of @sample, which is added if it is new
 *
 * Return: the source, or NULL with the failure recorded.
 */
struct source *sources_find(struct context *ctx, struct sources *sources, size_t group,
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
	source = source ?: sources_add(ctx, sources, &key);
	if (source && source->nr != key.nr) {
		ctx_fail(ctx, -EBADMSG, "the samples are damaged");
		return NULL;
	}
	sources->recent = source;
	return source;
}

/**
 * sources_remove() - forget a source, and free it
 */
void sources_remove(struct sources *sources, struct source *source)
{
	tdelete(source, &sources->tree, compare_sources);
	*(source->prev ? &source->prev->next : &sources->first) = source->next;
	if (source->next)
		source->next->prev = source->prev;
	sources->recent = NULL;
	free_source(source);
}

/**
 * sources_free() - free all sources
 */
void sources_free(struct sources *sources)
{
	tdestroy(sources->tree, free_source);
}

/**
 * source_update_name() - take a thread's or cgroup's name from @sample
 *
 * Return: false without memory.
 */
bool source_update_name(struct context *ctx, struct source *source,
			const struct perfgroup_sample *sample)
{
	const char *name = (const char *)&sample->values[sample->nr_values];
	size_t length = strnlen(name, (const char *)sample + sample->size - name);

	source->aggr.tid = sample->tid;
	if (source->aggr.name && strlen(source->aggr.name) == length &&
	    !memcmp(source->aggr.name, name, length))
		return true;
	free((char *)source->aggr.name);
	source->aggr.name = strndup(name, length);
	return source->aggr.name || !ctx_out_of_memory(ctx);
}

static uint32_t sample_row_flags(const struct perfgroup_sample *sample,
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

/**
 * source_delta() - what @sample adds to the source's previous one
 *
 * Return: a new delta without a tick, or NULL with the failure recorded.
 */
struct delta *source_delta(struct context *ctx, const struct source *source,
			   const struct perfgroup_sample *sample, const struct description *desc,
			   const struct record_start *start)
{
	struct delta *delta = delta_new(ctx, &source->aggr, source->nr);

	if (!delta)
		return NULL;
	delta->source = source;
	delta->time = sample->time_ns;
	delta->span = sub_or_zero(sample->time_ns, max_u64(source->time, start->time_ns));
	delta->missed = sub_or_zero(sample->missed, source->missed);
	delta->flags = sample_row_flags(sample, start) |
		       (sample->breaks != source->breaks ? ROW_GAP : 0);
	delta->from_cpu = source->kind == PERFGROUP_SOURCE_CPU;
	delta->is_perf_group = sample->flags & PERFGROUP_SAMPLE_TOGETHER &&
			       desc->groups[source->group].whole;
	for (size_t i = 0; i < source->nr; i++) {
		const struct perfgroup_value *value = &sample->values[i];
		const struct counts *last = &source->last[i];
		bool level = value->id < desc->nr_events && desc->events[value->id].level;

		delta->counts[i] = (struct counts){
			.count = level ? value->count : sub_or_zero(value->count, last->count),
			.enabled = sub_or_zero(value->enabled_ns, last->enabled),
			.running = sub_or_zero(value->running_ns, last->running),
			.scaled = level ? value->count : sub_or_zero(value->scaled, last->scaled),
			.state = value->state,
			.event = value->id,
		};
	}
	return delta;
}

/**
 * source_remember() - make @sample the one that the next is compared with
 */
void source_remember(struct source *source, const struct perfgroup_sample *sample)
{
	source->seq = sample->seq;
	/* An overflow's row shows totals, so the next delta starts from the same base. */
	if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW)
		return;
	source->missed = sample->missed;
	source->time = sample->time_ns;
	source->breaks = sample->breaks;
	for (size_t i = 0; i < source->nr; i++) {
		const struct perfgroup_value *value = &sample->values[i];

		source->last[i] = (struct counts){
			.count = value->count,
			.enabled = value->enabled_ns,
			.running = value->running_ns,
			.scaled = value->scaled,
			.state = value->state,
			.event = value->id,
		};
	}
}
