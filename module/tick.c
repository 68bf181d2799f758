// SPDX-License-Identifier: GPL-2.0-only
/* One pinned timer per CPU, with absolute deadlines, so no drift and no IPIs. */
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "compat.h"
#include "tick.h"

#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD

/* Lateness up to this is taken for the cost of the interrupt itself. */
#define MAX_ENTRY_NS (40 * NSEC_PER_USEC)
#define MAX_BACKOFF_NS (10 * NSEC_PER_MSEC)

struct pg_clock {
	raw_spinlock_t lock; /* the list, and the ticks on it */
	struct list_head ticks;
	struct hrtimer timer;
	u64 rest_until;
	unsigned int epoch; /* counts hotplug changes; odd while online */
};

struct start_request {
	struct pg_tick *tick;
	u64 origin;
	int ret;
};

static DEFINE_PER_CPU(struct pg_clock, pg_clocks);

/* Moves on to the last deadline at or before @now. Ticks in between are missed. */
static void catch_up(struct pg_tick *tick, u64 now)
{
	if (unlikely(now - tick->deadline >= tick->interval)) {
		u64 missed = div64_u64(now - tick->deadline, tick->interval);

		tick->number += missed;
		tick->deadline += missed * tick->interval;
	}
}

static void advance(struct pg_tick *tick)
{
	tick->number++;
	tick->deadline += tick->interval;
}

/*
 * What to allow for the interrupt's entry and exit. A timer that is very late
 * even after a rest is on a machine so slow that those could take all the time.
 */
static u64 overhead(const struct pg_clock *clock, u64 expires, u64 start)
{
	s64 late = start - expires;

	if (likely(late <= MAX_ENTRY_NS))
		return max_t(s64, late, 0);
	return expires == clock->rest_until ? min_t(u64, 4 * late, MAX_BACKOFF_NS) : MAX_ENTRY_NS;
}

/* Hard IRQ. */
static enum hrtimer_restart clock_fire(struct hrtimer *timer)
{
	struct pg_clock *clock = container_of(timer, struct pg_clock, timer);
	u64 start = ktime_get_ns(), now = start, next = U64_MAX;
	u64 expires = ktime_to_ns(hrtimer_get_expires(timer));
	struct pg_tick *tick;

	raw_spin_lock(&clock->lock);
	list_for_each_entry(tick, &clock->ticks, node) {
		if (tick->deadline <= start) {
			u64 before = now;

			catch_up(tick, start);
			tick->fire(tick, tick->number, now);
			advance(tick);
			now = ktime_get_ns();
			tick->busy_ns += now - before;
		}
		next = min(next, tick->deadline);
	}
	/* However much is asked of it, the CPU gets as long for itself as this took. */
	clock->rest_until = now + (now - start) + overhead(clock, expires, start);
	if (next != U64_MAX)
		hrtimer_set_expires(timer, max(next, clock->rest_until));
	raw_spin_unlock(&clock->lock);
	return next == U64_MAX ? HRTIMER_NORESTART : HRTIMER_RESTART;
}

/* IRQs off, so the timer's callback is not running. */
static void start_here(void *data)
{
	struct pg_clock *clock = this_cpu_ptr(&pg_clocks);
	struct start_request *request = data;
	struct pg_tick *tick = request->tick;

	raw_spin_lock(&clock->lock);
	if (pg_epoch_is_online(clock->epoch)) {
		u64 expires;

		tick->number = 0;
		tick->deadline = request->origin;
		catch_up(tick, max(ktime_get_ns(), request->origin));
		advance(tick);
		WRITE_ONCE(tick->cpu, smp_processor_id());
		list_add_tail(&tick->node, &clock->ticks);
		expires = max(tick->deadline, clock->rest_until);
		if (!hrtimer_is_queued(&clock->timer) ||
		    expires < ktime_to_ns(hrtimer_get_expires(&clock->timer)))
			hrtimer_start(&clock->timer, expires, TIMER_MODE);
		request->ret = 0;
	}
	raw_spin_unlock(&clock->lock);
}

void pg_tick_setup(struct pg_tick *tick, void (*fire)(struct pg_tick *, u64, u64))
{
	tick->cpu = -1;
	tick->fire = fire;
}

/* Starts a stopped tick on @cpu, or on any if that is negative. -ENXIO: it is offline. */
int pg_tick_start(struct pg_tick *tick, int cpu, u64 origin, u64 interval)
{
	struct start_request request = { .tick = tick, .origin = origin, .ret = -ENXIO };

	might_sleep();
	lockdep_assert_irqs_enabled();
	tick->interval = interval;
	smp_call_function_single(cpu < 0 ? raw_smp_processor_id() : cpu, start_here, &request, 1);
	if (request.ret && cpu < 0) {
		for_each_online_cpu(cpu) {
			smp_call_function_single(cpu, start_here, &request, 1);
			if (!request.ret)
				break;
		}
	}
	return request.ret;
}

/*
 * The owner serialises its calls, so only hotplug can change a tick's CPU
 * behind its back, and only to none. For a stopped tick any clock will do.
 */
static struct pg_clock *clock_of(struct pg_tick *tick)
{
	/* Pairs with unlink(). */
	int cpu = smp_load_acquire(&tick->cpu);

	return per_cpu_ptr(&pg_clocks, cpu < 0 ? raw_smp_processor_id() : cpu);
}

static void unlink(struct pg_tick *tick)
{
	list_del(&tick->node);
	/* From here on the owner may free the tick without taking this clock's lock. */
	smp_store_release(&tick->cpu, -1);
}

/* On return the tick is not firing, and will not. */
void pg_tick_stop(struct pg_tick *tick)
{
	struct pg_clock *clock = clock_of(tick);

	raw_spin_lock_irq(&clock->lock);
	if (tick->cpu >= 0) {
		unlink(tick);
		if (list_empty(&clock->ticks))
			hrtimer_try_to_cancel(&clock->timer);
	}
	raw_spin_unlock_irq(&clock->lock);
}

struct pg_tick_state pg_tick_state(struct pg_tick *tick)
{
	struct pg_clock *clock = clock_of(tick);
	struct pg_tick_state state;

	raw_spin_lock_irq(&clock->lock);
	state.running = tick->cpu >= 0;
	state.passed = tick->number - 1;
	state.busy_ns = tick->busy_ns;
	raw_spin_unlock_irq(&clock->lock);
	return state;
}

void pg_tick_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct pg_clock *clock = per_cpu_ptr(&pg_clocks, cpu);

		raw_spin_lock_init(&clock->lock);
		INIT_LIST_HEAD(&clock->ticks);
		hrtimer_setup(&clock->timer, clock_fire, CLOCK_MONOTONIC, TIMER_MODE);
	}
}

void pg_tick_cpu_online(unsigned int cpu)
{
	struct pg_clock *clock = per_cpu_ptr(&pg_clocks, cpu);

	raw_spin_lock_irq(&clock->lock);
	WRITE_ONCE(clock->epoch, clock->epoch + 1);
	raw_spin_unlock_irq(&clock->lock);
}

/* Even a pinned timer would move to another CPU if it were left queued. */
void pg_tick_cpu_offline(unsigned int cpu)
{
	struct pg_clock *clock = per_cpu_ptr(&pg_clocks, cpu);
	struct pg_tick *tick, *next;

	raw_spin_lock_irq(&clock->lock);
	WRITE_ONCE(clock->epoch, clock->epoch + 1);
	list_for_each_entry_safe(tick, next, &clock->ticks, node)
		unlink(tick);
	raw_spin_unlock_irq(&clock->lock);
	hrtimer_cancel(&clock->timer);
}

unsigned int pg_tick_cpu_epoch(unsigned int cpu)
{
	return READ_ONCE(per_cpu_ptr(&pg_clocks, cpu)->epoch);
}
