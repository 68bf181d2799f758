// SPDX-License-Identifier: GPL-2.0-only
/* Finding, and moving, the timers by which perf rotates events. */
#include "base/compat.h"
#include "base/perf_context.h"
#include "base/perf_rotation.h"

#ifdef pg_mux_context
/* Perf's handler for rotations, once a timer of its has been seen. */
static enum hrtimer_restart (*rotation_handler)(struct hrtimer *timer);

static bool has_rotated(const struct pmu *pmu, int cpu, u64 since)
{
	struct hrtimer *timer = &pg_mux_context_of(pmu, cpu)->hrtimer;

	/* Linux 6.1 sets no timer up for a PMU that counts in the software context, such as msr. */
	if (!ACCESS_PRIVATE(timer, function))
		return false;
	WRITE_ONCE(rotation_handler, ACCESS_PRIVATE(timer, function));
	/* Read without its lock: a torn figure costs one needless look at the counters. */
	return data_race(hrtimer_get_expires(timer)) > (s64)since;
}

static void find_rotation(struct pmu *pmu, int cpu, u64 since, struct cpumask *cpus)
{
	if (has_rotated(pmu, cpu, since))
		cpumask_set_cpu(cpu, cpus);
}

/**
 * pg_perf_may_have_waited() - whether a PMU's events can have lacked a counter on some CPUs
 * @pmu: from pg_perf_traits() of an event that still exists
 * @cpus: the CPUs
 * @since: CLOCK_MONOTONIC
 *
 * Perf starts its rotation timer whenever an event has to wait.
 *
 * Context: any.
 * Return: false if it has had no rotation due on them after @since.
 */
bool pg_perf_may_have_waited(const struct pmu *pmu, const struct cpumask *cpus, u64 since)
{
	int cpu;

	for_each_cpu(cpu, cpus) {
		if (has_rotated(pmu, cpu, since))
			return true;
	}
	return false;
}

/**
 * pg_perf_find_rotations() - find the CPUs on which an event's PMU has lacked counters
 * @event: the event; one on a task stands for every CPU
 * @since: CLOCK_MONOTONIC
 * @cpus: gets those added on which perf has had a rotation due after @since
 *
 * It interrupts none of them.
 */
void pg_perf_find_rotations(struct perf_event *event, u64 since, struct cpumask *cpus)
{
	struct perf_event_context *ctx;
	int cpu;

	local_irq_disable();
	lock_ctx(event, &ctx, false);
	cpu = READ_ONCE(event->cpu);
	if (event_has_pmu(event) && cpu >= 0) {
		find_rotation(event->pmu, cpu, since, cpus);
	} else if (event_has_pmu(event)) {
		for_each_online_cpu(cpu)
			find_rotation(event->pmu, cpu, since, cpus);
	}
	raw_spin_unlock_irq(&ctx->lock);
}

/**
 * pg_perf_rotation_timer() - the timer by which perf has rotated an event's PMU on a CPU
 * @event: the event
 * @cpu: the CPU
 * @since: CLOCK_MONOTONIC
 *
 * Return: an address to compare, since the timer goes with its PMU. NULL if @event
 * is on another CPU, or no rotation has been due after @since.
 */
struct hrtimer *pg_perf_rotation_timer(struct perf_event *event, int cpu, u64 since)
{
	struct perf_event_context *ctx;
	struct hrtimer *timer = NULL;

	local_irq_disable();
	lock_ctx(event, &ctx, false);
	if (event_has_pmu(event) && (event->cpu < 0 || event->cpu == cpu) &&
	    has_rotated(event->pmu, cpu, since))
		timer = &pg_mux_context_of(event->pmu, cpu)->hrtimer;
	raw_spin_unlock_irq(&ctx->lock);
	return timer;
}

/**
 * pg_perf_is_rotation_timer() - whether a timer is one by which perf rotates events
 * @timer: one whose handler is about to run
 *
 * Return: true if so.
 */
bool pg_perf_is_rotation_timer(struct hrtimer *timer)
{
	return ACCESS_PRIVATE(timer, function) == READ_ONCE(rotation_handler);
}

/**
 * pg_perf_rotation_interval() - the time that perf itself leaves between rotations
 * @timer: a rotation timer
 *
 * Return: nanoseconds.
 */
u64 pg_perf_rotation_interval(struct hrtimer *timer)
{
	return container_of(timer, struct pg_mux_context, hrtimer)->hrtimer_interval;
}

/**
 * pg_perf_cancel_rotation() - stop a PMU's rotation timer, which perf itself never does
 * @pmu: one that is being unregistered
 * @cpu: the CPU
 */
void pg_perf_cancel_rotation(struct pmu *pmu, int cpu)
{
	hrtimer_cancel(&pg_mux_context_of(pmu, cpu)->hrtimer);
}
#else
void pg_perf_cancel_rotation(struct pmu *pmu, int cpu)
{
}

void pg_perf_find_rotations(struct perf_event *event, u64 since, struct cpumask *cpus)
{
}

struct hrtimer *pg_perf_rotation_timer(struct perf_event *event, int cpu, u64 since)
{
	return NULL;
}

bool pg_perf_may_have_waited(const struct pmu *pmu, const struct cpumask *cpus, u64 since)
{
	return true;
}

bool pg_perf_is_rotation_timer(struct hrtimer *timer)
{
	return false;
}

u64 pg_perf_rotation_interval(struct hrtimer *timer)
{
	return TICK_NSEC;
}
#endif

/**
 * pg_perf_event_may_have_waited() - pg_perf_may_have_waited() on any CPU, for a PMU that can go
 * @event: an event on it
 * @since: CLOCK_MONOTONIC
 *
 * Return: false if it has had no rotation due after @since, or is gone.
 */
bool pg_perf_event_may_have_waited(struct perf_event *event, u64 since)
{
	struct perf_event_context *ctx;
	bool ret;

	local_irq_disable();
	lock_ctx(event, &ctx, false);
	ret = event_has_pmu(event) && pg_perf_may_have_waited(event->pmu, cpu_possible_mask, since);
	raw_spin_unlock_irq(&ctx->lock);
	return ret;
}

/**
 * pg_perf_can_rotate() - whether this kernel's rotation timers were found at build time
 *
 * Return: true if so.
 */
bool pg_perf_can_rotate(void)
{
#ifdef pg_mux_context
	return IS_ENABLED(CONFIG_TRACEPOINTS);
#else
	return false;
#endif
}

/**
 * pg_perf_set_next_rotation() - move perf's next rotation
 * @timer: a rotation timer whose handler has just returned
 * @time: CLOCK_MONOTONIC
 *
 * The timer is in no queue until the interrupt goes on, and only this CPU starts it,
 * so this is as if the handler had chosen @time. If it has stopped for lack of
 * anything to rotate, perf later starts it a whole number of intervals after @time.
 *
 * Perf never cancels the timer. It relies on its having fired by the time that a CPU
 * is back from hotplug or a PMU is freed, so @time must be within two of perf's intervals.
 *
 * Context: the timer's interrupt.
 */
void pg_perf_set_next_rotation(struct hrtimer *timer, u64 time)
{
	hrtimer_set_expires(timer, time);
}
