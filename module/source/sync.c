// SPDX-License-Identifier: GPL-2.0-only
/* Bringing a source's totals up to date from any CPU: by one IPI, or else by a sleeping read. */
#include "base/ipi.h"
#include "source/events.h"
#include "source/references.h"
#include "source/sample.h"
#include "source/sync.h"
#include "source/totals.h"

/* How often to follow a thread that has moved on before the IPI landed. */
#define MAX_CHASES 8

struct sync_request {
	struct pg_sources *sources;
	struct pg_source *source; /* NULL for that of each CPU that is called */
	const struct cpumask *cpus; /* to call, if there is no @source */
	enum pg_sync why;
	int cpu; /* where @source is to be found, or -1 */
};

/* Under the source's lock, with its totals up to date. */
static void sync_finish(struct pg_source *source, enum pg_sync why, u64 now)
{
	source->time = max(source->time, now);
	source->synced = true;
	if (source->sources->on_sync)
		source->sources->on_sync(source, 0);
	if (why == PG_SYNC_TICK)
		pg_source_push_tick(source, pg_stride_at(source->common, now));
	if (why == PG_SYNC_START || why == PG_SYNC_STOP) {
		WRITE_ONCE(source->counting, why == PG_SYNC_START);
		source->clock = 0;
	}
}

/* IRQs off; usually an IPI handler. */
static void sync_here(void *data)
{
	struct sync_request *request = data;
	struct pg_source *source = request->source ?: request->sources->by_cpu[smp_processor_id()];
	int elsewhere = -1;

	raw_spin_lock(&source->lock);
	if (!pg_source_snapshot(source, &elsewhere))
		sync_finish(source, request->why, ktime_get_ns());
	else if (request->source)
		request->cpu = elsewhere;
	raw_spin_unlock(&source->lock);
}

static void sync_sleeping(struct pg_source *source, enum pg_sync why)
{
	struct pg_reading *readings = source->sources->readings;
	u64 start = ktime_get_ns();

	raw_spin_lock_irq(&source->lock);
	source->flags = PERFGROUP_SAMPLE_SPREAD;
	source->clock = 0;
	raw_spin_unlock_irq(&source->lock);
	pg_events_read_sleeping(source, readings);
	pg_references_restore_time(source, readings);
	raw_spin_lock_irq(&source->lock);
	/* If the flag is gone, a tick has taken a snapshot meanwhile, and has newer figures. */
	if (source->flags)
		pg_totals_update(source, readings);
	sync_finish(source, why, start);
	raw_spin_unlock_irq(&source->lock);
}

/**
 * pg_source_sync() - bring one source's totals up to date
 * @source: a source of a locked group
 * @why: what else is to happen in that instant
 *
 * Context: may sleep.
 */
void pg_source_sync(struct pg_source *source, enum pg_sync why)
{
	struct sync_request request = { .source = source, .why = why, .cpu = source->cpu };

	if (list_empty(&source->arrays))
		return;
	source->synced = false;
	for (int chase = 0; source->events && chase < MAX_CHASES; chase++) {
		/* Events that are not running, as on an offline CPU, can be read from here. */
		if (pg_ipi_call(source->common, request.cpu, sync_here, &request))
			pg_ipi_call(source->common, -1, sync_here, &request);
		if (source->synced)
			return;
	}
	sync_sleeping(source, why);
}

static bool sync_wants_cpu(int cpu, void *data)
{
	struct sync_request *request = data;

	return request->sources->by_cpu[cpu]->events && cpumask_test_cpu(cpu, request->cpus);
}

static void sync_sources(struct pg_sources *sources, const struct cpumask *cpus, enum pg_sync why)
{
	struct sync_request request = { .sources = sources, .cpus = cpus, .why = why };
	struct pg_source *source;

	/* The events of tasks and of uncore move, so they may be on any of @cpus. */
	pg_for_each_source(source, sources)
		source->synced = source->cpu >= 0 && source->events &&
				 !cpumask_test_cpu(source->cpu, cpus);
	if (sources->by_cpu)
		pg_ipi_call_many(sources->common, sync_wants_cpu, sync_here, &request);
	pg_for_each_source(source, sources) {
		if (!source->synced)
			pg_source_sync(source, why);
	}
}

/**
 * pg_sources_sync() - bring all of a group's totals up to date
 * @sources: those of a locked group
 * @why: what else is to happen in that instant
 *
 * It sends one IPI to each of the group's other CPUs, all at once.
 *
 * Context: may sleep.
 */
void pg_sources_sync(struct pg_sources *sources, enum pg_sync why)
{
	sync_sources(sources, cpu_possible_mask, why);
}

/**
 * pg_sources_sync_cpus() - bring the totals of what counts on some CPUs up to date
 * @sources: those of a locked group
 * @cpus: the CPUs
 */
void pg_sources_sync_cpus(struct pg_sources *sources, const struct cpumask *cpus)
{
	sync_sources(sources, cpus, PG_SYNC_READ);
}
