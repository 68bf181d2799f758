// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading perf events. perf_event_read_local() is not exported, so this file does its work: it
 * locks and reads perf's contexts. All that it ever changes is what a driver would add twice,
 * and a first period that perf leaves out.
 */
#include <linux/sched/clock.h>
#include <linux/stringhash.h>

#include "base/compat.h"
#include "base/perf.h"
#include "base/perf_children.h"
#include "base/perf_context.h"
#include "base/topdown.h"

/* EVENT_TIME in kernel/events/core.c: the context's clock is running. */
#define CTX_TIME 0x4

/* MAX_INTERRUPTS, likewise: the event is throttled. */
#define THROTTLED (~0ULL)

/* How often to read an event again that perf has moved or paused meanwhile. */
#define MAX_REREADS 3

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

/*
 * While an event is enabled, perf adds to its enabled time whatever it adds to its stamp. The stamp
 * alone moves on while it is disabled, and jumps when it gets another CPU's context and clock.
 */
static __always_inline u64 event_time_disabled(const struct perf_event *event)
{
	return event->tstamp - event->total_time_enabled;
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
	if (unlikely(!ordinary))
		pg_topdown_start_afresh(event);
	if (event->attr.exclude_guest)
		ctx_now -= pg_ctx_guest_time(event->ctx);
	since = ctx_now - event->tstamp;
	ordinary &= state == PERF_EVENT_STATE_ACTIVE && since >= 0;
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
	out->disabled = event_time_disabled(event);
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

/**
 * pg_perf_peek() - read an event with &pg_traits.recounts, and leave its count as it was
 * @event: the event
 * @out: the reading
 * @elsewhere: after -EAGAIN, the CPU on which it is running
 *
 * What its driver adds now, it adds again at the next read, and when the event stops.
 * A driver that has been mended remembers what it has added, and then that stays.
 *
 * Context: IRQs off.
 * Return: 0, or -EAGAIN.
 */
int pg_perf_peek(struct perf_event *event, struct pg_reading *out, int *elsewhere)
{
	/* Only this CPU can put the event on this CPU's PMU, or take it off. */
	bool is_here = READ_ONCE(event->oncpu) == smp_processor_id();
	u64 count = local64_read(&event->count), start = local64_read(&event->hw.prev_count);
	int ret = pg_perf_snapshot(&event, 1, out, elsewhere);

	if (is_here && local64_read(&event->hw.prev_count) == start)
		local64_set(&event->count, count);
	return ret;
}

/* The part of a reading that perf_event_read_value() leaves out, for an event or an inherited copy. */
static void event_read_state(struct perf_event *event, struct pg_reading *out)
{
	struct perf_event_context *ctx;

	local_irq_disable();
	lock_ctx(event, &ctx, false);
	out->state = reading_state(event, effective_state(event));
	out->disabled = event_time_disabled(event);
	pg_topdown_start_afresh(event);
	raw_spin_unlock_irq(&ctx->lock);
}

static void event_read_value(struct perf_event *event, struct pg_reading *out)
{
	out->raw.count = perf_event_read_value(event, &out->raw.enabled, &out->raw.running);
	if (PG_RECOUNTS_EXITING_CHILDREN && event->attr.inherit)
		out->may_be_short = !pg_perf_add_up_children(event, &out->raw);
	event_read_state(event, out);
}

/* A move between the value and the state would put its break into the wrong sample. */
static void cpu_event_read_value(struct perf_event *event, struct pg_reading *out)
{
	struct pg_reading before;

	event_read_state(event, out);
	for (int rereads = 0; rereads <= MAX_REREADS; rereads++) {
		before = *out;
		event_read_value(event, out);
		if (out->state == before.state && out->disabled == before.disabled)
			break;
	}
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
	struct perf_event *child;

	might_sleep();
	lockdep_assert_irqs_enabled();
	out->clock = 0;
	if (event->attach_state & PERF_ATTACH_TASK)
		event_read_value(event, out);
	else
		cpu_event_read_value(event, out);
	if (!event->attr.pinned && !pg_topdown_is_metric(event))
		return;
	mutex_lock(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list) {
		struct pg_reading inherited;

		event_read_state(child, &inherited);
		if (inherited.state == PG_EVENT_ERROR)
			out->state = PG_EVENT_ERROR;
	}
	mutex_unlock(&event->child_mutex);
}

static bool event_has_filter(const struct perf_event *event)
{
#ifdef CONFIG_EVENT_TRACING
	if (READ_ONCE(event->filter))
		return true;
#endif
	return !list_empty(&event->addr_filters.list);
}

static bool pmu_recounts(const struct pmu *pmu)
{
	static const char *const prefixes[] = {
		"amd_iommu_", /* perf_iommu_read() in arch/x86/events/amd/iommu.c */
		"dfl_fme", /* fme_perf_event_update() in drivers/fpga/dfl-fme-perf.c */
		"vpa_pmu", /* vpa_pmu_read() in arch/powerpc/perf/vpa-pmu.c */
	};

	for (unsigned int i = 0; pmu->name && i < ARRAY_SIZE(prefixes); i++) {
		if (str_has_prefix(pmu->name, prefixes[i]))
			return true;
	}
	return false;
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
		traits->uncore = pg_pmu_is_uncore(pmu);
		traits->probe = pmu->name &&
				(!strcmp(pmu->name, "kprobe") || !strcmp(pmu->name, "uprobe"));
		traits->can_interrupt = !(pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
		traits->plain = !traits->probe && !event_has_filter(event) &&
				!(event->event_caps & PERF_EV_CAP_SIBLING);
		traits->recounts = pmu_recounts(pmu);
		traits->topdown = pg_topdown_is_metric(event);
		pg_topdown_start_afresh(event);
		ret = 0;
	}
	raw_spin_unlock_irq(&ctx->lock);
	return ret;
}

/**
 * pg_perf_start_period() - have a tracepoint first overflow after a whole period
 * @event: a new event, of any kind
 *
 * Older kernels take the first period to be over at the first hit, and the second too.
 */
void pg_perf_start_period(struct perf_event *event)
{
#ifdef CONFIG_EVENT_TRACING
	s64 period = event->hw.sample_period;

	if (event->tp_event && period > 1)
		local64_cmpxchg(&event->hw.period_left, period, -period);
#endif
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
 * Return: true if so. Before Linux 6.16 perf leaves its events as they are: see source/revoke.c.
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
 * pg_perf_has_own_clock() - whether a task's events on a PMU are timed apart from software events
 * @pmu: from pg_perf_traits() of an event that still exists; or NULL
 *
 * Return: true for hardware before Linux 6.2, where a task switch starts and stops two clocks.
 */
bool pg_perf_has_own_clock(const struct pmu *pmu)
{
	return PG_TASK_CONTEXTS > 1 && pmu && pmu->task_ctx_nr != perf_sw_context;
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
