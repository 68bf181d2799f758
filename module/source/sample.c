// SPDX-License-Identifier: GPL-2.0-only
/* Taking a source's samples on the CPU where it counts: at ticks, and for local reads. */
#include "source/sample.h"
#include "source/totals.h"

/**
 * pg_source_snapshot() - bring a source's totals up to date, in one instant
 * @source: the source, locked
 * @elsewhere: after -EAGAIN, the CPU on which its events are running
 *
 * Context: IRQs off; the runqueue lock may be held.
 * Return: 0, -EAGAIN, or -ENODEV if it takes a sleeping read.
 */
int pg_source_snapshot(struct pg_source *source, int *elsewhere)
{
	int ret;

	lockdep_assert_held(&source->lock);
	if (!source->events)
		return -ENODEV;
	ret = pg_perf_snapshot(source->events, source->common->spec.nr_events, source->readings,
			       elsewhere);
	if (ret)
		return ret;
	pg_totals_update(source, source->readings);
	source->flags = 0;
	return 0;
}

/**
 * pg_source_fill() - write a source's totals as a sample
 * @source: the source, locked
 * @sample: room for pg_sample_size() bytes
 *
 * Context: any.
 */
void pg_source_fill(struct pg_source *source, struct perfgroup_sample *sample)
{
	const struct pg_sources *sources = source->sources;
	unsigned int nr = source->common->spec.nr_members;

	sample->size = pg_sample_size(nr);
	sample->source = PERFGROUP_SOURCE_CPU;
	sample->nr_values = nr;
	sample->flags = source->flags;
	sample->cpu = source->cpu;
	sample->time_ns = source->time;
	sample->tick = 0;
	sample->seq = source->seq;
	sample->missed = source->missed;
	sample->key = 0;
	sample->tid = 0;
	sample->breaks = source->breaks;
	if (pg_values_fill(sample->values, source->values, nr) || sources->is_perf_group)
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
	if (source->gone)
		sample->flags |= PERFGROUP_SAMPLE_GONE;
	if (source->cpu < 0) {
		sample->source = PERFGROUP_SOURCE_TASKS;
		sample->flags |= pg_sources_task_flags(sources);
	} else if (READ_ONCE(sources->detached)) {
		sample->flags |= PERFGROUP_SAMPLE_DETACHED;
	}
}

/**
 * pg_source_publish() - hand what is in a source's ring to the flush
 * @source: the source, locked
 *
 * Context: any.
 */
void pg_source_publish(struct pg_source *source)
{
	pg_ring_publish(&source->ring);
	pg_worker_request(&source->common->worker,
			  pg_ring_is_filling(&source->ring) ? PG_FLUSH_NOW : PG_FLUSH);
}

/**
 * pg_source_push_tick() - queue a source's totals as the sample of a tick
 * @source: the source, locked
 * @number: the tick; nothing happens unless it is later than the source's last
 *
 * Context: IRQs off.
 */
void pg_source_push_tick(struct pg_source *source, u64 number)
{
	struct perfgroup_sample *sample;

	if (number <= source->last_tick)
		return;
	source->missed += number - source->last_tick - 1;
	source->last_tick = number;
	source->tick_due = false;
	source->seq++;
	sample = pg_ring_reserve(&source->ring);
	if (sample) {
		pg_source_fill(source, sample);
		sample->tick = number;
	} else {
		source->lost++;
	}
	pg_source_publish(source);
}

/**
 * pg_source_tick() - take a tick, or leave it to the service if it takes an IPI or a sleep
 * @tick: the source's
 * @number: which tick
 * @now: the time
 *
 * Context: hard IRQ.
 */
void pg_source_tick(struct pg_tick *tick, u64 number, u64 now)
{
	struct pg_source *source = container_of(tick, struct pg_source, tick);

	raw_spin_lock(&source->lock);
	if (likely(!pg_source_snapshot(source, &source->last_cpu))) {
		source->time = now;
		if (source->sources->on_sync)
			source->sources->on_sync(source, number);
		pg_source_push_tick(source, number);
	} else {
		source->tick_due = true;
		pg_worker_request(&source->common->worker, PG_SERVICE);
	}
	raw_spin_unlock(&source->lock);
}

static void source_fill_for_read(struct pg_source *source, struct perfgroup_sample *sample)
{
	pg_source_fill(source, sample);
	sample->seq += atomic_read(&source->dropped);
}

/**
 * pg_source_read() - write a source's totals as of its last sync or tick
 * @source: the source
 * @sample: room for pg_sample_size() bytes
 */
void pg_source_read(struct pg_source *source, struct perfgroup_sample *sample)
{
	raw_spin_lock_irq(&source->lock);
	source_fill_for_read(source, sample);
	raw_spin_unlock_irq(&source->lock);
}

/**
 * pg_source_read_local() - write a source's totals now, if that takes no IPI
 * @source: a source without a split
 * @sample: room for pg_sample_size() bytes
 *
 * This needs no lock on the group. Teardown clears &pg_source.counting under the
 * source's lock before it frees anything, so the group is valid while that is set.
 *
 * Context: under RCU.
 * Return: false if the source is not counting, or is running on another CPU.
 */
bool pg_source_read_local(struct pg_source *source, struct perfgroup_sample *sample)
{
	int elsewhere;
	bool done;

	if (source->cpu >= 0 && source->cpu != raw_smp_processor_id())
		return false;
	raw_spin_lock_irq(&source->lock);
	done = source->counting && !pg_source_snapshot(source, &elsewhere);
	if (done) {
		source->time = ktime_get_ns();
		source_fill_for_read(source, sample);
	}
	raw_spin_unlock_irq(&source->lock);
	return done;
}
