// SPDX-License-Identifier: GPL-2.0-only
/* Which of the sources' deltas get rows, under which aggr_id and in which tick. */
#include <inttypes.h>

#include "lib/stream/cgroup_filter.h"
#include "lib/stream/delta_tracker.h"
#include "lib/stream/source.h"

struct tracked_group {
	bool has_final;
	uint64_t cpu_tick; /* the latest that a CPU has taken */
	struct counts exited[PERFGROUP_MAX_MEMBERS]; /* of threads that have had rows */
};

struct delta_tracker {
	struct context *ctx;
	const struct description *desc;
	struct record_start start;
	struct reorder_queue *queue;
	struct stream_state state;
	struct cgroup_filter *filter;
	struct delta_tracker_config config;
	struct sources sources;
	struct tracked_group *groups;
	uint64_t unseen; /* cgroups whose only sample was lost */
};

/* Decides whose rows a new source goes into, and whether it is wanted at all. */
static void tracker_place_source(struct delta_tracker *tracker, struct source *source,
				 const struct perfgroup_sample *sample)
{
	const struct description_group *group = &tracker->desc->groups[source->group];
	enum cgroup_match match = CGROUP_MATCHED;
	struct aggr_id *aggr = &source->aggr;

	*aggr = (struct aggr_id){ .kind = AGGR_OTHER, .cpu = group->cpu, .key = source->key };
	if (source->kind == PERFGROUP_SOURCE_CPU && tracker->desc->split) {
		*aggr = (struct aggr_id){ .kind = AGGR_HIDDEN, .cpu = -1 };
	} else if (source->kind == PERFGROUP_SOURCE_CPU) {
		aggr->cpu = tracker->config.per_cpu || group->sampled ? source->cpu : -1;
		aggr->kind = aggr->cpu < 0 ? AGGR_ALL : AGGR_CPU;
	} else if (source->kind == PERFGROUP_SOURCE_TASKS) {
		aggr->kind = AGGR_ALL;
		match = tracker->desc->split ? CGROUP_NAMED : CGROUP_MATCHED;
	} else if (source->kind == PERFGROUP_SOURCE_THREAD) {
		aggr->kind = AGGR_THREAD;
	} else if (source->kind == PERFGROUP_SOURCE_CGROUP) {
		aggr->kind = AGGR_CGROUP;
		match = source_update_name(tracker->ctx, source, sample) ?
				cgroup_filter_match(tracker->filter, aggr->name) :
				CGROUP_UNWANTED;
	}
	source->wanted = match != CGROUP_UNWANTED;
	if (match == CGROUP_NAMED)
		reorder_queue_add_standing(tracker->queue, source, aggr, sample);
}

static struct delta *tracker_make_delta(const struct delta_tracker *tracker,
					const struct source *source,
					const struct perfgroup_sample *sample)
{
	return source_delta(tracker->ctx, source, sample, tracker->desc, &tracker->start);
}

static void tracker_remember(struct delta_tracker *tracker, struct source *source,
			     const struct perfgroup_sample *sample)
{
	bool online = source->kind == PERFGROUP_SOURCE_CPU &&
		      !(sample->flags & PERFGROUP_SAMPLE_GONE);

	tracker->state.online_cpus += online - source->online;
	source->online = online;
	source_remember(source, sample);
}

static void counts_add_all(struct counts *sum, const struct counts *more, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		sum[i].count += more[i].count;
		sum[i].enabled += more[i].enabled;
		sum[i].running += more[i].running;
	}
}

static void tracker_retire(struct delta_tracker *tracker, struct source *source)
{
	if (source->kind == PERFGROUP_SOURCE_THREAD)
		counts_add_all(tracker->groups[source->group].exited, source->last, source->nr);
	reorder_queue_remove_standing(tracker->queue, source);
	sources_remove(&tracker->sources, source);
}

/* NULL for a sample that is to be skipped: of an unknown group or kind, or after a failure. */
static struct source *tracker_source_of(struct delta_tracker *tracker, uint32_t id,
					const struct perfgroup_sample *sample)
{
	size_t group = description_find_group(tracker->desc, id);
	struct source *source;
	bool is_new;

	if (group == tracker->desc->nr_groups || sample->source > PERFGROUP_SOURCE_EXITED)
		return NULL;
	source = sources_find(tracker->ctx, &tracker->sources, group, sample, &is_new);
	if (!source)
		return NULL;
	if (is_new)
		tracker_place_source(tracker, source, sample);
	if (source->kind == PERFGROUP_SOURCE_THREAD)
		source_update_name(tracker->ctx, source, sample);
	return source;
}

static void tracker_take_streamed(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker_source_of(tracker, id, sample);
	bool ticks = tracker->start.flags & START_DELTAS;
	struct tracked_group *group;

	if (!source || source->finished || sample->seq <= source->seq)
		return;
	group = &tracker->groups[source->group];
	/* The tasks can end between two groups' samples, so leave this tick to the final read. */
	if (ticks && source->kind == PERFGROUP_SOURCE_TASKS &&
	    sample->flags & PERFGROUP_SAMPLE_GONE && !(tracker->start.flags & START_COMMAND))
		reorder_queue_end_at(tracker->queue, sample->tick);
	if (source->kind == PERFGROUP_SOURCE_CPU)
		group->cpu_tick = max_u64(group->cpu_tick, sample->tick);
	if (source->wanted &&
	    (!ticks || sample->tick > tracker->start.baseline_tick || tracker->config.totals)) {
		struct delta *delta = tracker_make_delta(tracker, source, sample);

		if (!delta)
			return;
		delta->tick = ticks ? max_u64(sample->tick, tracker->start.baseline_tick + 1) : 0;
		delta->lost = sample->seq - source->seq - 1;
		if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW) {
			delta->tick = sample->time_ns;
			delta->ip = sample->key;
			delta->seq = sample->seq;
		}
		reorder_queue_add(tracker->queue, delta);
	}
	tracker_remember(tracker, source, sample);
	if (sample->flags & PERFGROUP_SAMPLE_GONE && source->aggr.name)
		tracker_retire(tracker, source);
}

static void tracker_take_passed(void *data, uint32_t id, uint64_t tick)
{
	struct delta_tracker *tracker = data;
	size_t group = description_find_group(tracker->desc, id);

	if (group < tracker->desc->nr_groups)
		reorder_queue_pass(tracker->queue, group, tick);
}

static void tracker_take_baseline(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker_source_of(tracker, id, sample);
	struct delta *delta;

	if (!source)
		return;
	delta = tracker->config.totals && source->wanted ?
			tracker_make_delta(tracker, source, sample) :
			NULL;
	if (delta)
		reorder_queue_add(tracker->queue, delta);
	tracker_remember(tracker, source, sample);
	if (source->kind == PERFGROUP_SOURCE_EXITED)
		counts_add_all(tracker->groups[source->group].exited, source->last, source->nr);
}

/* Whether a thread or cgroup has done anything that no row has shown. */
static bool delta_has_news(const struct delta *delta)
{
	for (size_t i = 0; i < delta->nr; i++) {
		if (delta->counts[i].count || delta->counts[i].enabled)
			return true;
	}
	return delta->flags & ROW_GONE;
}

static void tracker_take_final(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker_source_of(tracker, id, sample);
	struct delta *delta = source ? tracker_make_delta(tracker, source, sample) : NULL;
	bool shown;

	if (!delta)
		return;
	shown = source->wanted && source->kind != PERFGROUP_SOURCE_EXITED;
	tracker->groups[source->group].has_final = true;
	source->finished = true;
	delta->tick = TICK_FINAL;
	/* Samples that never came are lost, except a kept group's: they may be on their way. */
	if (tracker->start.flags & START_STREAMED && !tracker->desc->name)
		delta->lost = sub_or_zero(sample->seq, source->seq);
	/* A sampled group's streamed rows are its overflows; its totals get none. */
	if (tracker->desc->groups[source->group].sampled && tracker->start.flags & START_STREAMED)
		delta->aggr = (struct aggr_id){ .kind = AGGR_HIDDEN, .cpu = -1 };
	if (source->kind == PERFGROUP_SOURCE_EXITED)
		tracker->state.flags |= delta->flags & ROW_DETACHED;
	if (source->aggr.name && tracker->start.flags & START_DELTAS)
		shown &= delta_has_news(delta);
	if (shown)
		reorder_queue_add(tracker->queue, delta);
	else
		free(delta);
	tracker_remember(tracker, source, sample);
}

/* Queues an empty final delta for @source, and lets @fill complete it. */
static void tracker_add_closing(struct delta_tracker *tracker, const struct source *source,
				void (*fill)(struct delta_tracker *, const struct source *,
					     struct delta *))
{
	struct delta *delta = delta_new(tracker->ctx, &source->aggr, source->nr);

	if (!delta)
		return;
	delta->tick = TICK_FINAL;
	for (size_t i = 0; i < source->nr; i++)
		delta->counts[i] = (struct counts){ .event = source->last[i].event };
	fill(tracker, source, delta);
	reorder_queue_add(tracker->queue, delta);
}

/* A thread or cgroup that the final read lacks is gone, and its last sample was lost. */
static bool source_has_vanished(const struct delta_tracker *tracker, const struct source *source)
{
	return !source->finished && source->aggr.name && source->wanted &&
	       tracker->groups[source->group].has_final;
}

static void tracker_close_vanished(struct delta_tracker *tracker, const struct source *source,
				   struct delta *delta)
{
	if (source->kind == PERFGROUP_SOURCE_THREAD)
		counts_add_all(tracker->groups[source->group].exited, source->last, source->nr);
	delta->flags = ROW_GONE | ROW_PARTIAL;
	delta->lost = 1;
	tracker->unseen = sub_or_zero(tracker->unseen, 1);
}

/* What exited threads counted and no row has shown goes to "other", so that nothing vanishes. */
static void tracker_close_exited(struct delta_tracker *tracker, const struct source *source,
				 struct delta *delta)
{
	for (size_t i = 0; i < source->nr; i++) {
		const struct counts *shown = &tracker->groups[source->group].exited[i];
		struct counts *counts = &delta->counts[i];

		counts->count = sub_or_zero(source->last[i].count, shown->count);
		counts->enabled = sub_or_zero(source->last[i].enabled, shown->enabled);
		counts->running = sub_or_zero(source->last[i].running, shown->running);
		counts->state = source->last[i].state;
		counts->scaled = counts->count;
		if (counts->running && counts->running < counts->enabled)
			counts->scaled = saturate(counts_estimate(counts));
	}
}

static void tracker_take_end(void *data)
{
	struct delta_tracker *tracker = data;
	const struct source *source;

	for (source = tracker->sources.first; source; source = source->next) {
		if (source_has_vanished(tracker, source))
			tracker_add_closing(tracker, source, tracker_close_vanished);
	}
	for (source = tracker->sources.first; source; source = source->next) {
		if (source->kind == PERFGROUP_SOURCE_EXITED && source->finished)
			tracker_add_closing(tracker, source, tracker_close_exited);
	}
	if (tracker->unseen)
		ctx_note(
			tracker->ctx,
			"up to %" PRIu64
			" removed cgroups have no row, since samples were lost; parents include them",
			tracker->unseen);
	tracker->state.lost += tracker->unseen;
	/*
	 * A group that stops labels its last thread or cgroup samples with the next tick, which
	 * no CPU takes. Those belong to the final rows.
	 */
	for (size_t i = 0; tracker->desc->split && i < tracker->desc->nr_groups; i++) {
		const struct tracked_group *group = &tracker->groups[i];

		if (group->has_final && tracker->start.flags & START_DELTAS)
			reorder_queue_end_after(tracker->queue, group->cpu_tick);
	}
	reorder_queue_release_all(tracker->queue, &tracker->state);
}

static void tracker_take_datagram_done(void *data)
{
	struct delta_tracker *tracker = data;

	reorder_queue_release(tracker->queue, &tracker->state);
}

static void tracker_take_lost(void *data, uint32_t nr)
{
	struct delta_tracker *tracker = data;

	tracker->unseen += nr;
}

static void tracker_take_start(void *data, const struct record_start *start)
{
	struct delta_tracker *tracker = data;

	tracker->start = *start;
	reorder_queue_start(tracker->queue, start);
}

const struct sample_ops delta_tracker_ops = {
	.streamed = tracker_take_streamed,
	.passed = tracker_take_passed,
	.datagram_done = tracker_take_datagram_done,
	.baseline = tracker_take_baseline,
	.final = tracker_take_final,
	.lost = tracker_take_lost,
	.start = tracker_take_start,
	.end = tracker_take_end,
};

/**
 * delta_tracker_cut_short() - release what is queued, when the records end without RECORD_END
 */
void delta_tracker_cut_short(struct delta_tracker *tracker)
{
	reorder_queue_release_all(tracker->queue, &tracker->state);
}

/**
 * delta_tracker_new() - make a tracker that feeds @queue; delta_tracker_ops feeds it
 *
 * Return: the tracker, or NULL with the failure recorded.
 */
struct delta_tracker *delta_tracker_new(struct context *ctx, const struct description *desc,
					const struct delta_tracker_config *config,
					struct reorder_queue *queue)
{
	struct delta_tracker *tracker = ctx_alloc(ctx, sizeof(*tracker));

	if (!tracker)
		return NULL;
	*tracker = (struct delta_tracker){
		.ctx = ctx,
		.desc = desc,
		.config = *config,
		.queue = queue,
		.filter = cgroup_filter_new(ctx, desc),
		.groups = ctx_alloc(ctx, desc->nr_groups * sizeof(*tracker->groups)),
	};
	if (tracker->filter && tracker->groups)
		return tracker;
	delta_tracker_free(tracker);
	return NULL;
}

/**
 * delta_tracker_free() - free a tracker, which may be NULL
 */
void delta_tracker_free(struct delta_tracker *tracker)
{
	if (!tracker)
		return;
	sources_free(&tracker->sources);
	cgroup_filter_free(tracker->filter);
	ctx_release(tracker->groups);
	ctx_release(tracker);
}
