// SPDX-License-Identifier: GPL-2.0-only
/*
 * From perf's lifetime figures to a set's totals, which cover only the time
 * that the group was enabled, outlive the events, and never fall.
 */
#include "fold.h"
#include "group.h"

/* Members from @first up to the returned index are one event on several types of core. */
static unsigned int parts_end(const struct pg_spec *spec, unsigned int first)
{
	unsigned int end = first + 1;

	while (spec->members[first].cpus && end < spec->nr_members && spec->members[end].cpus &&
	       spec->members[end].user.id == spec->members[first].user.id)
		end++;
	return end;
}

static void share_enabled_time(const struct pg_spec *spec, struct pg_reading *readings)
{
	for (unsigned int first = 0, end; first < spec->nr_members; first = end) {
		u64 enabled = readings[first].raw.enabled, running = 0;

		end = parts_end(spec, first);
		if (!spec->members[first].cpus)
			continue;
		for (unsigned int i = first; i < end; i++)
			running += readings[i].raw.running;
		/* On its own, a part cannot tell other cores from multiplexing. */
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
 * A pinned event that loses the PMU stops its clocks and enters the error
 * state, but a task's exit erases the state. So tasks also get a software
 * witness, and a pinned member that lags far behind it has failed. Not "at
 * all behind": before 6.2 the two are switched by separate clocks.
 */
static void ask_witness(const struct pg_spec *spec, struct pg_reading *readings)
{
	u64 enabled = readings[spec->nr_members].raw.enabled;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (spec->members[i].user.flags & PERFGROUP_MEMBER_PINNED &&
		    readings[i].raw.enabled < enabled / 2)
			readings[i].state = PG_EVENT_ERROR;
	}
}

static void note_state(struct pg_set *set, struct pg_value *value, int state)
{
	if (state == PG_EVENT_ERROR) {
		value->fault = PERFGROUP_STATE_ERROR;
		set->failed = set->group->spec.flags & PERFGROUP_CREATE_PINNED;
	} else if (state == PG_EVENT_ON) {
		if (value->fault == PERFGROUP_STATE_GONE) {
			value->fault = 0;
			set->breaks++;
		}
	} else if (state != PG_EVENT_NONE && set->cpu >= 0 && set->counting && !value->fault) {
		/* On a task, off is "before the exec", and ended is an exit. */
		value->fault = PERFGROUP_STATE_GONE;
		set->breaks++;
	}
}

static void count_fell(struct pg_set *set, struct pg_value *value, struct pg_count *last, u64 count)
{
	if (value->level || !(set->group->spec.flags & PERFGROUP_CREATE_ADOPT))
		return;
	/* Its opener has reset it. What it counted just before that is lost. */
	set->breaks++;
	value->total.count += count;
	last->count = count;
}

static __always_inline void add_rise(u64 *total, u64 *last, u64 now)
{
	if (likely(now >= *last)) {
		*total += now - *last;
		*last = now;
	}
}

/* Any context, with the set's lock held. Until the set counts, this moves its baseline. */
void pg_fold(struct pg_set *set, struct pg_reading *readings)
{
	const struct pg_spec *spec = &set->group->spec;
	unsigned int nr = spec->nr_members;

	if (unlikely(spec->nr_events > nr))
		ask_witness(spec, readings);
	if (unlikely(spec->hybrid))
		share_enabled_time(spec, readings);

	for (unsigned int i = 0; i < nr; i++) {
		const struct pg_count *raw = &readings[i].raw;
		struct pg_value *value = &set->values[i];
		struct pg_count *last = &set->last[i];

		if (unlikely(readings[i].state != PG_EVENT_ON || value->fault))
			note_state(set, value, readings[i].state);
		if (unlikely(!set->counting))
			*last = *raw;
		if (unlikely(raw->count < last->count))
			count_fell(set, value, last, raw->count);
		add_rise(&value->total.count, &last->count, raw->count);
		add_rise(&value->total.enabled, &last->enabled, raw->enabled);
		add_rise(&value->total.running, &last->running, raw->running);
		if (unlikely(value->level))
			value->total.count = raw->count;
	}

	for (unsigned int i = 0; unlikely(set->failed) && i < nr; i++) {
		if (set->values[i].fault != PERFGROUP_STATE_ABSENT)
			set->values[i].fault = PERFGROUP_STATE_ERROR;
	}
}
