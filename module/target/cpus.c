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
#include "target/target.h"

static int cpu_open(struct pg_source *source, struct pg_refusal *refusal)
{
	struct pg_event_array *array = pg_event_array_create(source, NULL, NULL, refusal);

	if (IS_ERR(array))
		return PTR_ERR(array);
	pg_source_set_error(source, 0);
	return 0;
}

/* A source without events has no timer, so its sample for the coming tick is queued now. */
static void cpu_announce(struct pg_source *source, u32 error_state)
{
	u64 coming;

	pg_source_set_error(source, error_state);
	if (!source->sources->ticking || !source->used)
		return;
	raw_spin_lock_irq(&source->lock);
	coming = pg_tick_at(source->common, ktime_get_ns()) + 1;
	/* Several changes within one interval all belong to that tick. */
	source->last_tick = min(source->last_tick, coming - 1);
	pg_source_push_tick(source, coming);
	raw_spin_unlock_irq(&source->lock);
}

static void cpu_close(struct pg_source *source)
{
	pg_tick_stop(&source->tick);
	if (source->counting)
		pg_source_sync(source, PG_SYNC_STOP);
	pg_events_release(source);
	cpu_announce(source, PERFGROUP_STATE_GONE);
}

static void cpu_reopen(struct pg_source *source)
{
	struct pg_common *common = source->common;
	bool adopted = pg_spec_adopts(&common->spec);
	int ret = adopted ? -ENODEV : cpu_open(source, NULL);

	if (!ret && common->state == PG_STATE_ENABLED) {
		pg_events_enable(source);
		pg_source_sync(source, PG_SYNC_START);
		if (source->failed)
			pg_events_disable(source);
	}
	if (!ret || source->epoch != pg_tick_cpu_epoch(source->cpu) ||
	    (adopted && common->state == PG_STATE_NEW))
		return;
	/* The CPU is running uncounted: that must show, even if it never had events. */
	pr_notice_ratelimited("group %u cannot count on CPU %d: %pe\n", common->id, source->cpu,
			      ERR_PTR(ret));
	pg_source_use(source);
	/* A CPU's own totals are right as far as they go. A thread's or cgroup's are not. */
	cpu_announce(source, adopted && !common->spec.split ? PERFGROUP_STATE_GONE :
							      PERFGROUP_STATE_UNSUPPORTED);
}

static void cpus_track(struct pg_target *target)
{
	struct pg_source *source;

	pg_for_each_source(source, target->sources) {
		unsigned int epoch = pg_tick_cpu_epoch(source->cpu);

		if (epoch == source->epoch)
			continue;
		source->epoch = epoch;
		if (!list_empty(&source->arrays))
			cpu_close(source);
		if (pg_epoch_is_online(epoch))
			cpu_reopen(source);
	}
}

static int cpus_open(struct pg_target *target, struct pg_refusal *refusal)
{
	struct pg_source *source;

	if (pg_spec_adopts(&target->sources->common->spec))
		return 0;
	pg_for_each_source(source, target->sources) {
		int ret;

		source->epoch = pg_tick_cpu_epoch(source->cpu);
		if (!pg_epoch_is_online(source->epoch))
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		/* A CPU that leaves meanwhile is no error. */
		ret = cpu_open(source, refusal);
		if (ret && source->epoch == pg_tick_cpu_epoch(source->cpu))
			return ret;
	}
	if (!target->sources->has_events)
		return pg_refuse(refusal, -ENODEV, NO_CPU, "none of the group's CPUs is online");
	return 0;
}

static struct pg_source *cpus_adopter(struct pg_target *target,
				      const struct perfgroup_adopt *request,
				      struct pg_refusal *refusal)
{
	struct pg_sources *sources = target->sources;

	if ((u32)request->cpu < nr_cpu_ids && sources->by_cpu[request->cpu])
		return sources->by_cpu[request->cpu];
	return ERR_PTR(
		pg_refuse(refusal, -ENXIO, NO_CPU, "CPU %d is not the group's", request->cpu));
}

const struct pg_target_ops pg_target_cpus = {
	.open = cpus_open,
	.adopter = cpus_adopter,
	.track_cpus = cpus_track,
};

/* Each CPU stands for a package or device, whose driver moves the events when that CPU leaves. */
const struct pg_target_ops pg_target_uncore = {
	.open = cpus_open,
	.adopter = cpus_adopter,
};
