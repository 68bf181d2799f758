// SPDX-License-Identifier: GPL-2.0-only
/*
 * From perf's lifetime figures to a source's totals, which cover only the time
 * that the group was enabled, outlive the events, and never fall.
 */
#include "source/references.h"
#include "source/totals.h"

static void value_note_state(struct pg_source *source, struct pg_value *value, int state)
{
	if (state == PG_EVENT_ERROR) {
		value->error_state = PERFGROUP_STATE_ERROR;
		source->run = NULL;
		source->failed = source->common->spec.flags & PERFGROUP_CREATE_PINNED;
	} else if (state == PG_EVENT_ON) {
		if (value->error_state == PERFGROUP_STATE_GONE) {
			value->error_state = 0;
			source->uncounted = false;
			source->breaks++;
		}
	} else if (state == PG_EVENT_REVOKED ||
		   (state != PG_EVENT_NONE && source->cpu >= 0 && source->counting)) {
		/* A task's events are off until its exec, and end at its exit; a CPU's are lost. */
		if (!value->error_state) {
			value->error_state = PERFGROUP_STATE_GONE;
			source->breaks++;
		}
		/* Events that hotplug has ended are made anew, or given up, by the target. */
		if (value->error_state == PERFGROUP_STATE_GONE && state != PG_EVENT_ENDED)
			source->uncounted = true;
	}
}

/*
 * Perf stops the count and both times while it moves an uncore event to another CPU, and while
 * the opener of an adopted event has it disabled. Either can be over before the next reading.
 */
static void counter_note_pause(struct pg_source *source, struct pg_counter *counter,
			       const struct pg_reading *reading)
{
	counter->disabled = reading->disabled;
	if (source->counting && source->cpu >= 0 && reading->state == PG_EVENT_ON &&
	    !counter->value.error_state)
		source->breaks++;
}

/* Perf's counts wrap, so a difference is taken modulo 2^64. Totals never fall. */
static u64 rise(u64 now, u64 before)
{
	return max_t(s64, now - before, 0);
}

/* Returns what the member's totals have risen by. */
static struct pg_count counter_update(struct pg_source *source, struct pg_counter *counter,
				      const struct pg_reading *reading)
{
	struct pg_count *total = &counter->value.total, now = reading->raw, more;

	if (unlikely(reading->disabled != counter->disabled))
		counter_note_pause(source, counter, reading);
	if (unlikely(reading->state != PG_EVENT_ON || counter->value.error_state))
		value_note_state(source, &counter->value, reading->state);
	if (unlikely(!source->counting)) {
		counter->offset = reading->raw;
		pg_count_subtract(&counter->offset, total);
	}
	pg_count_subtract(&now, &counter->offset);
	/* Whoever opened an adopted event has reset it: the counts just before are lost. */
	if (unlikely((s64)(now.count - total->count) < 0) && !counter->value.level &&
	    pg_spec_adopts(&source->common->spec) && !reading->may_be_short) {
		source->breaks++;
		counter->offset.count = -total->count;
		now.count = total->count + reading->raw.count;
	}
	more.count = rise(now.count, total->count);
	more.enabled = rise(now.enabled, total->enabled);
	more.running = rise(now.running, total->running);
	pg_count_add(total, &more);
	if (unlikely(counter->value.level))
		total->count = reading->raw.count;
	return more;
}

/* The fast path is for members that are simply running, and need none of the above. */
static void totals_arm_fast_path(struct pg_source *source, const struct pg_reading *readings)
{
	const struct pg_spec *spec = &source->common->spec;
	u64 clock = 0;

	source->clock = 0;
	if (!source->counting || !source->events || spec->nr_events > spec->nr_members)
		return;
	for (unsigned int i = 0; i < source->nr_members; i++) {
		struct pg_counter *counter = &source->counters[i];

		counter->event = source->events[i];
		counter->tstamp = readings[i].tstamp;
		if (!counter->event)
			continue;
		clock = readings[i].clock;
		if (!clock || counter->value.error_state || counter->value.level)
			return;
	}
	source->clock = clock;
}

/**
 * pg_totals_update() - add what perf has counted since the last reading
 * @source: the source, locked
 * @readings: one for each of its events; changed
 *
 * While the source is not counting, this only moves its baseline.
 *
 * Context: any.
 */
void pg_totals_update(struct pg_source *source, struct pg_reading *readings)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_counter *counter;
	u64 elapsed = 0;

	if (unlikely(spec->nr_events > spec->nr_members))
		pg_references_apply(source, readings);
	for (unsigned int i = 0; i < source->nr_members; i++) {
		struct pg_count more = counter_update(source, &source->counters[i], &readings[i]);

		if (source->sink)
			pg_count_add(&source->sink[i], &more);
		/* A step has one time for all the members. */
		elapsed = i ? elapsed : more.running;
		if (more.enabled != elapsed || more.running != elapsed)
			source->run = NULL;
	}
	source->unqueued_ns += elapsed;
	if (unlikely(source->failed)) {
		pg_for_each_counter(counter, source) {
			if (counter->value.error_state != PERFGROUP_STATE_ABSENT)
				counter->value.error_state = PERFGROUP_STATE_ERROR;
		}
	}
	totals_arm_fast_path(source, readings);
}
