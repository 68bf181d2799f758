// SPDX-License-Identifier: LGPL-2.1-or-later
/* From cumulative samples to deltas. A lost sample only makes its source's next delta longer. */
#include <search.h>

#include "rows/estimator.h"
#include "rows/source.h"

static inline int compare_sources(const void *left, const void *right)
{
	const struct source_id *a = left, *b = right;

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
	free(source->estimator);
	free(source);
}

static struct source *sources_add(struct context *ctx, struct sources *sources,
				  const struct source_id *id, const struct perfgroup_sample *sample)
{
	struct source *source =
		calloc(1, sizeof(*source) + sample->nr_values * sizeof(*source->last));

	if (source)
		*source = (struct source){ .id = *id, .nr = sample->nr_values, .last_cpu = -1 };
	if (!source || !tsearch(source, &sources->tree, compare_sources)) {
		free(source);
		ctx_out_of_memory(ctx);
		return NULL;
	}
	for (size_t i = 0; i < source->nr; i++)
		source->last[i].event = sample->values[i].id;
	source->number = ++sources->nr_added;
	source->next = sources->first;
	if (source->next)
		source->next->prev = source;
	sources->first = source;
	return source;
}

/**
 * sources_look_up() - the source with @id, or NULL
 */
struct source *sources_look_up(struct sources *sources, const struct source_id *id)
{
	struct source **found = tfind(id, &sources->tree, compare_sources);

	return found ? *found : NULL;
}

/**
 * sources_find() - the source of @sample, which is added if it is new
 *
 * Return: the source, or NULL with the failure recorded.
 */
struct source *sources_find(struct context *ctx, struct sources *sources, size_t group,
			    const struct perfgroup_sample *sample, bool *is_new)
{
	struct source_id id = {
		.key = sample->flags & PERFGROUP_SAMPLE_OVERFLOW ? 0 : sample->key,
		.cpu = sample->cpu,
		.group = group,
		.kind = sample->source,
	};
	struct source *source = sources->recent;

	if (!source || compare_sources(source, &id))
		source = sources_look_up(sources, &id);
	*is_new = !source;
	source = source ?: sources_add(ctx, sources, &id, sample);
	if (source && source->nr != sample->nr_values) {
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
 * source_update_name() - take a task's name and ids, or a cgroup's path, from @sample
 *
 * Return: false without memory.
 */
bool source_update_name(struct context *ctx, struct source *source,
			const struct perfgroup_sample *sample)
{
	const char *name = (const char *)&sample->values[sample->nr_values];
	size_t length = strnlen(name, (const char *)sample + sample->size - name);

	source->aggr.tid = sample->tid;
	if (sample->flags & PERFGROUP_SAMPLE_TASK && aggr_id_is_task(&source->aggr))
		source->aggr.pid = ((const struct perfgroup_task *)name)->pid;
	if (source->aggr.name && strlen(source->aggr.name) == length &&
	    !memcmp(source->aggr.name, name, length))
		return true;
	free((char *)source->aggr.name);
	source->aggr.name = strndup(name, length);
	return source->aggr.name || !ctx_out_of_memory(ctx);
}

static uint32_t source_row_flags(const struct source *source, const struct perfgroup_sample *sample,
				 const struct record_start *start)
{
	static const struct {
		uint32_t of_sample, of_row;
	} meanings[] = {
		{ PERFGROUP_SAMPLE_SPREAD, ROW_SPREAD },
		{ PERFGROUP_SAMPLE_STALE, ROW_STALE },
		{ PERFGROUP_SAMPLE_GONE, ROW_GONE },
		{ PERFGROUP_SAMPLE_DETACHED, ROW_DETACHED },
		{ PERFGROUP_SAMPLE_OVERFLOW, ROW_OVERFLOW },
		{ PERFGROUP_SAMPLE_PARTIAL, ROW_OPENED_LATE },
		{ PERFGROUP_SAMPLE_UNCOUNTED, ROW_UNCOUNTED },
		{ PERFGROUP_SAMPLE_THROTTLED, ROW_THROTTLED },
	};
	uint32_t news = sample->flags & ~PERFGROUP_SAMPLE_TOGETHER;
	uint32_t flags = sample->breaks != source->breaks ? ROW_GAP : 0;

	/* A late account's differences are whole, but the sum of all tasks may go on lacking some. */
	if (source->id.kind != PERFGROUP_SOURCE_TASKS)
		news &= ~(source->flags & PERFGROUP_SAMPLE_PARTIAL);
	else if (start->flags & START_COMMAND)
		news &= ~PERFGROUP_SAMPLE_GONE;
	for (size_t i = 0; news && i < ARRAY_SIZE(meanings); i++)
		flags |= news & meanings[i].of_sample ? meanings[i].of_row : 0;
	return flags;
}

static struct cpu_coverage source_coverage(const struct perfgroup_sample *sample,
					   const struct description *desc)
{
	uint32_t silent = PERFGROUP_SAMPLE_GONE | PERFGROUP_SAMPLE_QUIET;

	/* A read, which has no tick, does not say whether a split's CPU is quiet. */
	return (struct cpu_coverage){
		.ticking = sample->source == PERFGROUP_SOURCE_CPU && !(sample->flags & silent) &&
			   (sample->tick || !desc->split),
		.uncounted = !!(sample->flags & PERFGROUP_SAMPLE_UNCOUNTED),
	};
}

/*
 * Sets @total to a sample's figure, and returns by how much it has risen. @wraps is NULL if the
 * sample does not say. A figure that is far lower has then passed 2^64, and one a little lower
 * has fallen.
 */
static inline struct wide total_advance(struct wide *total, uint64_t figure, const __u16 *wraps)
{
	struct wide last = *total;

	total->low = figure;
	if (!wraps && figure >= last.low)
		return (struct wide){ .low = figure - last.low };
	total->high = wraps ? *wraps : last.high + (figure - last.low <= INT64_MAX);
	return wide_sub_or_zero(*total, last);
}

static inline void counts_advance(struct counts *total, const struct perfgroup_value *value,
				  const struct perfgroup_wraps *wraps, struct counts *rise)
{
	rise->count = total_advance(&total->count, value->count, wraps ? &wraps->count : NULL);
	rise->enabled = total_advance(&total->enabled, value->enabled_ns,
				      wraps ? &wraps->enabled_ns : NULL);
	rise->running = total_advance(&total->running, value->running_ns,
				      wraps ? &wraps->running_ns : NULL);
	rise->scaled = total_advance(&total->scaled, value->scaled, wraps ? &wraps->scaled : NULL);
	rise->state = value->state;
	rise->event = value->id;
	total->state = value->state;
}

/* Returns whether a member has been off the PMU. */
static bool source_advance_counts(struct counts *totals, const struct perfgroup_sample *sample,
				  const struct description *desc, struct delta *delta)
{
	const struct perfgroup_wraps *end = (const void *)((const char *)sample + sample->size);
	bool wrapped = sample->flags & PERFGROUP_SAMPLE_WRAPPED, whole = true, has_level = false;
	size_t nr = sample->nr_values;

	for (size_t i = 0; i < nr; i++) {
		const struct perfgroup_value *value = &sample->values[i];
		struct counts *rise = &delta->counts[i];

		if (wrapped)
			counts_advance(&totals[i], value, end - nr + i, rise);
		else
			counts_advance(&totals[i], value, NULL, rise);
		whole &= wide_equal(rise->running, rise->enabled);
		if (value->id < desc->nr_events && desc->events[value->id].level) {
			rise->count = (struct wide){ .low = value->count };
			rise->scaled = rise->count;
			has_level = true;
		}
	}
	delta->is_whole = whole && !has_level;
	return !whole;
}

static void source_take_counts(struct context *ctx, struct source *source, struct counts *totals,
			       const struct perfgroup_sample *sample,
			       const struct description *desc, struct delta *delta)
{
	bool is_shared = source_advance_counts(totals, sample, desc, delta);

	/* Spreads come before the charges that they are for. */
	is_shared |= source->takes_charges && sample->flags & PERFGROUP_SAMPLE_SPREADS;
	if (is_shared && !source->estimator)
		source->estimator = estimator_new(ctx, source->nr);
	delta->estimates = NULL;
	if (!source->estimator)
		return;
	estimator_take_spreads(source->estimator, sample, source->takes_charges);
	if (!source->takes_charges || !delta_is_idle(delta))
		estimator_update(source->estimator, totals, desc->interval, sample->tick, delta);
}

/**
 * source_advance() - make @sample the source's latest, and say what it adds to the previous one
 * @delta: the result, without a tick; it borrows the source's name and estimates
 */
void source_advance(struct context *ctx, struct source *source,
		    const struct perfgroup_sample *sample, const struct description *desc,
		    const struct record_start *start, struct delta *delta)
{
	struct cpu_coverage coverage = source_coverage(sample, desc);

	delta->tick = 0;
	delta->aggr = source->aggr;
	delta->source = source->number;
	delta->time = sample->time_ns;
	delta->span = sub_or_zero(sample->time_ns, max_u64(source->time, start->time_ns));
	delta->missed = sub_or_zero(sample->missed, source->missed);
	delta->lost = 0;
	delta->ip = sample->key;
	delta->seq = sample->seq;
	delta->change.ticking = coverage.ticking - source->coverage.ticking;
	delta->change.uncounted = coverage.uncounted - source->coverage.uncounted;
	delta->flags = source_row_flags(source, sample, start);
	delta->group = source->id.group;
	delta->cpus = source->id.kind == PERFGROUP_SOURCE_CPU;
	delta->is_perf_group = sample->flags & PERFGROUP_SAMPLE_TOGETHER &&
			       desc->groups[source->id.group].has_all_members;
	delta->nr = source->nr;
	source->seq = sample->seq;
	source->coverage = coverage;
	if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW) {
		struct counts base[PERFGROUP_MAX_MEMBERS];

		/* An overflow's row shows totals, so the next delta starts from the same base. */
		memcpy(base, source->last, source->nr * sizeof(*base));
		source_take_counts(ctx, source, base, sample, desc, delta);
		return;
	}
	source_take_counts(ctx, source, source->last, sample, desc, delta);
	source->missed = sample->missed;
	source->time = sample->time_ns;
	source->breaks = sample->breaks;
	source->flags = sample->flags;
	source->lasting_flags = delta->flags & ROW_DETACHED;
	if (source->id.kind == PERFGROUP_SOURCE_TASKS)
		source->lasting_flags |= delta->flags & ROW_OPENED_LATE;
}

/**
 * source_step() - source_advance() for a step, which is a difference already
 * @delta: the source's previous one, which has to be whole, and its sample without news
 */
void source_step(struct source *source, const struct perfgroup_step *step,
		 const struct record_start *start, struct delta *delta)
{
	struct wide running = { .low = step->running_ns };

	delta->time = source->time + step->time_ns;
	delta->span = sub_or_zero(delta->time, max_u64(source->time, start->time_ns));
	delta->seq = ++source->seq;
	delta->missed = 0;
	delta->lost = 0;
	delta->change = (struct cpu_coverage){};
	delta->flags = 0;
	source->time = delta->time;
	for (size_t i = 0, nr = source->nr; i < nr; i++) {
		struct counts *rise = &delta->counts[i];

		rise->count = (struct wide){ .low = step->counts[i] };
		rise->scaled = rise->count;
		rise->enabled = running;
		rise->running = running;
		counts_add(&source->last[i], rise);
	}
}

/**
 * source_charge() - source_advance() for a charge, whose time the source has been given
 * @delta: the result, as there. Its scaled counts are the plain ones, until a sample adds the rest.
 */
void source_charge(struct context *ctx, struct source *source, const struct charge *charge,
		   const struct description *desc, struct delta *delta)
{
	*delta = (struct delta){
		.aggr = source->aggr,
		.flags = source->lasting_flags,
		.group = source->id.group,
		.is_perf_group = source->flags & PERFGROUP_SAMPLE_TOGETHER &&
				 desc->groups[source->id.group].has_all_members,
		.is_whole = true,
		.nr = source->nr,
		.source = source->number,
		.time = source->time,
		.lost = charge->is_merged,
	};
	for (size_t i = 0; i < source->nr; i++) {
		const struct charge_counts *value = &charge->values[i];
		struct counts *total = &source->last[i];

		delta->counts[i] = (struct counts){ .count.low = value->count,
						    .enabled.low = value->enabled,
						    .running.low = value->running,
						    .scaled.low = value->count,
						    .state = total->state,
						    .event = total->event };
		counts_add(total, &delta->counts[i]);
		delta->is_whole &= value->running == value->enabled;
	}
	if (!delta->is_whole && !source->estimator)
		source->estimator = estimator_new(ctx, source->nr);
	if (source->estimator)
		estimator_update(source->estimator, source->last, desc->interval, true, delta);
}

/**
 * source_make_idle_delta() - the delta of a source that has counted nothing
 * @delta: the result, without a tick; it borrows the source's name
 */
void source_make_idle_delta(const struct source *source, struct delta *delta)
{
	*delta =
		(struct delta){ .aggr = source->aggr, .group = source->id.group, .nr = source->nr };
	for (size_t i = 0; i < source->nr; i++)
		delta->counts[i] = (struct counts){ .event = source->last[i].event };
}
