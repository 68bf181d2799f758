// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which of the sources' deltas get rows, under which aggr_id and in which tick. */
#include <inttypes.h>

#include "lib/stream/cgroup_filter.h"
#include "lib/stream/delta_tracker.h"
#include "lib/stream/source.h"
#include "lib/util/cpus.h"

struct tracked_group {
	bool has_final;
	uint32_t roll_call; /* how many have begun */
	uint64_t baseline_time;
	uint64_t cpu_tick; /* the latest that a CPU has taken */
	struct counts exited[PERFGROUP_MAX_MEMBERS]; /* of threads that have had rows */
};

struct delta_tracker {
	struct context *ctx;
	const struct description *desc;
	struct reorder_queue *queue;
	struct cgroup_filter *filter;
	struct tracked_group *groups;
	size_t recent_group;
	struct source *steady; /* that of the latest sample, if source_step() can follow it */
	struct delta *delta; /* the one in the making, with room for any group's members */
	uint64_t unseen; /* cgroups whose only sample was lost */
	struct delta_tracker_config config;
	struct record_start start;
	struct stream_state state;
	struct sources sources;
	struct record_end times;
};

/* NULL for an unknown id. */
static __cold struct tracked_group *tracker_find_group(struct delta_tracker *tracker, uint32_t id)
{
	size_t group = description_find_group(tracker->desc, id);

	return group < tracker->desc->nr_groups ? &tracker->groups[group] : NULL;
}

/* Puts one CPU's source into its socket, die, core or node. */
static __cold void tracker_locate_source(struct delta_tracker *tracker, struct source *source)
{
	const struct description *desc = tracker->desc;
	struct aggr_id *aggr = &source->aggr;
	int cpu = source->id.cpu >= 0 ? source->id.cpu : desc->groups[source->id.group].cpu;
	size_t event = source->nr ? source->last[0].event : SIZE_MAX;

	/* What found no cgroup's account is one sum for all CPUs. */
	if (cpu < 0 && aggr->kind == AGGR_OTHER && desc->per_cpu)
		return;
	if (cpu < 0 || cpu >= MAX_CPUS || aggr_id_is_task(aggr) || description_is_sampled(desc))
		ctx_fail(tracker->ctx, -EINVAL,
			 "cannot add up by %s: that takes counts for each CPU, and no :S",
			 topology_names[tracker->config.topology]);
	else if (!desc->topology.nr)
		ctx_fail(
			tracker->ctx, -EINVAL,
			"cannot add up by %s: the CPUs' topology is unknown; an older perfgroup made the file, or sysfs does not have it",
			topology_names[tracker->config.topology]);
	else
		aggr->place = topology_place(&desc->topology, cpu, tracker->config.topology,
					     event < desc->nr_events && desc->events[event].uncore);
	if (aggr->kind < AGGR_PLACE)
		aggr->kind = AGGR_PLACE;
	aggr->cpu = -1;
	aggr->from_cpu = aggr->place ? cpu : 0;
}

/* Decides whose rows a new source goes into, and whether it is wanted at all. */
static noinline __cold void tracker_place_source(struct delta_tracker *tracker,
						 struct source *source,
						 const struct perfgroup_sample *sample)
{
	const struct description_group *group = &tracker->desc->groups[source->id.group];
	enum cgroup_match match = CGROUP_MATCHED;
	struct aggr_id *aggr = &source->aggr;

	*aggr = (struct aggr_id){ .kind = AGGR_OTHER, .cpu = group->cpu, .key = source->id.key };
	if (tracker->desc->per_cpu && tracker->config.per_cpu)
		aggr->cpu = source->id.cpu;
	if (source->id.kind == PERFGROUP_SOURCE_CPU && tracker->desc->split) {
		*aggr = (struct aggr_id){ .kind = AGGR_HIDDEN, .cpu = -1 };
	} else if (source->id.kind == PERFGROUP_SOURCE_CPU) {
		aggr->cpu = tracker->config.per_cpu || group->sampled ? source->id.cpu : -1;
		aggr->kind = aggr->cpu < 0 ? AGGR_ALL : AGGR_CPU;
	} else if (source->id.kind == PERFGROUP_SOURCE_TASKS) {
		aggr->kind = AGGR_ALL;
		match = tracker->desc->split ? CGROUP_NAMED : CGROUP_MATCHED;
	} else if (source->id.kind == PERFGROUP_SOURCE_THREAD) {
		aggr->kind = AGGR_THREAD;
	} else if (source->id.kind == PERFGROUP_SOURCE_PROCESS) {
		aggr->kind = AGGR_PROCESS;
	} else if (source->id.kind == PERFGROUP_SOURCE_EXITED) {
		aggr->kind = AGGR_EXITED;
	} else if (source->id.kind == PERFGROUP_SOURCE_CGROUP) {
		aggr->kind = AGGR_CGROUP;
		match = source_update_name(tracker->ctx, source, sample) ?
				cgroup_filter_match(tracker->filter, aggr->name) :
				CGROUP_UNWANTED;
	}
	if (tracker->config.topology && aggr->kind != AGGR_HIDDEN)
		tracker_locate_source(tracker, source);
	source->wanted = match != CGROUP_UNWANTED;
	if (match == CGROUP_NAMED) {
		source_make_idle_delta(source, tracker->delta);
		tracker->delta->tick = sample->tick;
		reorder_queue_add_standing(tracker->queue, &source->standing, tracker->delta);
	}
}

/* NULL for a sample that is to be skipped: of an unknown group or kind, or after a failure. */
static struct source *tracker_source_of(struct delta_tracker *tracker, uint32_t id,
					const struct perfgroup_sample *sample)
{
	size_t group = tracker->recent_group;
	struct source *source;
	bool is_new;

	if (tracker->desc->groups[group].id != id)
		group = description_find_group(tracker->desc, id);
	if (group == tracker->desc->nr_groups || sample->source > PERFGROUP_SOURCE_PROCESS)
		return NULL;
	tracker->recent_group = group;
	source = sources_find(tracker->ctx, &tracker->sources, group, sample, &is_new);
	if (!source)
		return NULL;
	if (is_new) {
		tracker_place_source(tracker, source, sample);
		if (ctx_error(tracker->ctx))
			return NULL;
	}
	if (aggr_id_is_task(&source->aggr))
		source_update_name(tracker->ctx, source, sample);
	if (sample->source == PERFGROUP_SOURCE_OTHER)
		tracker->state.flags |=
			(sample->flags & PERFGROUP_SAMPLE_LIMIT ? ROW_OVER_LIMIT : 0) |
			(sample->flags & PERFGROUP_SAMPLE_NO_MEMORY ? ROW_NO_MEMORY : 0);
	return source;
}

static struct delta *tracker_advance(struct delta_tracker *tracker, struct source *source,
				     const struct perfgroup_sample *sample)
{
	source_advance(tracker->ctx, source, sample, tracker->desc, &tracker->start,
		       tracker->delta);
	return tracker->delta;
}

/* Queues the delta if it is @shown. What has no tick to wait for holds at once. */
static void tracker_pass_on(struct delta_tracker *tracker, struct delta *delta, bool shown)
{
	if (!shown || !(tracker->start.flags & START_DELTAS)) {
		tracker->state.census.ticking += delta->change.ticking;
		tracker->state.census.uncounted += delta->change.uncounted;
		delta->change = (struct census){};
	}
	if (shown)
		reorder_queue_add(tracker->queue, delta);
	else
		tracker->state.lost_unwanted += delta->lost;
}

/* The module's sum of exited threads has all that @source has counted. */
static void tracker_add_exited(struct delta_tracker *tracker, const struct source *source)
{
	for (size_t i = 0; i < source->nr; i++)
		counts_add(&tracker->groups[source->id.group].exited[i], &source->last[i]);
}

static noinline void tracker_retire(struct delta_tracker *tracker, struct source *source)
{
	if (aggr_id_is_task(&source->aggr))
		tracker_add_exited(tracker, source);
	reorder_queue_remove_standing(tracker->queue, &source->standing);
	sources_remove(&tracker->sources, source);
	tracker->steady = NULL;
}

static void tracker_note_tick(struct delta_tracker *tracker, struct source *source, uint64_t tick)
{
	struct tracked_group *group = &tracker->groups[source->id.group];

	source->tick = max_u64(source->tick, tick);
	if (source->id.kind == PERFGROUP_SOURCE_CPU)
		group->cpu_tick = max_u64(group->cpu_tick, tick);
}

static void tracker_take_streamed(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker_source_of(tracker, id, sample);
	const struct record_start *start = &tracker->start;
	bool ticks = start->flags & START_DELTAS;
	struct tracked_group *group;
	struct delta *delta;
	uint64_t lost;

	tracker->steady = NULL;
	if (!source)
		return;
	group = &tracker->groups[source->id.group];
	source->roll_call = group->roll_call;
	/* A thread or cgroup that the baseline lacks, and that is older, had ended by then. */
	if (source->aggr.name && !source->time && sample->time_ns < group->baseline_time) {
		tracker_retire(tracker, source);
		return;
	}
	if (source->finished || sample->seq <= source->seq)
		return;
	/* A subscriber to every Nth tick has its own seq, which cannot show that this is old. */
	if (ticks && sample->tick <= start->baseline_tick && sample->time_ns < source->time) {
		source->seq = sample->seq;
		return;
	}
	/* The tasks can end between two groups' samples, so leave this tick to the final read. */
	if (sample->flags & PERFGROUP_SAMPLE_GONE && sample->source == PERFGROUP_SOURCE_TASKS &&
	    ticks && !(start->flags & START_COMMAND))
		reorder_queue_end_at(tracker->queue, sample->tick);
	tracker_note_tick(tracker, source, sample->tick);
	lost = sample->seq - source->seq - 1;
	delta = tracker_advance(tracker, source, sample);
	delta->lost = lost;
	if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW)
		delta->tick = sample->time_ns;
	else if (ticks)
		delta->tick = max_u64(sample->tick, start->baseline_tick + 1);
	tracker_pass_on(tracker, delta,
			source->wanted && (!ticks || sample->tick > start->baseline_tick ||
					   tracker->config.totals));
	if (sample->flags & PERFGROUP_SAMPLE_GONE && source->aggr.name)
		tracker_retire(tracker, source);
	else if (source->wanted && delta->is_whole && ticks &&
		 sample->tick > start->baseline_tick && sample->tick == source->tick &&
		 !(sample->flags & ~PERFGROUP_SAMPLE_TOGETHER))
		tracker->steady = source;
}

/* After a sample without news, steps change nothing but the tick, the time and the counts. */
static bool tracker_take_steps(void *data, const void *steps, size_t nr)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker->steady;
	struct delta *delta = tracker->delta;

	if (!source)
		return false;
	for (size_t n = 0; n < nr; n++) {
		source_step(source, (const void *)((const char *)steps + n * step_size(source->nr)),
			    &tracker->start, delta);
		delta->tick = ++source->tick;
		reorder_queue_add(tracker->queue, delta);
	}
	tracker_note_tick(tracker, source, source->tick);
	return true;
}

static void tracker_take_passed(void *data, uint32_t id, uint64_t tick)
{
	struct delta_tracker *tracker = data;
	size_t group = description_find_group(tracker->desc, id);

	if (group < tracker->desc->nr_groups)
		reorder_queue_pass(tracker->queue, group, tick);
}

/* Ends a thread or cgroup whose last sample was lost. */
static __cold void tracker_end_vanished(struct delta_tracker *tracker, struct source *source,
					uint64_t tick, uint64_t lost)
{
	struct delta *delta = tracker->delta;

	source_make_idle_delta(source, delta);
	delta->tick = tick;
	delta->flags = ROW_GONE | ROW_CUT;
	delta->lost = lost;
	if (source->wanted)
		reorder_queue_add(tracker->queue, delta);
	tracker_retire(tracker, source);
}

static __cold void tracker_take_roll_call(void *data, uint32_t id)
{
	struct tracked_group *group = tracker_find_group(data, id);

	if (group)
		group->roll_call++;
}

static __cold void tracker_take_roll_call_end(void *data, uint32_t id, uint32_t lost)
{
	struct delta_tracker *tracker = data;
	struct tracked_group *group = tracker_find_group(tracker, id);
	uint64_t tick = reorder_queue_next_tick(tracker->queue);
	struct source *source, *next;

	for (source = tracker->sources.first; source; source = next) {
		bool is_loss = source->wanted && lost;

		next = source->next;
		if (&tracker->groups[source->id.group] != group || !source->aggr.name ||
		    source->finished || source->roll_call == group->roll_call)
			continue;
		lost -= is_loss;
		tracker_end_vanished(tracker, source, tick ? max_u64(tick, source->tick) : 0,
				     is_loss);
	}
	tracker->state.lost += lost;
}

static __cold void tracker_take_baseline(void *data, uint32_t id,
					 const struct perfgroup_sample *sample)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker_source_of(tracker, id, sample);

	if (!source)
		return;
	if (sample->source != PERFGROUP_SOURCE_CPU)
		tracker->groups[source->id.group].baseline_time = sample->time_ns;
	tracker_pass_on(tracker, tracker_advance(tracker, source, sample),
			tracker->config.totals && source->wanted);
	if (sample->source == PERFGROUP_SOURCE_EXITED)
		tracker_add_exited(tracker, source);
}

/* Whether a thread or cgroup has done anything that no row has shown. */
static bool delta_has_news(const struct delta *delta)
{
	for (size_t i = 0; i < delta->nr; i++) {
		if (!counts_are_idle(&delta->counts[i]))
			return true;
	}
	return delta->flags & ROW_GONE;
}

static __cold void tracker_take_final(void *data, uint32_t id,
				      const struct perfgroup_sample *sample)
{
	struct delta_tracker *tracker = data;
	struct source *source = tracker_source_of(tracker, id, sample);
	bool streamed = tracker->start.flags & START_STREAMED, shown;
	struct delta *delta;
	uint64_t lost;

	if (!source)
		return;
	/* Samples that never came are lost, except a kept group's: they may be on their way. */
	lost = streamed && !tracker->desc->name ? sub_or_zero(sample->seq, source->seq) : 0;
	shown = source->wanted && sample->source != PERFGROUP_SOURCE_EXITED;
	tracker->groups[source->id.group].has_final = true;
	source->finished = true;
	delta = tracker_advance(tracker, source, sample);
	delta->tick = TICK_FINAL;
	delta->lost = lost;
	/* A sampled group's streamed rows are its overflows; its totals get none. */
	if (tracker->desc->groups[source->id.group].sampled && streamed)
		delta->aggr = (struct aggr_id){ .kind = AGGR_HIDDEN, .cpu = -1 };
	if (sample->source == PERFGROUP_SOURCE_EXITED)
		tracker->state.flags |= delta->flags & ROW_DETACHED;
	if (source->aggr.name && tracker->start.flags & START_DELTAS)
		shown &= delta_has_news(delta);
	tracker_pass_on(tracker, delta, shown);
}

/* What exited threads counted and no row has shown gets a row, so that nothing vanishes. */
static __cold void tracker_close_exited(struct delta_tracker *tracker, const struct source *source)
{
	struct delta *delta = tracker->delta;

	source_make_idle_delta(source, delta);
	delta->tick = TICK_FINAL;
	delta->flags = source->flags & PERFGROUP_SAMPLE_PARTIAL ? ROW_OPENED_LATE : 0;
	for (size_t i = 0; i < source->nr; i++) {
		const struct counts *shown = &tracker->groups[source->id.group].exited[i];
		struct counts *counts = &delta->counts[i];

		counts->count = wide_sub_or_zero(source->last[i].count, shown->count);
		counts->enabled = wide_sub_or_zero(source->last[i].enabled, shown->enabled);
		counts->running = wide_sub_or_zero(source->last[i].running, shown->running);
		counts->state = source->last[i].state;
		counts->scaled = counts->count;
		if (!wide_is_zero(counts->running) && !counts_are_whole(counts))
			counts->scaled = wide_from_double(counts_estimate(counts));
	}
	reorder_queue_add(tracker->queue, delta);
}

static __cold void tracker_take_end(void *data, const struct record_end *times)
{
	struct delta_tracker *tracker = data;
	struct source *source, *next;

	if (times) {
		tracker->times = *times;
		tracker->state.times = &tracker->times;
	}
	/* A thread or cgroup that the final read lacks is gone. */
	for (source = tracker->sources.first; source; source = next) {
		next = source->next;
		if (source->finished || !source->aggr.name || !source->wanted ||
		    !tracker->groups[source->id.group].has_final)
			continue;
		tracker_end_vanished(tracker, source, TICK_FINAL, 1);
		tracker->unseen = sub_or_zero(tracker->unseen, 1);
	}
	for (source = tracker->sources.first; source; source = source->next) {
		if (source->id.kind == PERFGROUP_SOURCE_EXITED && source->finished)
			tracker_close_exited(tracker, source);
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

	/* Without ticks, only the end shows that all CPUs of a removed cgroup have come. */
	if (tracker->desc->per_cpu && !tracker->config.per_cpu &&
	    !(tracker->start.flags & START_DELTAS))
		return;
	reorder_queue_release(tracker->queue, &tracker->state);
}

static __cold void tracker_take_lost(void *data, uint32_t nr)
{
	struct delta_tracker *tracker = data;

	tracker->unseen += nr;
}

static __cold void tracker_take_start(void *data, const struct record_start *start)
{
	struct delta_tracker *tracker = data;

	tracker->start = *start;
	reorder_queue_start(tracker->queue, start);
}

const struct sample_ops delta_tracker_ops = {
	.streamed = tracker_take_streamed,
	.steps = tracker_take_steps,
	.passed = tracker_take_passed,
	.roll_call = tracker_take_roll_call,
	.roll_call_end = tracker_take_roll_call_end,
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
__cold void delta_tracker_cut_short(struct delta_tracker *tracker)
{
	reorder_queue_release_all(tracker->queue, &tracker->state);
}

/**
 * delta_tracker_new() - make a tracker that feeds @queue; delta_tracker_ops feeds it
 *
 * Return: the tracker, or NULL with the failure recorded.
 */
__cold struct delta_tracker *delta_tracker_new(struct context *ctx, const struct description *desc,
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
		.delta = ctx_alloc(ctx, sizeof(struct delta) +
						PERFGROUP_MAX_MEMBERS * sizeof(struct counts)),
	};
	if (tracker->filter && tracker->groups && tracker->delta)
		return tracker;
	delta_tracker_free(tracker);
	return NULL;
}

/**
 * delta_tracker_free() - free a tracker, which may be NULL
 */
__cold void delta_tracker_free(struct delta_tracker *tracker)
{
	if (!tracker)
		return;
	sources_free(&tracker->sources);
	cgroup_filter_free(tracker->filter);
	ctx_release(tracker->groups);
	ctx_release(tracker->delta);
	ctx_release(tracker);
}
