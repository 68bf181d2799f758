// SPDX-License-Identifier: GPL-2.0-only
/* Taking a source's samples on the CPU where it counts: at ticks, and for local reads. */
#include "source/sample.h"
#include "source/strata.h"

#define FLAGS_OF_VALUES \
	(PERFGROUP_SAMPLE_TOGETHER | PERFGROUP_SAMPLE_WRAPPED | PERFGROUP_SAMPLE_SPREADS)

/**
 * pg_source_snapshot_slow() - pg_source_snapshot() for events in any state
 * @source: the source, locked
 * @elsewhere: after -EAGAIN, the CPU on which its events are running
 *
 * Return: as pg_source_snapshot().
 */
int pg_source_snapshot_slow(struct pg_source *source, int *elsewhere)
{
	int ret;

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

/* All the flags of a sample but FLAGS_OF_VALUES. */
static __always_inline u32 source_flags(const struct pg_source *source)
{
	u32 flags = source->flags | READ_ONCE(source->sources->growth_flag);

	if (unlikely(source->gone | source->uncounted | READ_ONCE(source->throttled)))
		flags |= (source->gone ? PERFGROUP_SAMPLE_GONE : 0) |
			 (source->uncounted ? PERFGROUP_SAMPLE_UNCOUNTED : 0) |
			 (READ_ONCE(source->throttled) ? PERFGROUP_SAMPLE_THROTTLED : 0);
	if (source->cpu < 0)
		return flags | pg_sources_task_flags(source->sources);
	return flags | (READ_ONCE(source->sources->detached) ? PERFGROUP_SAMPLE_DETACHED : 0);
}

/* Under the source's lock, in any context. */
static void source_fill(struct pg_source *source, struct perfgroup_sample *sample)
{
	*sample = (struct perfgroup_sample){
		.size = pg_sample_size(source->nr_members),
		.source = source->cpu < 0 ? PERFGROUP_SOURCE_TASKS : PERFGROUP_SOURCE_CPU,
		.nr_values = source->nr_members,
		.flags = source_flags(source),
		.cpu = source->cpu,
		.time_ns = source->time,
		.seq = source->seq,
		.missed = source->missed,
		.breaks = source->breaks,
	};
	if (unlikely(source->strata))
		pg_strata_value(source);
	pg_sample_fill_values(sample, &source->counters->value, sizeof(*source->counters),
			      &(struct pg_spreads){ source->spreads,
						    READ_ONCE(source->sources->standstill) });
	if (source->sources->is_perf_group && !source->recreated)
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
}

/*
 * Queues the totals as a whole sample, and returns it for the caller to finish; or NULL if
 * the queue has no room. Under the source's lock, in any context.
 */
static struct perfgroup_sample *source_push_sample(struct pg_source *source)
{
	struct pg_queue *queue = &source->queue;
	struct pg_counter *counter;
	struct pg_run *run;

	source->seq++;
	queue->used = ALIGN(queue->used, 8);
	run = pg_source_room_for_run(source);
	source->run = run;
	if (!run) {
		source->lost += READ_ONCE(source->sources->delivering);
		return NULL;
	}
	run->steps_size = 0;
	source_fill(source, &run->sample);
	queue->used += offsetof(struct pg_run, sample) + run->sample.size;
	source->queued_time = source->time;
	source->unqueued_ns = 0;
	pg_for_each_counter(counter, source) {
		struct pg_value *value = &counter->value;

		counter->queued_count = value->total.count;
		if (value->level || value->error_state ||
		    !pg_scale_is_settled(&value->scale, &value->total))
			source->run = NULL;
	}
	pg_worker_request(&source->common->worker,
			  queue->used < PG_PIECE_BYTES ? PG_FLUSH : PG_FLUSH_NOW);
	return &run->sample;
}

/*
 * Queues the next sample as a step, if that says it all. Each byte is copied four
 * times on its way to a file, and a step has a tenth of a sample's. @key is an
 * overflow's, and NULL for a tick.
 */
static __always_inline bool source_push_step(struct pg_source *source,
					     const struct perfgroup_overflow_step *key)
{
	u32 key_size = key ? sizeof(*key) : 0, flag = key ? PERFGROUP_SAMPLE_OVERFLOW : 0;
	u32 size = key_size + sizeof(struct perfgroup_step) + source->nr_members * sizeof(u32);
	void *room = pg_queue_room(&source->queue, size);
	struct pg_counter *counter = source->counters;
	u64 running = source->unqueued_ns;
	u64 time = source->time - source->queued_time, wide = time | running;
	struct pg_run *run = source->run;
	struct perfgroup_step *step;
	u32 *counts;

	if (!room || !run || run->sample.breaks != source->breaks ||
	    (run->sample.flags & ~FLAGS_OF_VALUES) != (source_flags(source) | flag))
		return false;
	if (key)
		memcpy(room, key, sizeof(*key));
	step = room + key_size;
	counts = step->counts;
	for (const struct pg_counter *end = counter + source->nr_members; counter < end;
	     counter++) {
		u64 count = counter->value.total.count - counter->queued_count;

		counter->queued_count += count;
		*counts++ = count;
		wide |= count;
	}
	if (wide > U32_MAX)
		return false;
	step->time_ns = time;
	step->running_ns = running;
	source->queued_time += time;
	source->unqueued_ns = 0;
	source->queue.used += size;
	source->seq++;
	run->steps_size += size;
	/* The next sample starts a new run, and asks for the flush. */
	if (run->steps_size >= PG_PIECE_BYTES)
		source->run = NULL;
	return true;
}

static __always_inline void source_push_tick(struct pg_source *source, u64 number)
{
	u64 missed = number - source->last_tick - 1;
	struct perfgroup_sample *sample;

	if (number <= source->last_tick)
		return;
	source->last_tick = number;
	source->tick_due = false;
	if (likely(!missed && source_push_step(source, NULL)))
		return;
	source->missed += missed ? div_u64(missed, source->common->stride) : 0;
	sample = source_push_sample(source);
	if (sample)
		sample->tick = number;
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
	source_push_tick(source, number);
}

/**
 * pg_source_push_overflow() - queue a source's totals as the sample of an overflow
 * @source: the source, locked
 * @ip: where it happened
 *
 * Context: any.
 */
void pg_source_push_overflow(struct pg_source *source, u64 ip)
{
	const struct perfgroup_overflow_step key = { lower_32_bits(ip), upper_32_bits(ip) };
	struct perfgroup_sample *sample;

	if (READ_ONCE(source->sources->forms) & PERFGROUP_FORM_OVERFLOW_STEPS &&
	    source_push_step(source, &key))
		return;
	sample = source_push_sample(source);
	if (sample) {
		sample->flags |= PERFGROUP_SAMPLE_OVERFLOW;
		sample->key = ip;
	}
}

/**
 * pg_source_take_runs() - take what is in a source's queue
 * @source: a source of a locked group
 *
 * Return: consecutive struct pg_run, for pg_run_next().
 */
struct pg_records pg_source_take_runs(struct pg_source *source)
{
	struct pg_records runs;

	raw_spin_lock_irq(&source->lock);
	runs = pg_queue_take(&source->queue);
	source->run = NULL;
	raw_spin_unlock_irq(&source->lock);
	return runs;
}

/**
 * pg_source_tick() - take a tick, or leave it to the service if it takes an IPI or a sleep
 * @tick: the source's
 * @number: which tick
 * @now: the time
 *
 * Context: hard IRQ.
 * Return: false if the tick is to be parked.
 */
bool pg_source_tick(struct pg_tick *tick, u64 number, u64 now)
{
	struct pg_source *source = container_of(tick, struct pg_source, tick);
	bool wanted = true;

	raw_spin_lock(&source->lock);
	if (likely(!pg_source_snapshot(source, &source->last_cpu))) {
		source->time = now;
		/* Charges that left during a stride have its first tick, and so do the rest. */
		if (source->sources->on_sync)
			wanted = source->sources->on_sync(source, number - tick->stride + 1);
		/* A tick that a pause has closed gets no sample, and so could not say that it parks. */
		wanted = wanted || number <= source->last_tick;
		source->flags = wanted ? 0 : PERFGROUP_SAMPLE_QUIET;
		source_push_tick(source, number);
		source->flags = 0;
	} else {
		source->tick_due = true;
		pg_worker_request(&source->common->worker, PG_SERVICE);
	}
	raw_spin_unlock(&source->lock);
	return wanted;
}

static void source_fill_for_read(struct pg_source *source, struct perfgroup_sample *sample)
{
	source_fill(source, sample);
	sample->seq += atomic_read(&source->dropped);
}

/**
 * pg_source_read() - write a source's totals as of its last sync or tick
 * @source: the source
 * @sample: room for pg_sample_max_size() bytes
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
 * @sample: room for pg_sample_max_size() bytes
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
