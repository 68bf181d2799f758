// SPDX-License-Identifier: GPL-2.0-only
/*
 * Watching for multiplexing. Perf tells nobody when a PMU runs out of counters, but it
 * does start a timer, which the worker can see without disturbing any CPU. Only then
 * are the members read. If they have lost time, the group's rotor starts, and from
 * then on each look ends a batch of their spreads.
 */
#include "source/events.h"
#include "source/multiplex.h"
#include "source/sync.h"

/* Rotations in a batch: about one turn of twice as many events as there are counters. */
#define BATCH_ROTATIONS 16

/* Looks take a hundredth of the time at most, however many threads or cgroups there are. */
#define LOOK_SHARE 100

/* A look wakes a CPU, so while all that rotate are idle, looks grow rarer up to this. */
#define MAX_IDLE_PAUSE_NS (500 * NSEC_PER_MSEC)

/* Without multiplexing, looks grow rarer up to this. A rotor stops after as long. */
#define MAX_PAUSE_NS (2 * NSEC_PER_SEC)

/**
 * pg_multiplex_init() - initialise a group's watch
 * @multiplex: zeroed; needs pg_multiplex_free() whatever this returns
 * @spec: the group's
 *
 * Return: 0, or -ENOMEM.
 */
int pg_multiplex_init(struct pg_multiplex *multiplex, const struct pg_spec *spec)
{
	multiplex->rotor.mean_ns = spec->rotate_ns;
	if (!spec->rotate_ns)
		return 0;
	return zalloc_cpumask_var(&multiplex->rotor.cpus, PG_GFP) &&
			       zalloc_cpumask_var(&multiplex->contended, PG_GFP) ?
		       0 :
		       -ENOMEM;
}

/**
 * pg_multiplex_free() - free what pg_multiplex_init() allocated
 * @multiplex: one whose rotor has stopped
 */
void pg_multiplex_free(struct pg_multiplex *multiplex)
{
	free_cpumask_var(multiplex->rotor.cpus);
	free_cpumask_var(multiplex->contended);
}

/**
 * pg_multiplex_start() - start watching a group that is about to count, if it rotates
 * @multiplex: the group's
 * @common: the group, locked
 */
void pg_multiplex_start(struct pg_multiplex *multiplex, struct pg_common *common)
{
	if (!common->spec.rotate_ns)
		return;
	multiplex->looked = ktime_get_ns();
	multiplex->pause = 0;
	pg_worker_watch_after(&common->worker, 0);
}

/* Every thread has the same members, so a source's first array has all of their PMUs. */
static void source_find_contention(struct pg_source *source, u64 since, struct cpumask *cpus)
{
	struct pg_event_array *array =
		list_first_entry_or_null(&source->arrays, struct pg_event_array, node);
	const struct pg_spec *spec = &source->common->spec;
	const struct pmu *last = NULL;

	for (unsigned int i = 0; array && i < spec->nr_members; i++) {
		struct perf_event *event = array->events[i];

		if (!event || !pg_type_has_counters(spec->members[i].user.type) ||
		    READ_ONCE(event->pmu) == last)
			continue;
		last = READ_ONCE(event->pmu);
		pg_perf_find_rotations(event, since, cpus);
	}
}

/* Returns whether any member has been off the PMU since the last call. */
static bool source_has_lost_time(struct pg_source *source)
{
	u64 before = source->off_time;
	struct pg_counter *counter;

	source->off_time = 0;
	raw_spin_lock_irq(&source->lock);
	pg_for_each_counter(counter, source)
		source->off_time += counter->value.total.enabled - counter->value.total.running;
	raw_spin_unlock_irq(&source->lock);
	return source->off_time != before;
}

/* Leaves in @contended only the CPUs on which the group's own members are multiplexed. */
static void multiplex_find(struct pg_multiplex *multiplex, struct pg_sources *sources, u64 since)
{
	struct cpumask *cpus = multiplex->contended;
	struct pg_source *source;
	bool any = false;

	cpumask_clear(cpus);
	pg_for_each_source(source, sources)
		source_find_contention(source, since, cpus);
	if (cpumask_empty(cpus))
		return;
	pg_sources_sync_cpus(sources, cpus);
	pg_for_each_source(source, sources) {
		if (source_has_lost_time(source))
			any = true;
		else if (source->cpu >= 0 && source->events)
			cpumask_clear_cpu(source->cpu, cpus);
	}
	if (!any)
		cpumask_clear(cpus);
}

/**
 * pg_multiplex_look() - start or stop a group's rotor as needed, and keep its sources' spreads
 * @multiplex: the group's
 * @sources: the group's, counting
 *
 * Context: may sleep for as long as a counted task holds its perf context.
 * Return: what is to happen to any other spreads.
 */
enum pg_multiplexing pg_multiplex_look(struct pg_multiplex *multiplex, struct pg_sources *sources)
{
	u64 since = multiplex->looked;
	enum pg_multiplexing found;
	struct pg_source *source;

	multiplex->looked = ktime_get_ns();
	if (!pg_rotors_are_allowed()) {
		pg_rotor_stop(&multiplex->rotor);
		return PG_NOT_MULTIPLEXED;
	}
	multiplex_find(multiplex, sources, since);
	if (cpumask_empty(multiplex->contended)) {
		if (multiplex->looked - multiplex->seen > MAX_PAUSE_NS)
			pg_rotor_stop(&multiplex->rotor);
		return PG_NOT_MULTIPLEXED;
	}
	multiplex->seen = multiplex->looked;
	/* On a CPU that joins the rotor now, the open batches have been on perf's grid. */
	found = cpumask_subset(multiplex->contended, multiplex->rotor.cpus) ? PG_ROTATING :
									      PG_ROTATION_BEGINS;
	multiplex->failed = pg_rotor_start(&multiplex->rotor, multiplex->contended);
	if (multiplex->failed)
		return PG_NOT_MULTIPLEXED;
	pg_for_each_source(source, sources) {
		raw_spin_lock_irq(&source->lock);
		for (unsigned int i = 0; i < source->nr_members; i++)
			pg_spread_observe(&source->spreads[i], &source->counters[i].value.total,
					  found);
		raw_spin_unlock_irq(&source->lock);
	}
	return found;
}

/**
 * pg_multiplex_look_again() - set the time of the next look
 * @multiplex: the group's
 * @common: the group, locked and counting
 * @took: the CPU time that this one took
 */
void pg_multiplex_look_again(struct pg_multiplex *multiplex, struct pg_common *common, u64 took)
{
	u64 longer = multiplex->pause + multiplex->pause / 2 + NSEC_PER_MSEC;

	if (!multiplex->rotor.running)
		multiplex->pause = min_t(u64, longer, MAX_PAUSE_NS);
	else if (pg_rotor_is_idle(&multiplex->rotor))
		multiplex->pause = min_t(u64, longer, MAX_IDLE_PAUSE_NS);
	else
		multiplex->pause = BATCH_ROTATIONS * pg_spec_rotation(&common->spec);
	pg_worker_watch_after(&common->worker, max(multiplex->pause, LOOK_SHARE * took));
}
