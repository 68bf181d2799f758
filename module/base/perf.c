// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading perf events. perf_event_read_local() is not exported, so this file
 * does its work, and is the only one that knows about perf's contexts. It locks
 * and reads them. All that it ever changes is when perf next rotates.
 */
#include <linux/sched/clock.h>
#include <linux/stringhash.h>

#include "base/compat.h"
#include "base/perf.h"

/* EVENT_TIME in kernel/events/core.c: the context's clock is running. */
#define CTX_TIME 0x4

/* MAX_INTERRUPTS, likewise: the event is throttled. */
#define THROTTLED (~0ULL)

/* Locks the event's context. IRQs off, so that one which it has just left is not freed. */
static __always_inline bool lock_ctx(struct perf_event *event, struct perf_event_context **ctx,
				     bool try)
{
	for (;;) {
		*ctx = READ_ONCE(event->ctx);
		if (!try)
			raw_spin_lock(&(*ctx)->lock);
		else if (!raw_spin_trylock(&(*ctx)->lock))
			return false;
		if (likely(*ctx == READ_ONCE(event->ctx)))
			return true;
		raw_spin_unlock(&(*ctx)->lock);
	}
}

static __always_inline enum perf_event_state effective_state(struct perf_event *event)
{
	enum perf_event_state leader = event->group_leader->state;

	/* Hotplug breaks up groups, and a member that needs its leader then fails. */
	if (unlikely(event->state == PERF_EVENT_STATE_ERROR) &&
	    event->event_caps & PERF_EV_CAP_SIBLING && event->group_leader == event)
		return PERF_EVENT_STATE_OFF;
	return leader <= PERF_EVENT_STATE_OFF ? leader : event->state;
}

static __always_inline int reading_state(const struct perf_event *event,
					 enum perf_event_state state)
{
	if (state >= PERF_EVENT_STATE_INACTIVE)
		return PG_EVENT_ON;
	if (state == PERF_EVENT_STATE_OFF)
		return pg_perf_is_attached(event) ? PG_EVENT_OFF : PG_EVENT_ENDED;
	if (state == PERF_EVENT_STATE_ERROR)
		return PG_EVENT_ERROR;
	return state == PERF_EVENT_STATE_EXIT ? PG_EVENT_ENDED : PG_EVENT_REVOKED;
}

/* Under the context's lock. Returns false if the event is running on another CPU. */
static __always_inline bool event_read(struct perf_event *event, u64 now, u64 ctx_now,
				       bool is_trigger, struct pg_reading *out)
{
	enum perf_event_state state = effective_state(event);
	bool ordinary = !(event->event_caps & PERF_EV_CAP_SIBLING);
	s64 since;

	if (event->state == PERF_EVENT_STATE_ACTIVE) {
		if (event->oncpu != smp_processor_id())
			return false;
		/* The driver has just updated a trigger; reading a topdown leader, its members. */
		if (!is_trigger && ordinary)
			event->pmu->read(event);
	}
	if (event->attr.exclude_guest)
		ctx_now -= pg_ctx_guest_time(event->ctx);
	since = ctx_now - event->tstamp;
	ordinary &= state == PERF_EVENT_STATE_ACTIVE && since >= 0 && !is_sampling_event(event);
	/* Another CPU may have brought the event's times up to date after @now was read. */
	if (unlikely(since < 0) || state < PERF_EVENT_STATE_INACTIVE)
		since = 0;
	out->raw.count = local64_read(&event->count);
	out->raw.enabled = event->total_time_enabled + since;
	out->raw.running =
		event->total_time_running + (state == PERF_EVENT_STATE_ACTIVE ? since : 0);
	out->state = reading_state(event, state);
	out->clock = ordinary ? now : 0;
	out->tstamp = event->tstamp;
	return true;
}

static __always_inline int events_snapshot(struct perf_event *const *events, unsigned int nr,
					   struct pg_reading *out, int *elsewhere, bool overflow)
{
	struct perf_event *const *first = events, *const *end = events + nr;
	u64 now = local_clock();

	lockdep_assert_irqs_disabled();
	/* Before 6.2, software and hardware events have separate contexts. */
	while (events < end) {
		struct perf_event *event = *events;
		struct perf_event_context *ctx;
		u64 ctx_now;

		if (unlikely(!event)) {
			*out++ = (struct pg_reading){ .state = PG_EVENT_NONE };
			events++;
			continue;
		}
		if (!lock_ctx(event, &ctx, overflow))
			return -EBUSY;
		ctx_now = ctx->is_active & CTX_TIME ? now + pg_ctx_offset(ctx) : pg_ctx_time(ctx);
		do {
			if (!event_read(event, now, ctx_now, overflow && events == first, out)) {
				*elsewhere = event->oncpu;
				raw_spin_unlock(&ctx->lock);
				return -EAGAIN;
			}
			out++;
			event = ++events < end ? *events : NULL;
		} while (event && READ_ONCE(event->ctx) == ctx);
		raw_spin_unlock(&ctx->lock);
	}
	return 0;
}

/**
 * pg_perf_snapshot() - read some events in one instant
 * @events: the events, of which any may be NULL
 * @nr: their number
 * @out: a reading for each
 * @elsewhere: after -EAGAIN, the CPU on which they are running
 *
 * Context: IRQs off; the runqueue lock may be held.
 * Return: 0, or -EAGAIN.
 */
int pg_perf_snapshot(struct perf_event *const *events, unsigned int nr, struct pg_reading *out,
		     int *elsewhere)
{
	return events_snapshot(events, nr, out, elsewhere, false);
}

/**
 * pg_perf_snapshot_overflow() - the same from the first event's overflow handler
 * @events: the events
 * @nr: their number
 * @out: a reading for each
 *
 * Context: any, NMI included. It never waits for a lock.
 * Return: 0, or a negative errno if they cannot be read now.
 */
int pg_perf_snapshot_overflow(struct perf_event *const *events, unsigned int nr,
			      struct pg_reading *out)
{
	int elsewhere;

	return events_snapshot(events, nr, out, &elsewhere, true);
}

static bool child_failed(struct perf_event *event)
{
	struct perf_event *child;
	bool failed = false;

	mutex_lock(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list)
		failed |= READ_ONCE(child->state) == PERF_EVENT_STATE_ERROR;
	mutex_unlock(&event->child_mutex);
	return failed;
}

/**
 * pg_perf_read_sleeping() - read one event with its inherited children
 * @event: the event
 * @out: their sum
 *
 * Context: sleeps, and perf sends an IPI for each that is running.
 */
void pg_perf_read_sleeping(struct perf_event *event, struct pg_reading *out)
{
	struct perf_event_context *ctx;

	might_sleep();
	lockdep_assert_irqs_enabled();
	out->clock = 0;
	out->raw.count = perf_event_read_value(event, &out->raw.enabled, &out->raw.running);
	local_irq_disable();
	lock_ctx(event, &ctx, false);
	out->state = reading_state(event, effective_state(event));
	raw_spin_unlock_irq(&ctx->lock);
	if (event->attr.pinned && child_failed(event))
		out->state = PG_EVENT_ERROR;
}

/* A PMU that is being revoked first ends its events, under their context's lock. */
static bool event_has_pmu(const struct perf_event *event)
{
	return event->state > PERF_EVENT_STATE_EXIT ||
	       (event->state == PERF_EVENT_STATE_EXIT && event->pmu);
}

static bool event_has_filter(const struct perf_event *event)
{
#ifdef CONFIG_EVENT_TRACING
	if (READ_ONCE(event->filter))
		return true;
#endif
	return !list_empty(&event->addr_filters.list);
}

/**
 * pg_perf_traits() - look at an event's PMU
 * @event: the event
 * @traits: the result
 *
 * Return: 0, or -ESRCH if the PMU is gone.
 */
int pg_perf_traits(struct perf_event *event, struct pg_traits *traits)
{
	struct perf_event_context *ctx;
	int ret = -ESRCH;

	local_irq_disable();
	lock_ctx(event, &ctx, false);
	if (event_has_pmu(event)) {
		const struct pmu *pmu = event->pmu;

		traits->pmu = pmu;
		traits->name_hash = hashlen_hash(hashlen_string(NULL, pmu->name ?: "")) | 1;
		traits->software = pmu->task_ctx_nr == perf_sw_context;
		traits->uncore = pmu->task_ctx_nr == perf_invalid_context;
		traits->probe = pmu->name &&
				(!strcmp(pmu->name, "kprobe") || !strcmp(pmu->name, "uprobe"));
		traits->can_interrupt = !(pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
		traits->plain = !traits->probe && !event_has_filter(event) &&
				!(event->event_caps & PERF_EV_CAP_SIBLING);
		ret = 0;
	}
	raw_spin_unlock_irq(&ctx->lock);
	return ret;
}

/**
 * pg_perf_is_attached() - whether a CPU's event has survived hotplug
 * @event: the event
 *
 * Context: cpus_read_lock() for an uncore event, which is detached while it is moved.
 * Return: false if perf has taken it off its CPU for good.
 */
bool pg_perf_is_attached(const struct perf_event *event)
{
	return READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT;
}

/**
 * pg_perf_is_revoked() - whether an event's PMU has been unregistered under it
 * @event: the event
 *
 * Return: true if so. Older kernels do not allow that.
 */
bool pg_perf_is_revoked(const struct perf_event *event)
{
	return READ_ONCE(event->state) < PERF_EVENT_STATE_EXIT;
}

/**
 * pg_perf_is_throttled() - whether perf stops an event after the overflow that is being handled
 * @event: the event
 *
 * Return: true if it has passed kernel.perf_event_max_sample_rate. It then counts
 * nothing until the scheduler's next tick, while its running time goes on.
 */
bool pg_perf_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == THROTTLED;
}

/**
 * pg_perf_walk_task() - go through the events on a task
 * @task: the task
 * @visit: NULL, or called with each event, or with the one that it was inherited from
 * @data: passed to @visit
 *
 * Context: does not sleep.
 * Return: whether the task has any event.
 */
bool pg_perf_walk_task(struct task_struct *task, void (*visit)(struct perf_event *, void *),
		       void *data)
{
	bool any = false;

	rcu_read_lock();
	for (int n = 0; n < PG_TASK_CONTEXTS; n++) {
		struct perf_event_context *ctx = pg_task_ctx(task, n);
		struct perf_event *event;

		if (!ctx)
			continue;
		list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
			any = true;
			if (visit)
				visit(READ_ONCE(event->parent) ?: event, data);
		}
	}
	rcu_read_unlock();
	return any;
}

#ifdef pg_mux_context
/* Perf's handler for rotations, once a timer of its has been seen. */
static enum hrtimer_restart (*rotation_handler)(struct hrtimer *timer);

static void find_rotation(struct pmu *pmu, int cpu, u64 since, struct cpumask *cpus)
{
	struct hrtimer *timer = &pg_mux_context_of(pmu, cpu)->hrtimer;

	/* Linux 6.1 sets no timer up for a PMU that counts in the software context, such as msr. */
	if (!ACCESS_PRIVATE(timer, function))
		return;
	WRITE_ONCE(rotation_handler, ACCESS_PRIVATE(timer, function));
	/* Read without its lock: a torn figure costs one needless look at the counters. */
	if (data_race(hrtimer_get_expires(timer)) > (s64)since)
		cpumask_set_cpu(cpu, cpus);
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
#else
void pg_perf_find_rotations(struct perf_event *event, u64 since, struct cpumask *cpus)
{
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
 * pg_perf_can_rotate() - whether this kernel's rotation timers were found at build time
 *
 * Return: true if so.
 */
bool pg_perf_can_rotate(void)
{
#ifdef pg_mux_context
	return true;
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
