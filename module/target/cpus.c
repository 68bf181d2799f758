// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs as a target. Perf switches a CPU's events off for good when it goes
 * offline, so they are made anew when it returns. The hotplug callbacks only count
 * the change and ask for the service; all of this runs later.
 */
#include <linux/sched/signal.h>

#include "source/events.h"
#include "source/sample.h"
#include "source/sync.h"
#include "target/cpus.h"

static int cpu_open(struct pg_source *source, struct pg_refusal *refusal)
{
	struct pg_event_array *array = pg_event_array_create(source, NULL, NULL, refusal);

	if (IS_ERR(array))
		return PTR_ERR(array);
	pg_source_set_error(source, 0, false);
	return 0;
}

static void cpu_push_coming_tick(struct pg_source *source)
{
	u64 coming;

	raw_spin_lock_irq(&source->lock);
	coming = max(pg_tick_at(source->common, ktime_get_ns()), source->sources->closed_tick) + 1;
	/* Several changes within one interval all belong to that tick. */
	source->last_tick = min(source->last_tick, coming - 1);
	pg_source_push_tick(source, coming);
	raw_spin_unlock_irq(&source->lock);
}

/**
 * pg_cpu_announce() - tell readers that a source has no events
 * @source: the source
 * @error_state: as for pg_source_set_error()
 * @uncounted: likewise
 *
 * It has no timer either, so its sample for the coming tick is queued now, or
 * by pg_cpus_announce_late() if the group is paused.
 */
void pg_cpu_announce(struct pg_source *source, u32 error_state, bool uncounted)
{
	pg_source_set_error(source, error_state, uncounted);
	if (!source->used)
		return;
	source->unannounced = !source->sources->ticking;
	if (source->sources->ticking)
		cpu_push_coming_tick(source);
}

/**
 * pg_cpus_announce_late() - tell readers of the sources that lost their events during a pause
 * @sources: of a group that has just been enabled
 */
void pg_cpus_announce_late(struct pg_sources *sources)
{
	struct pg_source *source;

	pg_for_each_source(source, sources) {
		if (source->unannounced && sources->ticking && list_empty(&source->arrays))
			cpu_push_coming_tick(source);
		source->unannounced = false;
	}
}

static void cpu_set_recreated(struct pg_source *source, bool recreated)
{
	source->sources->nr_recreated += recreated - source->recreated;
	raw_spin_lock_irq(&source->lock);
	source->recreated = recreated;
	raw_spin_unlock_irq(&source->lock);
}

/**
 * pg_cpu_close() - take a source's last counts, and release its events
 * @source: a CPU's
 */
void pg_cpu_close(struct pg_source *source)
{
	pg_tick_stop(&source->tick);
	if (source->counting)
		pg_source_sync(source, PG_SYNC_STOP);
	pg_events_release(source);
	cpu_set_recreated(source, false);
}

/**
 * pg_cpu_start() - have a source with new events count, if its group does
 * @source: a CPU's
 */
void pg_cpu_start(struct pg_source *source)
{
	if (source->common->state != PG_STATE_ENABLED)
		return;
	pg_events_enable(source);
	pg_source_sync(source, PG_SYNC_START);
	if (source->failed)
		pg_events_disable(source);
}

/**
 * pg_cpu_reopen() - make events for a CPU that has come online
 * @source: the CPU's, without events
 *
 * Only their opener can make adopted events again. Members can stand in for
 * them, unless an event of this CPU has a filter or depends on its leader.
 */
void pg_cpu_reopen(struct pg_source *source)
{
	struct pg_common *common = source->common;
	bool adopts = pg_spec_adopts(&common->spec);
	bool recreates = common->spec.options & PERFGROUP_OPTION_RECREATE;
	u32 state = adopts ? PERFGROUP_STATE_GONE : PERFGROUP_STATE_UNSUPPORTED;
	int ret = -ENODEV;

	source->came_later = true;
	if (!adopts || recreates)
		ret = cpu_open(source, NULL);
	if (!ret) {
		cpu_set_recreated(source, adopts);
		pg_cpu_start(source);
		return;
	}
	if (source->epoch != pg_tick_cpu_epoch(source->cpu))
		return;
	/* The CPU is running uncounted: that must show, even if it never had events. */
	pr_notice_ratelimited("group %u cannot count on CPU %d: %pe\n", common->id, source->cpu,
			      ERR_PTR(ret));
	pg_source_use(source);
	/*
	 * A split's accounts lack this CPU from now on. A maker that asked for stand-ins
	 * knows the flag that says so; for others, the accounts must show an error.
	 */
	if (common->spec.split && !recreates)
		state = PERFGROUP_STATE_UNSUPPORTED;
	pg_cpu_announce(source, state, true);
}

static void cpus_track(struct pg_target *target)
{
	struct pg_source *source;

	if (pg_awaits_adoption(target->sources->common))
		return;
	WRITE_ONCE(target->host_epoch, pg_tick_host_epoch());
	/* A hotplug callback counts the CPU first, and the host after it. */
	smp_rmb();
	pg_for_each_source(source, target->sources) {
		unsigned int epoch = pg_tick_cpu_epoch(source->cpu);

		if (epoch == source->epoch)
			continue;
		if (source->used) {
			pg_cpu_close(source);
			pg_cpu_announce(source, PERFGROUP_STATE_GONE, false);
		}
		WRITE_ONCE(source->epoch, epoch);
		if (pg_epoch_is_online(epoch))
			pg_cpu_reopen(source);
	}
}

/**
 * pg_cpus_open() - &pg_target_ops.open for CPUs
 * @target: the target
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_cpus_open(struct pg_target *target, struct pg_refusal *refusal)
{
	bool adopts = pg_spec_adopts(&target->sources->common->spec);
	struct pg_source *source;

	target->host_epoch = pg_tick_host_epoch();
	pg_for_each_source(source, target->sources) {
		int ret;

		source->epoch = pg_tick_cpu_epoch(source->cpu);
		if (adopts || !pg_epoch_is_online(source->epoch))
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		/* A CPU that leaves meanwhile is no error. */
		ret = cpu_open(source, refusal);
		if (ret && source->epoch == pg_tick_cpu_epoch(source->cpu))
			return ret;
	}
	if (!adopts && !target->sources->has_events)
		return pg_refuse(refusal, -ENODEV, NO_CPU, "none of the group's CPUs is online");
	return 0;
}

/**
 * pg_cpus_adopter() - &pg_target_ops.adopter for CPUs
 * @target: the target
 * @request: names the CPU
 * @refusal: says why not
 *
 * Return: its source, or an ERR_PTR().
 */
struct pg_source *pg_cpus_adopter(struct pg_target *target, const struct perfgroup_adopt *request,
				  struct pg_refusal *refusal)
{
	struct pg_sources *sources = target->sources;

	if ((u32)request->cpu < nr_cpu_ids && sources->by_cpu[request->cpu])
		return sources->by_cpu[request->cpu];
	return ERR_PTR(
		pg_refuse(refusal, -ENXIO, NO_CPU, "CPU %d is not the group's", request->cpu));
}

const struct pg_target_ops pg_target_cpus = {
	.open = pg_cpus_open,
	.adopter = pg_cpus_adopter,
	.track_cpus = cpus_track,
};
