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

static void add_rise(u64 *total, u64 *last, u64 now)
{
	if (now >= *last) {
		*total += now - *last;
		*last = now;
	}
}

static noinline void fold_any(struct pg_set *set, struct pg_value *value,
			      const struct pg_reading *reading)
{
	const struct pg_count *raw = &reading->raw;
	struct pg_count *last = &value->last;

	note_state(set, value, reading->state);
	if (!set->counting)
		*last = *raw;
	/* Its opener has reset it. What it counted just before that is lost. */
	if (raw->count < last->count && !value->level &&
	    set->group->spec.flags & PERFGROUP_CREATE_ADOPT) {
		set->breaks++;
		last->count = 0;
	}
	add_rise(&value->total.count, &last->count, raw->count);
	add_rise(&value->total.enabled, &last->enabled, raw->enabled);
	add_rise(&value->total.running, &last->running, raw->running);
	if (value->level)
		value->total.count = raw->count;
}

/* The usual case, behind one test: this runs at every tick, switch and read. */
static __always_inline bool fold_plain(struct pg_value *value, const struct pg_reading *reading,
				       struct pg_count *total)
{
	const struct pg_count raw = { reading->raw.count, reading->raw.enabled,
				      reading->raw.running };
	const struct pg_count more = {
		.count = raw.count - value->last.count,
		.enabled = raw.enabled - value->last.enabled,
		.running = raw.running - value->last.running,
	};

	if (unlikely((s64)(more.count | more.enabled | more.running) < 0 ||
		     (reading->state | value->fault | value->level)))
		return false;
	*total = value->total;
	pg_count_add(total, &more);
	value->total = *total;
	value->last = raw;
	return true;
}

static bool is_plain(const struct pg_set *set)
{
	const struct pg_spec *spec = &set->group->spec;

	return set->counting && spec->nr_events == spec->nr_members && !spec->hybrid;
}

/* Any context, with the set's lock held. Until the set counts, this moves its baseline. */
void pg_fold(struct pg_set *set, struct pg_reading *readings)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_value *value = set->values, *end = value + spec->nr_members;
	bool counting = set->counting;
	struct pg_count total;

	if (unlikely(spec->nr_events > spec->nr_members))
		ask_witness(spec, readings);
	if (unlikely(spec->hybrid))
		share_enabled_time(spec, readings);
	for (; value < end; value++, readings++) {
		if (unlikely(!counting) || !fold_plain(value, readings, &total))
			fold_any(set, value, readings);
	}
	for (value = set->values; unlikely(set->failed) && value < end; value++) {
		if (value->fault != PERFGROUP_STATE_ABSENT)
			value->fault = PERFGROUP_STATE_ERROR;
	}
}

/*
 * pg_fold() and then pg_values_fill(), in one pass while every member has always
 * been on the PMU. Folding a reading a second time changes nothing.
 */
bool pg_fold_and_fill(struct pg_set *set, struct pg_reading *readings, struct perfgroup_value *out)
{
	unsigned int nr = set->group->spec.nr_members;
	struct pg_value *value = set->values, *end = value + nr;
	const struct pg_reading *reading = readings;
	struct perfgroup_value *next = out;
	struct pg_count total;

	if (likely(is_plain(set))) {
		while (fold_plain(value, reading++, &total) &&
		       pg_scale_can_skip(&value->scale, &total)) {
			pg_value_fill_plain(next++, value, &total);
			if (++value == end)
				return true;
		}
	}
	pg_fold(set, readings);
	return pg_values_fill(out, set->values, nr);
}
