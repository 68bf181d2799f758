// SPDX-License-Identifier: LGPL-2.1-or-later
/* The deltas of the reads at both ends of a stream: the baseline and the final one. */
#include <inttypes.h>

#include "rows/tracker_reads.h"

static void tracker_take_baseline(struct delta_tracker *tracker, uint32_t id,
				  const struct perfgroup_sample *sample)
{
	struct source *source = tracker_source_of(tracker, id, sample);
	bool shown = tracker->config.totals;
	struct delta *delta;

	if (!source)
		return;
	if (sample->source != PERFGROUP_SOURCE_CPU)
		tracker->groups[source->id.group].baseline_time = sample->time_ns;
	delta = tracker_advance(tracker, source, sample);
	delta->flags |= ROW_BASELINE;
	if (placement_divides(&tracker->placement, source))
		shown &= tracker_finish_charged(tracker, source, -1, delta);
	tracker_pass_on(tracker, delta, shown && source->wanted);
	if (sample->source == PERFGROUP_SOURCE_EXITED)
		tracker_add_exited(tracker, source);
}

static void tracker_take_final(struct delta_tracker *tracker, uint32_t id,
			       const struct perfgroup_sample *sample)
{
	struct source *source = tracker_source_of(tracker, id, sample);
	bool streamed = tracker->start->flags & START_STREAMED, shown;
	struct delta *delta;
	uint64_t lost;

	if (!source)
		return;
	/* Samples that never came are lost, except a kept group's: they may be on their way. */
	lost = streamed && !tracker->desc->name ? sub_or_zero(sample->seq, source->seq) : 0;
	shown = source->wanted && sample->source != PERFGROUP_SOURCE_EXITED;
	tracker->groups[source->id.group].has_final = true;
	source->finished = true;
	/* A pause has closed the last tick, or a tick has overtaken the read. */
	if (tracker->finals && !source->aggr.name && !source->takes_charges &&
	    sample->source <= PERFGROUP_SOURCE_TASKS && sample->time_ns <= source->time)
		return;
	delta = tracker_advance(tracker, source, sample);
	delta->tick = TICK_FINAL;
	delta->lost = lost;
	/* A sampled group's streamed rows are its overflows; its totals get none. */
	if (tracker->desc->groups[source->id.group].sampled && streamed)
		delta->aggr = (struct aggr_id){ .kind = AGGR_HIDDEN, .cpu = -1 };
	if (sample->source == PERFGROUP_SOURCE_EXITED)
		tracker->state.flags |= delta->flags & ROW_DETACHED;
	/* A thread or cgroup has one only if it has done something that no row has shown. */
	if (source->aggr.name && tracker->start->flags & START_DELTAS)
		shown &= !delta_is_idle(delta) || delta->flags & ROW_GONE;
	/* All the tasks have a final row even without news, unless it would need a CPU. */
	if (source->takes_charges && !tracker_confirm(tracker, source, delta))
		shown &= !placement_divides(&tracker->placement, source) ||
			 !(tracker->config.cpus.per_cpu || tracker->config.cpus.topology);
	tracker_pass_on(tracker, delta, shown);
}

/* What exited threads counted and no row has shown gets a row, so that nothing vanishes. */
static void tracker_close_exited(struct delta_tracker *tracker, struct source *source)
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
		counts_scale(counts);
	}
	if (!placement_divides(&tracker->placement, source) ||
	    placement_take_delta(&tracker->placement, source, -1, delta))
		reorder_queue_add(tracker->queue, delta);
}

/**
 * tracker_take_read() - take a RECORD_BASELINE or a RECORD_FINAL
 */
void tracker_take_read(struct delta_tracker *tracker, enum record_type type,
		       struct decoder *decoder)
{
	tracker->unseen += decoder->number;
	while (decoder_next(decoder)) {
		if (type == RECORD_FINAL)
			tracker_take_final(tracker, decoder->id, decoder->sample);
		else
			tracker_take_baseline(tracker, decoder->id, decoder->sample);
	}
}

/**
 * tracker_hold_final() - keep a kept group's RECORD_FINAL for the end
 *
 * The read is ahead of the stream, whose ticks and CPUs would be lost to it.
 */
void tracker_hold_final(struct delta_tracker *tracker, struct decoder *decoder, const void *data,
			size_t size)
{
	struct tracked_group *group = tracker_find_group(tracker, decoder->id);

	tracker->finals = tracker->finals ?: strbufs_new(tracker->ctx, tracker->desc->nr_groups);
	if (!group || !tracker->finals)
		return;
	strbuf_add(strbuf_reset(&tracker->finals[group - tracker->groups]), data, size);
	while (decoder_next(decoder))
		group->final_time = max_u64(group->final_time, decoder->sample->time_ns);
}

/**
 * tracker_take_end() - close every source, and release all rows
 */
void tracker_take_end(struct delta_tracker *tracker, const struct record_end *times)
{
	struct source *source, *next;

	/* The read has all that any other source has counted, but no ended thread or cgroup. */
	if (tracker->finals && tracker->desc->split)
		early_deltas_queue(&tracker->early, tracker->queue, TICK_FINAL);
	for (size_t i = 0; tracker->finals && i < tracker->desc->nr_groups; i++) {
		struct strbuf *final = &tracker->finals[i];

		if (!final->length)
			continue;
		decoder_open(&tracker->decoder, RECORD_FINAL, final->data, final->length);
		tracker_take_read(tracker, RECORD_FINAL, &tracker->decoder);
		strbuf_release(final);
	}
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
		if (source->id.kind == PERFGROUP_SOURCE_EXITED && source->finished &&
		    source->wanted)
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

		if (group->has_final && tracker->start->flags & START_DELTAS)
			reorder_queue_end_after(tracker->queue, group->cpu_tick);
	}
	if (tracker->config.in_one_tick && tracker->desc->split &&
	    !(tracker->start->flags & START_DELTAS))
		reorder_queue_keep_for_end(tracker->queue);
	reorder_queue_release_all(tracker->queue, false);
}
