// SPDX-License-Identifier: GPL-2.0-only
/*
 * From perf's lifetime figures to a source's totals, which cover only the time
 * that the group was enabled, outlive the events, and never fall.
 */
#include "base/perf_rotation.h"
#include "source/totals.h"

/* Between two CPUs' clocks, and between a task's two perf contexts at one task switch. */
#define CLOCK_SKEW_NS (20 * NSEC_PER_USEC)
#define SWITCH_SKEW_NS (500 * NSEC_PER_USEC)

/*
 * A task's event for one type of core is enabled wherever the task runs, so perf's two times
 * cannot tell another type of core from multiplexing. Such tasks also get a software event on
 * each CPU, as a time reference: its running time is the task's time on that CPU.
 */
static u64 time_on_cpus(const struct pg_spec *spec, const struct pg_reading *readings,
			const struct cpumask *cpus)
{
	u64 time = 0;
	int cpu;

	for_each_cpu(cpu, cpus) {
		if (spec->nr_members + cpu < spec->nr_events)
			time += readings[spec->nr_members + cpu].raw.running;
	}
	return time;
}

/* The part of member @index's enabled time that was spent on its type of core. */
static u64 time_on_own_type(const struct pg_source *source, const struct pg_reading *readings,
			    unsigned int index)
{
	const struct pg_spec *spec = &source->common->spec;
	const struct pmu *pmu = READ_ONCE(source->counters[index].pmu);
	const struct cpumask *cpus = spec->members[index].cpus;
	const struct pg_count *raw = &readings[index].raw;
	u64 here = time_on_cpus(spec, readings, cpus);
	u64 created = source->common->created;

	if (!pg_perf_has_own_clock(pmu)) {
		/*
		 * The references start after the members, so they miss a wait that is shorter
		 * than that lead. For a task that has been on no other type, perf's figure holds.
		 */
		if (raw->enabled > raw->running && here &&
		    here == time_on_cpus(spec, readings, cpu_possible_mask) &&
		    pg_perf_may_have_waited(pmu, cpus, created))
			return max(here, raw->enabled);
		/* Not from enabled times: Linux 7.3 loses some of those when a child exits. */
		return max(here, raw->running);
	}
	/* With two clocks, an event can seem to lag behind the references without having waited. */
	if (!pg_perf_may_have_waited(pmu, cpus, created))
		return raw->running;
	return pg_enabled_on_core_type(raw, here, readings[spec->nr_members].raw.enabled);
}

static void hybrid_share_time(const struct pg_source *source, struct pg_reading *readings)
{
	for (unsigned int i = 0; i < source->nr_members; i++) {
		if (source->common->spec.members[i].cpus)
			readings[i].raw.enabled = time_on_own_type(source, readings, i);
	}
}

/* A task's time, or a little less. A reference for one CPU can lose enabled time like a member. */
static u64 time_anywhere(const struct pg_spec *spec, const struct pg_reading *readings)
{
	return max(readings[spec->nr_members].raw.enabled,
		   time_on_cpus(spec, readings, cpu_possible_mask));
}

/* A time reference never waits for a counter, so it keeps all the time of a child that exits. */
static void restore_lost_time(const struct pg_spec *spec, struct pg_reading *readings)
{
	u64 anywhere = time_anywhere(spec, readings);

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct pg_reading *reading = &readings[i];

		if (!spec->members[i].cpus && reading->state != PG_EVENT_ERROR &&
		    reading->state != PG_EVENT_REVOKED)
			reading->raw.enabled = max(reading->raw.enabled, anywhere);
	}
}

/*
 * The most by which a member that has not failed can lag behind the time references. Before 6.2 a
 * task switch starts and stops their clocks one after the other; the references count the switches.
 */
static u64 harmless_lag(const struct pg_source *source, const struct pg_reading *readings,
			unsigned int index, u64 time)
{
	const struct pg_spec *spec = &source->common->spec;
	bool has_own_clock = false;
	u64 switches = 1;

	/* The software members of a perf group are timed with its hardware. */
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (i == index || pg_spec_adopts(spec))
			has_own_clock |= pg_perf_has_own_clock(READ_ONCE(source->counters[i].pmu));
	}
	if (!has_own_clock)
		return CLOCK_SKEW_NS;
	for (unsigned int i = spec->nr_members; i < spec->nr_events; i++)
		switches += readings[i].raw.count;
	return min(switches * SWITCH_SKEW_NS, time / 2);
}

/*
 * A pinned event that loses the PMU stops its clocks and enters the error state, but a task's exit
 * erases that state. So tasks also get a software event as a time reference, which starts last and
 * is read first: a pinned member that lags behind it has failed. A member for one type of core is
 * enabled wherever the task runs, and should have been running for its time on that type.
 */
static void check_time_reference(const struct pg_source *source, struct pg_reading *readings)
{
	const struct pg_spec *spec = &source->common->spec;
	u64 anywhere = time_anywhere(spec, readings);

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		const struct pg_member *member = &spec->members[i];
		const struct pg_count *raw = &readings[i].raw;
		u64 here, lag;

		if (!(member->user.flags & PERFGROUP_MEMBER_PINNED) || readings[i].may_be_short)
			continue;
		here = member->cpus ? time_on_cpus(spec, readings, member->cpus) : anywhere;
		lag = harmless_lag(source, readings, i, here);
		if (raw->enabled + lag < max(here, anywhere) && raw->running + lag < here)
			readings[i].state = PG_EVENT_ERROR;
	}
}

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

	if (unlikely(spec->nr_events > spec->nr_members)) {
		check_time_reference(source, readings);
		if (pg_spec_can_lose_time(spec))
			restore_lost_time(spec, readings);
	}
	if (unlikely(spec->hybrid))
		hybrid_share_time(source, readings);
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
