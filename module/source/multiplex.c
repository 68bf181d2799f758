// SPDX-License-Identifier: GPL-2.0-only
/*
 * Watching for multiplexing. Perf tells nobody when a PMU runs out of counters, but it
 * does start a timer, which the worker can see without disturbing any CPU. Only then
 * are the members read. If they have lost time, the group's rotor starts, and from
 * then on each look ends a batch of their spreads. A look also reads the topdown events of
 * tasks, which go wrong if they are left unread: see base/topdown.c.
 */
#include "base/perf_rotation.h"
#include "source/events.h"
#include "source/multiplex.h"
#include "source/strata.h"
#include "source/sync.h"

/* Rotations in a batch: about one turn of twice as many events as there are counters. */
#define BATCH_ROTATIONS 16

/* Looks take a hundredth of the time at most, however many threads or cgroups there are. */
#define LOOK_SHARE 100

/* With a thrifty rotor, they also take a thousandth of the whole host's time at most. */
#define THRIFTY_LOOK_SHARE 1000

/* So many come at the pace that was asked for, however thrifty the rotor, so that margins come soon. */
#define EARLY_LOOKS 12

/* A look wakes a CPU, so while all that rotate are idle, looks grow rarer up to this. */
#define MAX_IDLE_PAUSE_NS (500 * NSEC_PER_MSEC)

/* Without multiplexing, looks grow rarer up to this. A rotor stops after as long. */
#define MAX_PAUSE_NS (2 * NSEC_PER_SEC)

/* A task's topdown group stops at each task switch, so it is read at least this often. */
#define TOPDOWN_PAUSE_NS (10 * NSEC_PER_MSEC)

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
	multiplex->rotor.is_thrifty = spec->options & PERFGROUP_OPTION_ROTATE_THRIFTILY;
	if (!spec->rotate_ns)
		return 0;
	return zalloc_cpumask_var(&multiplex->rotor.cpus, PG_GFP) &&
			       zalloc_cpumask_var(&multiplex->contended, PG_GFP) ?
		       0 :
		       -ENOMEM;
}

/**
 * pg_multiplex_stop() - stop a group's rotor, and what goes with it
 * @multiplex: the group's, running or not
 * @sources: the group's
 */
void pg_multiplex_stop(struct pg_multiplex *multiplex, struct pg_sources *sources)
{
	pg_rotor_stop(&multiplex->rotor);
	pg_strata_stop(sources);
}

/**
 * pg_multiplex_free() - free all that a group's watch has allocated
 * @multiplex: one that has stopped
 * @sources: the group's, without events
 */
void pg_multiplex_free(struct pg_multiplex *multiplex, struct pg_sources *sources)
{
	pg_strata_free(sources);
	free_cpumask_var(multiplex->rotor.cpus);
	free_cpumask_var(multiplex->contended);
}

static bool counts_topdown_of_tasks(const struct pg_sources *sources)
{
	return !sources->by_cpu && !bitmap_empty(sources->topdown, PERFGROUP_MAX_MEMBERS);
}

/**
 * pg_multiplex_start() - start watching a group that is about to count, if it needs that
 * @multiplex: the group's
 * @sources: those of the group, which is locked
 */
void pg_multiplex_start(struct pg_multiplex *multiplex, struct pg_sources *sources)
{
	struct pg_common *common = sources->common;

	if (!common->spec.rotate_ns && !counts_topdown_of_tasks(sources))
		return;
	multiplex->looked = ktime_get_ns();
	multiplex->pause = 0;
	pg_worker_run_after(&common->worker.watch, 0);
}

/* Whether a member can be multiplexed, and the one before it does not stand for its PMU. */
static bool member_stands_for_pmu(const struct pg_source *source, unsigned int index)
{
	return pg_type_has_counters(source->common->spec.members[index].user.type) &&
	       (!index || source->counters[index].pmu != source->counters[index - 1].pmu);
}

static void source_find_contention(struct pg_source *source, u64 since, struct cpumask *cpus)
{
	struct pg_event_array *array = pg_events_first_array(source);

	if (!array)
		return;
	mutex_lock(&array->lock);
	for (unsigned int i = 0; i < source->nr_members; i++) {
		if (array->events[i] && member_stands_for_pmu(source, i))
			pg_perf_find_rotations(array->events[i], since, cpus);
	}
	mutex_unlock(&array->lock);
}

/* Returns whether the rotor has got a new timer. */
static bool source_add_timers(struct pg_source *source, struct pg_multiplex *multiplex, int cpu,
			      u64 since)
{
	struct pg_event_array *array = pg_events_first_array(source);
	bool any = false;

	for (unsigned int i = 0; array && i < source->nr_members; i++) {
		struct hrtimer *timer = NULL;
		int ret;

		if (!member_stands_for_pmu(source, i))
			continue;
		mutex_lock(&array->lock);
		if (array->events[i])
			timer = pg_perf_rotation_timer(array->events[i], cpu, since);
		mutex_unlock(&array->lock);
		ret = timer ? pg_rotor_add(&multiplex->rotor, cpu, timer) : 0;
		multiplex->failed |= ret < 0;
		any |= ret > 0;
	}
	return any;
}

/* Likewise, for the group's own PMUs on all the contended CPUs. */
static bool multiplex_add_timers(struct pg_multiplex *multiplex, struct pg_sources *sources,
				 u64 since)
{
	struct pg_source *source;
	bool any = false;
	int cpu;

	multiplex->failed = false;
	for_each_cpu(cpu, multiplex->contended) {
		source = sources->by_cpu ? sources->by_cpu[cpu] : NULL;
		if (source && !sources->uncore) {
			any |= source_add_timers(source, multiplex, cpu, since);
			continue;
		}
		/* The events of tasks and of uncore move, so any source's may be on this CPU. */
		pg_for_each_source(source, sources)
			any |= source_add_timers(source, multiplex, cpu, since);
	}
	return any;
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

/* Reads the topdown events of tasks. Returns whether they have run since the last look. */
static bool topdown_refresh(struct pg_multiplex *multiplex, struct pg_sources *sources)
{
	struct pg_source *source = pg_sources_first(sources);
	u64 before = multiplex->topdown_time;
	struct pg_counter *counter;

	if (!counts_topdown_of_tasks(sources))
		return false;
	pg_source_sync(source, PG_SYNC_READ);
	multiplex->topdown_time = 0;
	raw_spin_lock_irq(&source->lock);
	pg_for_each_counter(counter, source)
		multiplex->topdown_time += counter->value.total.running;
	raw_spin_unlock_irq(&source->lock);
	return multiplex->topdown_time != before;
}

static void source_observe(struct pg_source *source, bool restart)
{
	raw_spin_lock_irq(&source->lock);
	for (unsigned int i = 0; i < source->nr_members; i++) {
		pg_spread_observe(&source->spreads[i], &source->counters[i].value.total, restart);
		pg_value_end_batch(&source->counters[i].value);
	}
	if (source->strata)
		pg_strata_observe(source, restart);
	raw_spin_unlock_irq(&source->lock);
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
	multiplex->has_run_topdown = topdown_refresh(multiplex, sources);
	if (!sources->common->spec.rotate_ns || !pg_rotors_are_allowed()) {
		pg_multiplex_stop(multiplex, sources);
		return PG_NOT_MULTIPLEXED;
	}
	multiplex_find(multiplex, sources, since);
	if (cpumask_empty(multiplex->contended)) {
		if (multiplex->looked - multiplex->seen > MAX_PAUSE_NS)
			pg_multiplex_stop(multiplex, sources);
		return PG_NOT_MULTIPLEXED;
	}
	multiplex->seen = multiplex->looked;
	/* With a timer that joins the rotor now, the open batches have been on perf's grid. */
	found = multiplex_add_timers(multiplex, sources, since) ? PG_ROTATION_BEGINS : PG_ROTATING;
	if (multiplex->failed || !multiplex->rotor.running)
		return PG_NOT_MULTIPLEXED;
	pg_strata_start(sources, multiplex->contended);
	WRITE_ONCE(sources->standstill, pg_rotor_pace(&multiplex->rotor).standstill);
	pg_for_each_source(source, sources)
		source_observe(source, found == PG_ROTATION_BEGINS);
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
	bool is_early = multiplex->nr_batches < EARLY_LOOKS;
	u64 turn = pg_spec_rotation(&common->spec);
	unsigned int share = LOOK_SHARE;

	if (multiplex->rotor.running && multiplex->rotor.is_thrifty && !is_early) {
		turn = max_t(u64, turn, pg_rotor_pace(&multiplex->rotor).turn_ns);
		share = max(share, THRIFTY_LOOK_SHARE / num_online_cpus());
	}
	multiplex->nr_batches = multiplex->rotor.running ? multiplex->nr_batches + is_early : 0;
	if (!multiplex->rotor.running)
		multiplex->pause = min_t(u64, longer, MAX_PAUSE_NS);
	else if (pg_rotor_is_idle(&multiplex->rotor))
		multiplex->pause = min_t(u64, longer, MAX_IDLE_PAUSE_NS);
	else
		multiplex->pause = BATCH_ROTATIONS * turn;
	if (multiplex->has_run_topdown) {
		multiplex->pause = min_t(u64, multiplex->pause, TOPDOWN_PAUSE_NS);
		share = LOOK_SHARE;
	}
	pg_worker_run_after(&common->worker.watch, max(multiplex->pause, share * took));
}
