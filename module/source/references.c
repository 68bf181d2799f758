// SPDX-License-Identifier: GPL-2.0-only
/* What the software events that a group of tasks has as time references say about its members. */
#include "base/perf_rotation.h"
#include "source/events.h"
#include "source/references.h"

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

	for (unsigned int cpu = 0; spec->nr_members + cpu < spec->nr_events; cpu++) {
		if (cpumask_test_cpu(cpu, cpus))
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
		    spec->nr_members + cpumask_last(cpu_present_mask) < spec->nr_events &&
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
	u64 anywhere = 0;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		const struct pg_member *member = &spec->members[i];
		const struct pg_count *raw = &readings[i].raw;
		u64 here, lag;

		if (!(member->user.flags & PERFGROUP_MEMBER_PINNED) || readings[i].may_be_short)
			continue;
		anywhere = anywhere ?: time_anywhere(spec, readings);
		here = member->cpus ? time_on_cpus(spec, readings, member->cpus) : anywhere;
		lag = harmless_lag(source, readings, i, here);
		if (raw->enabled + lag < max(here, anywhere) && raw->running + lag < here)
			readings[i].state = PG_EVENT_ERROR;
	}
}

/**
 * pg_references_apply() - find the pinned members that have failed, and time those of a hybrid
 * @source: a locked source that has time references
 * @readings: one for each of its events; changed
 *
 * Context: any.
 */
void pg_references_apply(const struct pg_source *source, struct pg_reading *readings)
{
	check_time_reference(source, readings);
	if (source->common->spec.hybrid)
		hybrid_share_time(source, readings);
}

static bool members_may_have_waited(struct pg_source *source)
{
	struct pg_event_array *array = pg_events_first_array(source);
	bool any = false;

	if (!array)
		return false;
	mutex_lock(&array->lock);
	for (unsigned int i = 0; i < source->nr_members && !any; i++)
		any = array->events[i] &&
		      pg_perf_event_may_have_waited(array->events[i], source->common->created);
	mutex_unlock(&array->lock);
	return any;
}

/**
 * pg_references_restore_time() - give members the enabled time that exiting children have lost
 * @source: a source of a locked group
 * @readings: from a sleeping read of its events; changed
 *
 * Only a member that waits for a counter loses any, and a time reference never waits. One that
 * lags for another reason, such as a pause by its opener, is exact unless its PMU is crowded.
 *
 * Context: sleeps.
 */
void pg_references_restore_time(struct pg_source *source, struct pg_reading *readings)
{
	const struct pg_spec *spec = &source->common->spec;
	bool waited = false;
	u64 anywhere;

	if (spec->nr_events == spec->nr_members || !pg_spec_can_lose_time(spec))
		return;
	anywhere = time_anywhere(spec, readings);
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		const struct pg_member *member = &spec->members[i];
		struct pg_reading *reading = &readings[i];

		if (reading->raw.enabled >= anywhere || member->cpus ||
		    member->user.flags & PERFGROUP_MEMBER_PINNED ||
		    reading->state == PG_EVENT_ERROR || reading->state == PG_EVENT_REVOKED)
			continue;
		waited = waited || members_may_have_waited(source);
		if (!waited)
			return;
		reading->raw.enabled = anywhere;
	}
}
