// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling a group when its first member overflows. The handler may be an NMI,
 * or a tracepoint under any lock, so it only ever tries a lock.
 *
 * The sample limit is kept here rather than by perf_event_refresh(), whose
 * limit is per CPU and is also spent on overflows that give no sample.
 */
#include "source/overflow.h"
#include "source/sample.h"
#include "source/totals.h"

#define WINDOWS_PER_SEC 10

/* Enforces max_overflow_rate, since perf never throttles software events of period 1. */
static bool overflow_is_allowed(struct pg_source *source, u64 now)
{
	if (now >= source->allowance_until) {
		source->allowance_until = now + NSEC_PER_SEC / WINDOWS_PER_SEC;
		source->allowance = DIV_ROUND_UP(READ_ONCE(pg_max_overflow_rate), WINDOWS_PER_SEC);
	}
	if (!source->allowance)
		return false;
	source->allowance--;
	return true;
}

static bool overflow_spend_sample(struct pg_sources *sources)
{
	int left;

	if (!sources->common->spec.sample_limit)
		return true;
	left = atomic_dec_if_positive(&sources->samples_left);
	if (!left)
		pg_worker_request(&sources->common->worker, PG_SERVICE);
	return left >= 0;
}

/* Overflows that gave no sample leave a jump in seq, which a step cannot express. */
static void overflow_count_lost(struct pg_source *source, unsigned int nr)
{
	source->seq += nr;
	source->lost += nr;
	source->run = NULL;
}

/* Returns false if the members cannot be read now. */
static bool overflow_update_totals(struct pg_source *source)
{
	if (likely(!pg_perf_is_changing(source->events, source->nr_members) &&
		   pg_totals_update_fast(source, true)))
		return true;
	if (pg_perf_snapshot_overflow(source->events, source->common->spec.nr_events,
				      source->readings))
		return false;
	pg_totals_update(source, source->readings);
	return true;
}

static void overflow_take_sample(struct pg_source *source, u64 ip)
{
	bool full = READ_ONCE(source->sources->delivering) && !pg_source_room_for_run(source);
	u64 now = max(source->time, ktime_get_mono_fast_ns());
	u32 flags = source->flags;

	if (unlikely(atomic_read(&source->dropped)))
		overflow_count_lost(source, atomic_xchg(&source->dropped, 0));
	/* A sample that is lost does not count against the sample limit. */
	if (full || !overflow_is_allowed(source, now)) {
		overflow_count_lost(source, 1);
		return;
	}
	if (!overflow_spend_sample(source->sources))
		return;
	source->flags = overflow_update_totals(source) ? 0 : PERFGROUP_SAMPLE_STALE;
	source->time = now;
	pg_source_push_overflow(source, ip);
	/* A sleeping read that is under way takes cleared flags to mean newer totals. */
	source->flags = source->flags ? flags : 0;
}

/**
 * pg_overflow() - the overflow handler of a group's first member
 * @event: that member
 * @data: unused
 * @regs: where it overflowed, or NULL
 *
 * Context: NMI, IRQ or any other, with preemption off.
 */
void pg_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pg_source *source = event->overflow_handler_context;
	struct pg_sources *sources = source->sources;
	unsigned long flags;
	u64 ip = 0;

	if (unlikely(pg_perf_is_throttled(event)))
		WRITE_ONCE(source->throttled, true);
	if (!READ_ONCE(source->counting) ||
	    (sources->common->spec.sample_limit && atomic_read(&sources->samples_left) <= 0))
		return;
	/* An interrupt can skid into the kernel, whose addresses were not asked for. */
	if (regs && (user_mode(regs) || !event->attr.exclude_kernel))
		ip = instruction_pointer(regs);

	local_irq_save(flags);
	if (raw_spin_trylock(&source->lock)) {
		if (source->counting)
			overflow_take_sample(source, ip);
		raw_spin_unlock(&source->lock);
	} else {
		atomic_inc(&source->dropped);
	}
	local_irq_restore(flags);
}

/**
 * pg_overflow_interval() - the time between a group's overflows
 * @spec: the group's
 *
 * Return: nanoseconds if the trigger is a clock; otherwise it is unknown, and 0.
 */
u64 pg_overflow_interval(const struct pg_spec *spec)
{
	const struct perfgroup_member *trigger = &spec->members[0].user;

	if (trigger->type != PERF_TYPE_SOFTWARE || trigger->config > PERF_COUNT_SW_TASK_CLOCK)
		return 0;
	return trigger->period;
}
