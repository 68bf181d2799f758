// SPDX-License-Identifier: LGPL-2.1-or-later
/* A tracker's sources, from their first sample to their end. */
#include "rows/tracker_state.h"

static void tracker_place_source(struct delta_tracker *tracker, struct source *source,
				 const struct perfgroup_sample *sample)
{
	enum cgroup_match match = placement_take_source(&tracker->placement, source, sample);

	source->wanted = match != CGROUP_UNWANTED;
	if (match == CGROUP_NAMED) {
		source_make_idle_delta(source, tracker->delta);
		tracker->delta->tick = sample->tick;
		reorder_queue_add_idle(tracker->queue, &source->idle_handle, tracker->delta);
	}
}

/**
 * tracker_source_of() - find or make the source of a sample
 *
 * Return: NULL for a sample that is to be skipped: of an unknown group or kind, or after a failure.
 */
struct source *tracker_source_of(struct delta_tracker *tracker, uint32_t id,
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

/**
 * tracker_finish_charged() - finish a delta of a source that takes charges
 *
 * Return: false if its CPU is not wanted.
 */
bool tracker_finish_charged(struct delta_tracker *tracker, struct source *source, int cpu,
			    struct delta *delta)
{
	bool is_divided = placement_divides(&tracker->placement, source);
	bool keeps_scaled = delta_tracker_keeps_scaled(&tracker->config, tracker->desc);

	/* The module's estimate comes later, with a sample, and is for all CPUs. */
	for (size_t i = 0; !keeps_scaled && i < delta->nr; i++)
		counts_scale(&delta->counts[i]);
	if (!(tracker->start->flags & START_DELTAS))
		delta->tick = TICK_FINAL;
	return !is_divided || placement_take_delta(&tracker->placement, source, cpu, delta);
}

/**
 * tracker_confirm() - whether a sample of a source that takes charges has more to say than those
 */
bool tracker_confirm(struct delta_tracker *tracker, struct source *source, struct delta *delta)
{
	bool has_news = !delta_is_idle(delta), is_wanted;

	/* A final read is ahead of the stream. Otherwise only a loss leaves counts to a sample. */
	delta->lost = has_news && (delta->tick != TICK_FINAL || !tracker->desc->name);
	is_wanted = tracker_finish_charged(tracker, source, -1, delta);
	for (size_t i = 0; i < delta->nr; i++)
		has_news |= !wide_is_zero(delta->counts[i].scaled);
	if (is_wanted && (has_news || delta->flags & ROW_GONE))
		return true;
	source->owed_flags |= delta->flags & ROW_OPENED_LATE;
	return false;
}

/**
 * tracker_retire() - forget a thread or cgroup that has ended
 */
void tracker_retire(struct delta_tracker *tracker, struct source *source)
{
	if (aggr_id_is_task(&source->aggr))
		tracker_add_exited(tracker, source);
	reorder_queue_remove_idle(tracker->queue, &source->idle_handle);
	sources_remove(&tracker->sources, source);
	tracker->step_source = NULL;
}

/**
 * tracker_end_vanished() - end a thread or cgroup whose last sample was lost
 */
void tracker_end_vanished(struct delta_tracker *tracker, struct source *source, uint64_t tick,
			  uint64_t lost)
{
	struct delta *delta = tracker->delta;

	source_make_idle_delta(source, delta);
	delta->tick = tick;
	delta->flags = ROW_GONE | ROW_CUT;
	delta->lost = lost;
	if (source->takes_charges)
		tracker_finish_charged(tracker, source, -1, delta);
	if (source->wanted)
		reorder_queue_add(tracker->queue, delta);
	tracker_retire(tracker, source);
}
