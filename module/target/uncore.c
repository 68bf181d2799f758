// SPDX-License-Identifier: GPL-2.0-only
/*
 * Packages and devices as a target. Each source's CPU stands for one, and the driver
 * moves the events to another of its CPUs when that one leaves. When the last leaves,
 * they end, and are made anew once the source's own CPU is back.
 */
#include <linux/cpu.h>
#include <linux/topology.h>

#include "source/events.h"
#include "target/cpus.h"

static bool package_is_online(int package)
{
	int cpu;

	for_each_online_cpu(cpu) {
		if (topology_physical_package_id(cpu) == package)
			return true;
	}
	return false;
}

static bool event_is_lost(const struct perf_event *event)
{
	return !pg_perf_is_attached(event);
}

static bool package_has_a_source(struct pg_sources *sources, int package)
{
	struct pg_source *source;

	pg_for_each_source(source, sources) {
		if (source->used && source->package == package)
			return true;
	}
	return false;
}

static void uncore_track(struct pg_source *source)
{
	bool lost, cpu_is_back, package_runs;
	unsigned int epoch = source->epoch;

	/* Wait for hotplug to end: our callback runs before the driver's has moved the events. */
	cpus_read_lock();
	lost = pg_events_any(source, event_is_lost);
	source->epoch = pg_tick_cpu_epoch(source->cpu);
	cpu_is_back = pg_epoch_is_online(source->epoch);
	/*
	 * A CPU that has never had events gets them when it comes online, but only if no other
	 * source stands for its package, which would then be counted twice.
	 */
	if (cpu_is_back && !source->used)
		cpu_is_back = epoch != source->epoch &&
			      !package_has_a_source(source->sources,
						    topology_physical_package_id(source->cpu));
	package_runs = source->used && package_is_online(source->package);
	cpus_read_unlock();

	if (lost) {
		pg_cpu_close(source);
		pg_cpu_announce(source, PERFGROUP_STATE_GONE, false);
	}
	if (!list_empty(&source->arrays))
		return;
	/* Another CPU of the package will not do: a PMU may count for less than a package. */
	if (cpu_is_back)
		pg_cpu_reopen(source);
	else if (package_runs != source->uncounted)
		pg_cpu_announce(source, PERFGROUP_STATE_GONE, package_runs);
}

/* Sysfs lists no counter of a package that is offline, so the group's maker could not ask for it. */
static void uncore_note_growth(struct pg_sources *sources)
{
	bool has_grown = false;
	int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		has_grown |= !package_has_a_source(sources, topology_physical_package_id(cpu));
	cpus_read_unlock();
	if (!has_grown || sources->growth_flag)
		return;
	pr_notice_ratelimited("group %u has no events on a package that has come online\n",
			      sources->common->id);
	WRITE_ONCE(sources->growth_flag, PERFGROUP_SAMPLE_UNCOUNTED);
}

/* Not &pg_target_ops.track_cpus, since it waits for hotplug to end. */
static void uncore_service(struct pg_target *target)
{
	struct pg_common *common = target->sources->common;
	unsigned int epoch = pg_tick_host_epoch();
	struct pg_source *source;

	if (epoch == target->host_epoch || pg_awaits_adoption(common))
		return;
	target->host_epoch = epoch;
	pg_for_each_source(source, target->sources)
		uncore_track(source);
	if (common->spec.options & PERFGROUP_OPTION_NOTE_GROWTH)
		uncore_note_growth(target->sources);
}

const struct pg_target_ops pg_target_uncore = {
	.open = pg_cpus_open,
	.adopter = pg_cpus_adopter,
	.service = uncore_service,
};
