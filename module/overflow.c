// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling a group when its first member overflows. The handler may be an NMI,
 * or a tracepoint under any lock, so it only ever tries a lock.
 *
 * The sample limit is kept here rather than by perf_event_refresh(), whose
 * limit is per CPU and is also spent on overflows that give no sample.
 */
#include <linux/percpu.h>
#include <linux/sched/clock.h>

#include "fold.h"
#include "overflow.h"

#define WINDOWS_PER_SEC 10

struct allowance {
	u64 until;
	unsigned int left;
};

static DEFINE_PER_CPU(struct allowance, allowances);

/* Perf never throttles period-1 software events. An NMI in between miscounts by one. */
static bool is_allowed(u64 now)
{
	struct allowance *allowance = this_cpu_ptr(&allowances);
	unsigned int left = READ_ONCE(allowance->left);

	if (now >= allowance->until) {
		allowance->until = now + NSEC_PER_SEC / WINDOWS_PER_SEC;
		left = DIV_ROUND_UP(READ_ONCE(pg_max_overflow_rate), WINDOWS_PER_SEC);
	}
	if (left)
		WRITE_ONCE(allowance->left, left - 1);
	return left;
}

static bool spend_sample(struct pg_group *group)
{
	int left;

	if (!group->spec.sample_limit)
		return true;
	left = atomic_dec_if_positive(&group->samples_left);
	if (!left)
		pg_worker_request(&group->worker, PG_SERVICE);
	return left >= 0;
}

static void take_sample(struct pg_set *set, u64 ip)
{
	unsigned int dropped = atomic_xchg(&set->dropped, 0);
	struct perfgroup_sample *sample = pg_ring_reserve(&set->ring);

	set->seq += dropped + !sample;
	set->lost += dropped + !sample;
	if (!sample)
		return;
	if (!spend_sample(set->group)) {
		set->ring.open--;
		return;
	}
	set->flags = PERFGROUP_SAMPLE_STALE;
	if (!pg_snapshot_overflow(set->events, set->group->spec.nr_events, set->readings)) {
		pg_fold(set, set->readings);
		set->flags = 0;
	}
	set->time = max(set->time, ktime_get_mono_fast_ns());
	set->seq++;
	pg_set_fill(set, sample);
	sample->flags |= PERFGROUP_SAMPLE_OVERFLOW;
	sample->key = ip;
	pg_set_publish(set);
}

/* NMI, IRQ or any other context, with preemption off. */
void pg_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pg_set *set = event->overflow_handler_context;
	struct pg_group *group = set->group;
	unsigned long flags;
	u64 ip = 0;

	if (!READ_ONCE(set->counting) ||
	    (group->spec.sample_limit && atomic_read(&group->samples_left) <= 0))
		return;
	/* An interrupt can skid into the kernel, whose addresses were not asked for. */
	if (regs && (user_mode(regs) || !event->attr.exclude_kernel))
		ip = instruction_pointer(regs);

	local_irq_save(flags);
	if (is_allowed(local_clock()) && raw_spin_trylock(&set->lock)) {
		if (set->counting)
			take_sample(set, ip);
		raw_spin_unlock(&set->lock);
	} else {
		atomic_inc(&set->dropped);
	}
	local_irq_restore(flags);
}

/* The time between overflows where it is known beforehand, which is for clocks; or 0. */
u64 pg_overflow_interval(const struct pg_spec *spec)
{
	const struct perfgroup_member *trigger = &spec->members[0].user;

	if (trigger->type != PERF_TYPE_SOFTWARE || trigger->config > PERF_COUNT_SW_TASK_CLOCK)
		return 0;
	return trigger->period;
}
