// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which of the sources' deltas get rows, and in which tick. */
#include "rows/delta_tracker.h"
#include "rows/tracker_reads.h"

static void tracker_note_tick(struct delta_tracker *tracker, struct source *source, uint64_t tick)
{
	struct tracked_group *group = &tracker->groups[source->id.group];

	source->tick = max_u64(source->tick, tick);
	if (source->id.kind == PERFGROUP_SOURCE_CPU)
		group->cpu_tick = max_u64(group->cpu_tick, tick);
}

static bool tracker_shows_tick(const struct delta_tracker *tracker, uint64_t tick)
{
	return !(tracker->start->flags & START_DELTAS) || tick > tracker->start->baseline_tick ||
	       tracker->config.totals;
}

/* If a pause or an end comes before a kept group's first whole interval, the part before is shown. */
static void tracker_keep_early(struct delta_tracker *tracker, const struct delta *delta,
			       uint64_t tick)
{
	if (tracker->desc->name)
		early_deltas_add(tracker->ctx, &tracker->early, delta, tick);
}

/* A kept group streams on after its final read, which has the last word. */
static bool tracker_is_past_final(struct delta_tracker *tracker, uint32_t id, uint64_t time)
{
	const struct tracked_group *group = tracker->finals ? tracker_find_group(tracker, id) :
							      NULL;

	return group && group->final_time && time > group->final_time;
}

static void tracker_take_streamed(struct delta_tracker *tracker, uint32_t id,
				  const struct perfgroup_sample *sample)
{
	const struct record_start *start = tracker->start;
	bool ticks = start->flags & START_DELTAS;
	struct tracked_group *group;
	struct source *source;
	struct delta *delta;
	uint64_t lost;
	bool shown;

	tracker->step_source = NULL;
	if (tracker_is_past_final(tracker, id, sample->time_ns))
		return;
	source = tracker_source_of(tracker, id, sample);
	if (!source)
		return;
	group = &tracker->groups[source->id.group];
	source->roll_call = group->roll_call;
	/* A thread or cgroup that the baseline lacks, and that is older, had ended by then. */
	if (source->aggr.name && !source->time && sample->time_ns < group->baseline_time) {
		tracker_retire(tracker, source);
		return;
	}
	if (source->finished ||
	    (source->takes_charges ? sample->time_ns <= source->time : sample->seq <= source->seq))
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
	if (ticks || sample->flags & PERFGROUP_SAMPLE_OVERFLOW)
		delta->tick = max_u64(sample_tick(sample), start->baseline_tick + 1);
	shown = source->wanted;
	if (source->takes_charges)
		shown &= tracker_confirm(tracker, source, delta);
	if (shown && !tracker_shows_tick(tracker, sample->tick)) {
		tracker_keep_early(tracker, delta, sample->tick);
		shown = false;
	}
	if (shown && delta->lost && tracker->desc->split && !delta->cpus)
		reorder_queue_note_loss(tracker->queue, source->id.group);
	tracker_pass_on(tracker, delta, shown);
	if (sample->flags & PERFGROUP_SAMPLE_GONE && source->aggr.name)
		tracker_retire(tracker, source);
	else if (source->wanted && delta->is_whole && ticks && !source->takes_charges &&
		 !group->final_time && sample->tick > start->baseline_tick &&
		 sample->tick == source->tick && !(sample->flags & ~PERFGROUP_SAMPLE_TOGETHER))
		tracker->step_source = source;
}

/* After a sample without news, steps change nothing but the tick, the time and the counts. */
static void tracker_take_steps(struct delta_tracker *tracker, struct decoder *decoder)
{
	struct source *source = tracker->step_source;
	struct delta *delta = tracker->delta;

	if (!source)
		return;
	for (; decoder->nr_steps; decoder->nr_steps--) {
		source_step(source, (const void *)decoder->steps, tracker->start, delta);
		decoder->steps += step_size(source->nr);
		delta->tick = ++source->tick;
		reorder_queue_add(tracker->queue, delta);
	}
	tracker_note_tick(tracker, source, source->tick);
}

static void tracker_charge_source(struct delta_tracker *tracker, struct source *source,
				  struct charges charges)
{
	struct delta *delta = tracker->delta;
	struct charge charge;

	source->time = charges.head->time_ns;
	while (charges_next(&charges, &charge)) {
		source_charge(tracker->ctx, source, &charge, tracker->desc, delta);
		delta->tick = max_u64(charge.tick, tracker->start->baseline_tick + 1);
		tracker_note_tick(tracker, source, charge.tick);
		if (!source->wanted || !tracker_finish_charged(tracker, source, charge.cpu, delta))
			continue;
		if (!tracker_shows_tick(tracker, charge.tick)) {
			tracker_keep_early(tracker, delta, charge.tick);
			continue;
		}
		delta->flags |= source->owed_flags;
		source->owed_flags = 0;
		delta->piece_cpu = tracker->desc->interval ? 0 : charge.cpu + 1;
		if (delta->lost)
			reorder_queue_note_loss(tracker->queue, source->id.group);
		reorder_queue_add(tracker->queue, delta);
		delta->piece_cpu = 0;
	}
}

/* A source that is not known had ended by the baseline. */
static void tracker_take_charges(struct delta_tracker *tracker, uint32_t id, struct charges charges)
{
	const struct perfgroup_charges *head = charges.head;

	tracker->step_source = NULL;
	if (tracker_is_past_final(tracker, id, head->time_ns))
		return;
	for (size_t n = 0; n < head->nr_keys; n++) {
		struct source_id wanted = { head->keys[n], head->cpu,
					    description_find_group(tracker->desc, id),
					    head->source };
		struct source *source = sources_look_up(&tracker->sources, &wanted);

		if (source && source->nr != head->nr_values)
			ctx_fail(tracker->ctx, -EBADMSG, "the samples are damaged");
		else if (source && source->takes_charges && !source->finished &&
			 head->time_ns > source->time)
			tracker_charge_source(tracker, source, charges);
	}
}

static void tracker_take_passed(struct delta_tracker *tracker, uint32_t id, uint64_t tick)
{
	size_t group = description_find_group(tracker->desc, id);

	if (group == tracker->desc->nr_groups)
		return;
	reorder_queue_pass(tracker->queue, group, tick);
	if (tracker->early.nr && tick && tick >= tracker->start->baseline_tick) {
		bool is_closed = tracker->decoder.times.closed_ns &&
				 tick == tracker->start->baseline_tick;

		if (is_closed && reorder_queue_reopen(tracker->queue, tick))
			early_deltas_queue(&tracker->early, tracker->queue, tick);
		else if (!is_closed && !group)
			timeline_pass_baseline(tracker->timeline);
	}
	early_deltas_drop(&tracker->early, group, tick);
}

/* Groups pause together, so the first speaks for all. */
static void tracker_take_times(struct delta_tracker *tracker, uint32_t id,
			       const struct perfgroup_times *times)
{
	if (id == tracker->desc->groups->id)
		timeline_take_times(tracker->timeline, times);
}

static void tracker_take_roll_call(struct delta_tracker *tracker, uint32_t id)
{
	struct tracked_group *group = tracker_find_group(tracker, id);

	if (group)
		group->roll_call++;
}

static void tracker_take_roll_call_end(struct delta_tracker *tracker, uint32_t id, uint32_t lost)
{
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

/* Without ticks, only the end shows that all CPUs of a removed cgroup have come. */
static bool tracker_waits_for_end(const struct delta_tracker *tracker)
{
	const struct cpu_view *view = &tracker->config.cpus;

	if (tracker->start->flags & START_DELTAS)
		return false;
	if (tracker->config.in_one_tick && tracker->desc->split)
		return true;
	return tracker->desc->per_cpu ? !view->per_cpu :
					tracker->desc->compact && cpu_view_divides(view);
}

static void tracker_take_datagram(struct delta_tracker *tracker, struct decoder *decoder)
{
	enum decoded found;

	while ((found = decoder_next(decoder))) {
		if (found == DECODED_SAMPLE)
			tracker_take_streamed(tracker, decoder->id, decoder->sample);
		else if (found == DECODED_STEPS)
			tracker_take_steps(tracker, decoder);
		else if (found == DECODED_CHARGES)
			tracker_take_charges(tracker, decoder->id, decoder->charges);
		else if (found == DECODED_PASSED)
			tracker_take_passed(tracker, decoder->id, decoder->number);
		else if (found == DECODED_TIMES)
			tracker_take_times(tracker, decoder->id, &decoder->times);
		else if (found == DECODED_ROLL_CALL)
			tracker_take_roll_call(tracker, decoder->id);
		else
			tracker_take_roll_call_end(tracker, decoder->id, decoder->number);
	}
	if (tracker_waits_for_end(tracker))
		reorder_queue_tidy(tracker->queue);
	else if (!ctx_error(tracker->ctx))
		reorder_queue_release(tracker->queue);
}

/**
 * delta_tracker_feed() - queue a record's deltas, and release the ticks that it completes
 */
void delta_tracker_feed(struct delta_tracker *tracker, enum record_type type, const void *data,
			size_t size)
{
	struct decoder *decoder = &tracker->decoder;

	if (type == RECORD_END)
		tracker_take_end(tracker, size >= sizeof(struct record_end) ? data : NULL);
	if (type != RECORD_DATAGRAM && type != RECORD_BASELINE && type != RECORD_FINAL)
		return;
	decoder_open(decoder, type, data, size);
	if (type == RECORD_DATAGRAM)
		tracker_take_datagram(tracker, decoder);
	else if (type == RECORD_FINAL && tracker->desc->name &&
		 tracker->start->flags & START_DELTAS)
		tracker_hold_final(tracker, decoder, data, size);
	else
		tracker_take_read(tracker, type, decoder);
}

/**
 * delta_tracker_state() - what the records so far have said that no delta has
 */
const struct stream_state *delta_tracker_state(const struct delta_tracker *tracker)
{
	return &tracker->state;
}

/**
 * delta_tracker_new() - make a tracker that feeds @queue, and tells @timeline the module's times
 *
 * Return: the tracker, or NULL with the failure recorded.
 */
struct delta_tracker *delta_tracker_new(struct context *ctx, const struct description *desc,
					const struct delta_tracker_config *config,
					struct timeline *timeline, struct reorder_queue *queue)
{
	struct delta_tracker *tracker = ctx_alloc(ctx, sizeof(*tracker));

	if (!tracker)
		return NULL;
	*tracker = (struct delta_tracker){
		.ctx = ctx,
		.desc = desc,
		.config = *config,
		.start = timeline->start,
		.timeline = timeline,
		.queue = queue,
		.placement = { ctx, desc, cgroup_filter_new(ctx, desc), config->cpus, config->own },
		.groups = ctx_alloc(ctx, desc->nr_groups * sizeof(*tracker->groups)),
		.delta = ctx_alloc(ctx, sizeof(struct delta) +
						PERFGROUP_MAX_MEMBERS * sizeof(struct counts)),
	};
	decoder_init(ctx, &tracker->decoder);
	if (tracker->placement.filter && tracker->groups && tracker->delta)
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
	decoder_release(&tracker->decoder);
	sources_free(&tracker->sources);
	cgroup_filter_free(tracker->placement.filter);
	early_deltas_free(&tracker->early);
	ctx_release(tracker->finals);
	ctx_release(tracker->groups);
	ctx_release(tracker->delta);
	ctx_release(tracker);
}
