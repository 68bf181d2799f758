// SPDX-License-Identifier: GPL-2.0-only
/*
 * From perf's lifetime figures to a source's totals, which cover only the time
 * that the group was enabled, outlive the events, and never fall.
 */
#include "source/totals.h"

/* Members from @first up to the returned index are one event on several types of core. */
static unsigned int hybrid_event_end(const struct pg_spec *spec, unsigned int first)
{
	unsigned int end = first + 1;

	while (spec->members[first].cpus && end < spec->nr_members && spec->members[end].cpus &&
	       spec->members[end].user.id == spec->members[first].user.id)
		end++;
	return end;
}

/* Leaves each type of core's counter only the enabled time that is its own. */
static void hybrid_share_time(const struct pg_spec *spec, struct pg_reading *readings)
{
	for (unsigned int first = 0, end; first < spec->nr_members; first = end) {
		u64 enabled = readings[first].raw.enabled, running = 0;

		end = hybrid_event_end(spec, first);
		if (!spec->members[first].cpus)
			continue;
		for (unsigned int i = first; i < end; i++)
			running += readings[i].raw.running;
		/* With one type's counter, time on other cores looks like multiplexing. */
		if (end == first + 1)
			enabled = running;
		for (unsigned int i = first; i < end; i++) {
			readings[i].raw.enabled =
				pg_scale_share(&readings[i].raw, enabled, running);
			if (!running)
				enabled = 0;
		}
	}
}

/*
 * A pinned event that loses the PMU stops its clocks and enters the error state,
 * but a task's exit erases that state. So tasks also get a software event as a
 * time reference, and a pinned member that lags far behind it has failed. A small
 * lag means nothing: before 6.2 the two are switched by separate clocks.
 */
static void check_time_reference(const struct pg_spec *spec, struct pg_reading *readings)
{
	u64 enabled = readings[spec->nr_members].raw.enabled;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (spec->members[i].user.flags & PERFGROUP_MEMBER_PINNED &&
		    readings[i].raw.enabled < enabled / 2)
			readings[i].state = PG_EVENT_ERROR;
	}
}

static void value_note_state(struct pg_source *source, struct pg_value *value, int state)
{
	if (state == PG_EVENT_ERROR) {
		value->error_state = PERFGROUP_STATE_ERROR;
		source->failed = source->common->spec.flags & PERFGROUP_CREATE_PINNED;
	} else if (state == PG_EVENT_ON) {
		if (value->error_state == PERFGROUP_STATE_GONE) {
			value->error_state = 0;
			source->breaks++;
		}
	} else if (state != PG_EVENT_NONE && source->cpu >= 0 && source->counting &&
		   !value->error_state) {
		/* Only on a CPU is that a loss: a task's events are off until its exec. */
		value->error_state = PERFGROUP_STATE_GONE;
		source->breaks++;
	}
}

static void add_rise(u64 *total, u64 *last, u64 now)
{
	if (now >= *last) {
		*total += now - *last;
		*last = now;
	}
}

static noinline void value_update_slow(struct pg_source *source, struct pg_value *value,
				       const struct pg_reading *reading)
{
	const struct pg_count *raw = &reading->raw;
	struct pg_count *last = &value->last;

	value_note_state(source, value, reading->state);
	if (!source->counting)
		*last = *raw;
	/* Whoever opened an adopted event has reset it: the counts just before are lost. */
	if (raw->count < last->count && !value->level &&
	    source->common->spec.flags & PERFGROUP_CREATE_ADOPT) {
		source->breaks++;
		last->count = 0;
	}
	add_rise(&value->total.count, &last->count, raw->count);
	add_rise(&value->total.enabled, &last->enabled, raw->enabled);
	add_rise(&value->total.running, &last->running, raw->running);
	if (value->level)
		value->total.count = raw->count;
}

/* The usual case, behind one test: this runs at every tick, switch and read. */
static __always_inline bool value_update_fast(struct pg_value *value,
					      const struct pg_reading *reading)
{
	const struct pg_count raw = { reading->raw.count, reading->raw.enabled,
				      reading->raw.running };
	const struct pg_count more = {
		.count = raw.count - value->last.count,
		.enabled = raw.enabled - value->last.enabled,
		.running = raw.running - value->last.running,
	};

	if (unlikely((s64)(more.count | more.enabled | more.running) < 0 ||
		     (reading->state | value->error_state | value->level)))
		return false;
	pg_count_add(&value->total, &more);
	value->last = raw;
	return true;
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
	struct pg_value *value = source->values, *end = value + spec->nr_members;
	bool counting = source->counting;

	if (unlikely(spec->nr_events > spec->nr_members))
		check_time_reference(spec, readings);
	if (unlikely(spec->hybrid))
		hybrid_share_time(spec, readings);
	for (; value < end; value++, readings++) {
		if (unlikely(!counting) || !value_update_fast(value, readings))
			value_update_slow(source, value, readings);
	}
	for (value = source->values; unlikely(source->failed) && value < end; value++) {
		if (value->error_state != PERFGROUP_STATE_ABSENT)
			value->error_state = PERFGROUP_STATE_ERROR;
	}
}
