// SPDX-License-Identifier: GPL-2.0-only
/* One pinned timer per CPU, with absolute deadlines, so no drift and no IPIs. */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "base/compat.h"
#include "base/debt.h"
#include "base/ipi.h"
#include "base/tick.h"

#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD

/* Lateness up to this is taken for the cost of the interrupt itself. */
#define MAX_ENTRY_NS (40 * NSEC_PER_USEC)
#define MAX_BACKOFF_NS (10 * NSEC_PER_MSEC)

/* Work that follows from ticks may take more than half the time until it is this far ahead. */
#define CREDIT_NS (20 * NSEC_PER_MSEC)

/* Rests end at multiples of this, so that ticks which have rested share interrupts again. */
#define REST_GRID_NS BIT(20)

/* Some work needs no tick, so that no rest would ever pay for it. */
#define MAX_DEBT_NS (10ULL * NSEC_PER_SEC)

/*
 * All groups' work on a CPU may take half of its time, and each of its ticks has an equal share
 * of that half. While the CPU is in debt, the ticks that are beyond their share rest.
 */
struct pg_timer {
	raw_spinlock_t lock; /* the list, and the ticks on it */
	struct list_head ticks;
	unsigned int nr_ticks;
	struct hrtimer hrtimer;
	u64 rest_until; /* it does not fire before this */
	u64 paid_until; /* when all the work so far will have been half of the time */
	unsigned int epoch; /* counts hotplug changes; odd while online */
};

struct start_request {
	struct pg_tick *tick;
	u64 origin;
	int ret;
};

static DEFINE_PER_CPU(struct pg_timer, pg_timers);
static atomic_t host_epoch;

/* Moves on to the last deadline at or before @now. Ticks in between are missed. */
static void tick_catch_up(struct pg_tick *tick, u64 now)
{
	if (unlikely(now - tick->deadline >= tick->interval)) {
		u64 missed = div64_u64(now - tick->deadline, tick->interval);

		tick->number += missed;
		tick->deadline += missed * tick->interval;
	}
}

static void tick_advance(struct pg_tick *tick)
{
	tick->number++;
	tick->deadline += tick->interval;
}

/*
 * What to allow for the interrupt's entry and exit. A timer that is very late
 * even after a rest is on a machine so slow that those could take all the time.
 */
static u64 timer_overhead(const struct pg_timer *timer, u64 expires, u64 start)
{
	s64 late = start - expires;

	if (likely(late <= MAX_ENTRY_NS))
		return max_t(s64, late, 0);
	return expires == timer->rest_until ? min_t(u64, 4 * late, MAX_BACKOFF_NS) : MAX_ENTRY_NS;
}

static u64 debt_add(u64 paid_until, u64 began, u64 ns)
{
	return pg_debt_add(paid_until, CREDIT_NS, began, 2 * ns);
}

static void timer_charge(struct pg_timer *timer, u64 began, u64 ns)
{
	timer->paid_until = debt_add(timer->paid_until, began, ns);
}

/* Counts @ns, and the firings since the last call, against a tick's share. The timer has them. */
static void tick_charge_share(struct pg_timer *timer, struct pg_tick *tick, u64 now, u64 ns)
{
	ns += tick->busy_ns - tick->charged_ns;
	timer->paid_until = min(timer->paid_until, now + MAX_DEBT_NS);
	tick->paid_until = min(debt_add(tick->paid_until, tick->charged_at, ns * timer->nr_ticks),
			       timer->paid_until);
	tick->charged_ns = tick->busy_ns;
	tick->charged_at = now;
}

/* The number of the first tick that has not fired. Those that a rest skips pass when it ends. */
static u64 tick_first_unfired(const struct pg_tick *tick)
{
	return tick->number == tick->rest_to ? tick->rest_from : tick->number;
}

/* Moves on to the first deadline at which the tick owes nothing. Ticks in between are missed. */
static void tick_rest(struct pg_tick *tick)
{
	u64 skipped;

	if (tick->deadline >= tick->paid_until)
		return;
	skipped = DIV64_U64_ROUND_UP(round_up(tick->paid_until, REST_GRID_NS) - tick->deadline,
				     tick->interval);
	tick->rest_from = tick_first_unfired(tick);
	tick->number += skipped;
	tick->deadline += skipped * tick->interval;
	tick->rest_to = tick->number;
}

/* Rests those that have fired, as far as they are beyond their share. Returns the next deadline. */
static noinline u64 timer_rest_debtors(struct pg_timer *timer, u64 now, u64 overhead)
{
	struct pg_tick *tick;
	u64 next = U64_MAX, took;
	unsigned int nr_fired = 0;

	list_for_each_entry(tick, &timer->ticks, node)
		nr_fired += tick->busy_ns != tick->charged_ns;
	overhead = div_u64(overhead, nr_fired ?: 1);
	list_for_each_entry(tick, &timer->ticks, node) {
		if (tick->busy_ns != tick->charged_ns) {
			tick_charge_share(timer, tick, now, overhead);
			tick_rest(tick);
		}
		next = min(next, tick->deadline);
	}
	/* With many ticks, this is a good part of the interrupt. */
	took = ktime_get_ns() - now;
	timer_charge(timer, now, took);
	timer->rest_until += 2 * took;
	return next;
}

/*
 * Returns the time after a firing that began at @began. The clock is a tenth of what
 * a tick costs, so a lone one that is cheap for its interval is timed only now and then.
 */
static u64 tick_time_firing(struct pg_timer *timer, struct pg_tick *tick, u64 began)
{
	if (!(tick->number % 16) || tick->cost_ns * 16 > tick->interval ||
	    !list_is_singular(&timer->ticks))
		tick->cost_ns = ktime_get_ns() - began;
	tick->busy_ns += tick->cost_ns;
	return began + tick->cost_ns;
}

/* Hard IRQ. */
static enum hrtimer_restart timer_fire(struct hrtimer *hrtimer)
{
	struct pg_timer *timer = container_of(hrtimer, struct pg_timer, hrtimer);
	u64 start = ktime_get_ns(), now = start, next = U64_MAX, overhead;
	u64 expires = ktime_to_ns(hrtimer_get_expires(hrtimer));
	struct pg_tick *tick;

	raw_spin_lock(&timer->lock);
	list_for_each_entry(tick, &timer->ticks, node) {
		if (tick->deadline <= start) {
			tick_catch_up(tick, start);
			if (likely(tick->fire(tick, tick->number * tick->stride, now))) {
				tick_advance(tick);
			} else {
				tick->deadline = U64_MAX;
				WRITE_ONCE(tick->parked, true);
			}
			now = tick_time_firing(timer, tick, now);
		}
		next = min(next, tick->deadline);
	}
	/* The CPU keeps half its time: the timer rests for as long as this interrupt took. */
	overhead = timer_overhead(timer, expires, start);
	timer_charge(timer, start, now - start + overhead);
	timer->rest_until = now + (now - start) + overhead;
	if (unlikely(timer->paid_until > next))
		next = timer_rest_debtors(timer, now, overhead);
	if (next != U64_MAX)
		hrtimer_set_expires(hrtimer, max(next, timer->rest_until));
	raw_spin_unlock(&timer->lock);
	return next == U64_MAX ? HRTIMER_NORESTART : HRTIMER_RESTART;
}

/* Sets the tick for its first deadline after @now. On the timer's CPU, under its lock. */
static void tick_arm(struct pg_timer *timer, struct pg_tick *tick, u64 origin, u64 now)
{
	u64 expires;

	WRITE_ONCE(tick->parked, false);
	tick->number = 0;
	tick->rest_to = 0;
	tick->deadline = origin;
	tick_catch_up(tick, max(now, origin));
	tick_advance(tick);
	tick_rest(tick);
	expires = max(tick->deadline, timer->rest_until);
	if (!hrtimer_is_queued(&timer->hrtimer) ||
	    expires < ktime_to_ns(hrtimer_get_expires(&timer->hrtimer)))
		hrtimer_start(&timer->hrtimer, expires, TIMER_MODE);
}

/* IRQs off, so the timer's callback is not running. */
static void tick_start_here(void *data)
{
	struct pg_timer *timer = this_cpu_ptr(&pg_timers);
	struct start_request *request = data;
	struct pg_tick *tick = request->tick;

	raw_spin_lock(&timer->lock);
	if (pg_epoch_is_online(timer->epoch)) {
		WRITE_ONCE(tick->cpu, smp_processor_id());
		list_add_tail(&tick->node, &timer->ticks);
		timer->nr_ticks++;
		tick_arm(timer, tick, request->origin, ktime_get_ns());
		request->ret = 0;
	}
	raw_spin_unlock(&timer->lock);
}

/**
 * pg_tick_resume() - let a tick that is parked on this CPU fire again
 * @tick: the tick; nothing happens if it has been stopped meanwhile
 * @common: its group
 * @now: the time
 *
 * Context: IRQs off; the runqueue lock may be held.
 */
void pg_tick_resume(struct pg_tick *tick, struct pg_common *common, u64 now)
{
	struct pg_timer *timer = this_cpu_ptr(&pg_timers);

	raw_spin_lock(&timer->lock);
	if (tick->cpu == smp_processor_id() && tick->parked)
		tick_arm(timer, tick, common->origin, now);
	raw_spin_unlock(&timer->lock);
}

/**
 * pg_tick_setup() - initialise a tick, stopped
 * @tick: zeroed
 * @fire: its handler
 */
void pg_tick_setup(struct pg_tick *tick, bool (*fire)(struct pg_tick *, u64, u64))
{
	tick->cpu = -1;
	tick->fire = fire;
}

/**
 * pg_tick_start() - start a stopped tick on its group's grid
 * @tick: the tick
 * @common: the group, locked
 * @cpu: where it is to fire, or -1 for any CPU
 *
 * Return: 0, or -ENXIO if @cpu is offline.
 */
int pg_tick_start(struct pg_tick *tick, struct pg_common *common, int cpu)
{
	struct start_request request = { .tick = tick, .origin = common->origin, .ret = -ENXIO };

	tick->stride = common->stride;
	tick->interval = common->spec.interval * tick->stride;
	tick->cost_ns = tick->interval;
	pg_ipi_call(common, cpu, tick_start_here, &request);
	/* This CPU may be on its way offline. */
	if (request.ret && cpu < 0) {
		for_each_online_cpu(cpu) {
			pg_ipi_call(common, cpu, tick_start_here, &request);
			if (!request.ret)
				break;
		}
	}
	return request.ret;
}

/*
 * The timer whose lock guards @tick. The group's lock serialises starts and stops,
 * so only hotplug can change the tick's CPU meanwhile, and only to none. For a
 * stopped tick any timer will do.
 */
static struct pg_timer *timer_of(struct pg_tick *tick)
{
	/* Pairs with tick_unlink(). */
	int cpu = smp_load_acquire(&tick->cpu);

	return per_cpu_ptr(&pg_timers, cpu < 0 ? raw_smp_processor_id() : cpu);
}

static void tick_unlink(struct pg_timer *timer, struct pg_tick *tick)
{
	list_del(&tick->node);
	timer->nr_ticks--;
	WRITE_ONCE(tick->parked, false);
	/* From here on the owner may free the tick without taking this timer's lock. */
	smp_store_release(&tick->cpu, -1);
}

/**
 * pg_tick_charge() - count work that a tick has caused against its CPU's half of the time
 * @tick: running or not
 * @ns: how long the work took, on whichever CPU
 */
void pg_tick_charge(struct pg_tick *tick, u64 ns)
{
	struct pg_timer *timer = timer_of(tick);

	raw_spin_lock_irq(&timer->lock);
	if (tick->cpu >= 0) {
		u64 now = ktime_get_ns();

		timer_charge(timer, now - ns, ns);
		tick_charge_share(timer, tick, now, ns);
	}
	raw_spin_unlock_irq(&timer->lock);
}

/**
 * pg_tick_charge_cpu() - count another interrupt against this CPU's half of the time
 * @began: when it began
 * @ns: how long it took
 *
 * Context: hard IRQ.
 * Return: the time before which the next must not come.
 */
u64 pg_tick_charge_cpu(u64 began, u64 ns)
{
	struct pg_timer *timer = this_cpu_ptr(&pg_timers);
	u64 rest_until;

	raw_spin_lock(&timer->lock);
	timer_charge(timer, began, ns);
	rest_until = max(began + 2 * ns, timer->paid_until);
	raw_spin_unlock(&timer->lock);
	return rest_until;
}

/**
 * pg_tick_stop() - stop a tick, and wait until it is not firing
 * @tick: running or not
 */
void pg_tick_stop(struct pg_tick *tick)
{
	struct pg_timer *timer = timer_of(tick);

	raw_spin_lock_irq(&timer->lock);
	if (tick->cpu >= 0) {
		tick_unlink(timer, tick);
		if (list_empty(&timer->ticks))
			hrtimer_try_to_cancel(&timer->hrtimer);
	}
	raw_spin_unlock_irq(&timer->lock);
}

/**
 * pg_tick_state() - see how far a tick has got
 * @tick: running or not
 *
 * Return: its state at one instant.
 */
struct pg_tick_state pg_tick_state(struct pg_tick *tick)
{
	struct pg_timer *timer = timer_of(tick);
	struct pg_tick_state state;

	raw_spin_lock_irq(&timer->lock);
	state.running = tick->cpu >= 0;
	state.passed = tick->parked ? U64_MAX : (tick_first_unfired(tick) - 1) * tick->stride;
	state.busy_ns = tick->busy_ns;
	raw_spin_unlock_irq(&timer->lock);
	return state;
}

/**
 * pg_tick_init() - initialise every CPU's timer
 */
void pg_tick_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct pg_timer *timer = per_cpu_ptr(&pg_timers, cpu);

		raw_spin_lock_init(&timer->lock);
		INIT_LIST_HEAD(&timer->ticks);
		hrtimer_setup(&timer->hrtimer, timer_fire, CLOCK_MONOTONIC, TIMER_MODE);
	}
}

/**
 * pg_tick_cpu_online() - hotplug callback: let ticks start on a CPU
 * @cpu: the CPU
 */
void pg_tick_cpu_online(unsigned int cpu)
{
	struct pg_timer *timer = per_cpu_ptr(&pg_timers, cpu);

	raw_spin_lock_irq(&timer->lock);
	WRITE_ONCE(timer->epoch, timer->epoch + 1);
	atomic_inc_return_release(&host_epoch);
	raw_spin_unlock_irq(&timer->lock);
}

/**
 * pg_tick_cpu_offline() - hotplug callback: stop a CPU's ticks
 * @cpu: the CPU
 *
 * Even a pinned timer would move to another CPU if it were left queued.
 */
void pg_tick_cpu_offline(unsigned int cpu)
{
	struct pg_timer *timer = per_cpu_ptr(&pg_timers, cpu);
	struct pg_tick *tick, *next;

	raw_spin_lock_irq(&timer->lock);
	WRITE_ONCE(timer->epoch, timer->epoch + 1);
	atomic_inc_return_release(&host_epoch);
	list_for_each_entry_safe(tick, next, &timer->ticks, node)
		tick_unlink(timer, tick);
	raw_spin_unlock_irq(&timer->lock);
	hrtimer_cancel(&timer->hrtimer);
}

/**
 * pg_tick_cpu_epoch() - count a CPU's comings and goings
 * @cpu: the CPU
 *
 * Return: the count, for pg_epoch_is_online() and to compare with an earlier one.
 */
unsigned int pg_tick_cpu_epoch(unsigned int cpu)
{
	return READ_ONCE(per_cpu_ptr(&pg_timers, cpu)->epoch);
}

/**
 * pg_tick_host_epoch() - count the comings and goings of all CPUs
 *
 * Return: the count, to compare with an earlier one.
 */
unsigned int pg_tick_host_epoch(void)
{
	return atomic_read(&host_epoch);
}
