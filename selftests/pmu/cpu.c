// SPDX-License-Identifier: GPL-2.0-only
/*
 * A core PMU after arch/x86/events/core.c. A counter has 48 bits, is loaded with
 * minus its period, and interrupts when it wraps. One that only counts has a period
 * of 2^47. Suspend clears and stops the boot CPU's counters, and nothing tells perf.
 *
 * A timer stands in for the hardware, and looks for wraps each poll_ms. The event
 * "pokes" counts, and so can overflow, just where the knob poke_in says.
 */
#include <linux/module.h>
#include <linux/syscore_ops.h>
#include <linux/tracepoint.h>

#include "base/compat.h"
#include "interrupt.h"
#include "pmu.h"

#define COUNTERS 4
#define COUNTER_MASK GENMASK_ULL(47, 0)
#define MAX_PERIOD (COUNTER_MASK >> 1)
#define THROTTLED (~0ULL) /* MAX_INTERRUPTS in kernel/events/core.c */

enum {
	POKE_IN_READ = 1,
	POKE_IN_SWITCH = 2,
	POKE_IN_TIMER = 4,
};

struct counter {
	struct perf_event *event;
	u64 value; /* at @since; bits above the 48th mean that it has wrapped */
	u64 since;
	bool running;
};

struct core {
	struct counter counters[COUNTERS];
	struct hrtimer timer;
	bool timer_armed;
	bool poked;
	bool interrupted;
};

static DEFINE_PER_CPU(struct core, cores);
static struct tracepoint *switch_tracepoint;
static atomic_t overflows;

static unsigned int poke_in, throttle, poll_ms = 1;
static bool need_exclude_guest;
module_param(poke_in, uint, 0644);
MODULE_PARM_DESC(poke_in, "Where \"pokes\" counts: 1 in reads, 2 in task switches, 4 in the timer");
module_param(poll_ms, uint, 0644);
MODULE_PARM_DESC(poll_ms, "The period of the timer that stands in for the hardware");
module_param(throttle, uint, 0644);
MODULE_PARM_DESC(throttle, "Stop an event until the next jiffy at this many overflows in one");
module_param(need_exclude_guest, bool, 0644);
MODULE_PARM_DESC(need_exclude_guest, "pgtest_cpu refuses events without exclude_guest");
module_param_named(overflows, overflows.counter, int, 0444);
MODULE_PARM_DESC(overflows, "Calls of overflow handlers so far");

static bool interrupted_in_this_jiffy(const struct hw_perf_event *hw)
{
	return !time_after(jiffies, (unsigned long)hw->interrupts_seq);
}

static struct counter *counter_of(struct perf_event *event)
{
	return &this_cpu_ptr(&cores)->counters[event->hw.idx];
}

static u64 counter_value(const struct counter *counter)
{
	if (!counter->running)
		return counter->value;
	return counter->value +
	       (pgtest_microseconds() - counter->since) * (u32)counter->event->attr.config1;
}

static bool counter_has_wrapped(const struct counter *counter)
{
	return counter->running && counter_value(counter) > COUNTER_MASK;
}

/* IRQs off. */
static void core_poke(unsigned int place)
{
	struct core *core = this_cpu_ptr(&cores);

	if (!(READ_ONCE(poke_in) & place) || core->interrupted || in_nmi() || !core->timer_armed)
		return;
	core->poked = true;
	interrupt_raise();
}

/* Returns the counter's value. With @poke, an interrupt may come at the worst moment. */
static u64 event_update(struct perf_event *event, bool poke)
{
	struct hw_perf_event *hw = &event->hw;
	u64 before, now, delta;

	do {
		before = local64_read(&hw->prev_count);
		now = counter_value(counter_of(event)) & COUNTER_MASK;
		if (poke)
			core_poke(POKE_IN_READ);
		poke = false;
	} while (local64_cmpxchg(&hw->prev_count, before, now) != before);
	delta = (now - before) & COUNTER_MASK;
	pgtest_count(event, delta);
	local64_sub(delta, &hw->period_left);
	return now;
}

/* Loads the counter with what is left of the period, less the @skid since it was last read. */
static void event_set_period(struct perf_event *event, u64 skid)
{
	struct hw_perf_event *hw = &event->hw;
	s64 period = is_sampling_event(event) ? hw->sample_period : MAX_PERIOD;
	s64 left = is_sampling_event(event) ? local64_read(&hw->period_left) : period;

	if (left <= 0)
		left = left <= -period ? period : left + period;
	local64_set(&hw->period_left, left);
	hw->last_period = period;
	left = min_t(s64, left, MAX_PERIOD);
	local64_set(&hw->prev_count, -left & COUNTER_MASK);
	counter_of(event)->value += (-left & COUNTER_MASK) - skid;
}

static void cpu_read(struct perf_event *event)
{
	event_update(event, true);
}

static void cpu_start(struct perf_event *event, int flags)
{
	struct counter *counter = counter_of(event);

	counter->value = 0;
	event_set_period(event, 0);
	counter->since = pgtest_microseconds();
	counter->running = true;
	event->hw.state = 0;
}

static void cpu_stop(struct perf_event *event, int flags)
{
	struct counter *counter = counter_of(event);

	counter->value = counter_value(counter);
	counter->running = false;
	event_update(event, false);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/* perf_event_overflow() is not exported, so this does its work, throttling included. */
static void event_overflow(struct perf_event *event, struct pt_regs *regs)
{
	struct hw_perf_event *hw = &event->hw;
	struct perf_sample_data data;

	if (!interrupted_in_this_jiffy(hw))
		hw->interrupts = 0;
	hw->interrupts_seq = jiffies;
	if (++hw->interrupts == READ_ONCE(throttle))
		hw->interrupts = THROTTLED;
	atomic_inc(&overflows);
	perf_sample_data_init(&data, 0, hw->last_period);
	READ_ONCE(event->overflow_handler)(event, &data, regs);
	if (hw->interrupts == THROTTLED)
		cpu_stop(event, 0);
}

static void core_interrupt(struct pt_regs *regs)
{
	struct core *core = this_cpu_ptr(&cores);

	core->interrupted = true;
	for (struct counter *counter = core->counters; counter < core->counters + COUNTERS;
	     counter++) {
		struct perf_event *event = counter->event;
		bool expired;
		u64 now;

		if (counter->running && pgtest_kind(event) == PGTEST_POKES)
			counter->value += core->poked;
		if (!counter_has_wrapped(counter))
			continue;
		now = event_update(event, false);
		expired = local64_read(&event->hw.period_left) <= 0;
		/* The wrap is acknowledged, and no count is lost while the counter is loaded. */
		event_set_period(event, (counter_value(counter) & ~COUNTER_MASK) + now);
		if (expired && is_sampling_event(event))
			event_overflow(event, regs);
	}
	core->poked = false;
	core->interrupted = false;
}

static enum hrtimer_restart core_timer(struct hrtimer *timer)
{
	struct core *core = container_of(timer, struct core, timer);
	bool used = false, wrapped = false;

	/* The timer of a CPU that went offline runs once more, on another. */
	for (int i = 0; i < COUNTERS && core == this_cpu_ptr(&cores); i++) {
		struct perf_event *event = core->counters[i].event;

		if (!event)
			continue;
		used = true;
		wrapped |= counter_has_wrapped(&core->counters[i]);
		if (event->hw.interrupts == THROTTLED && !interrupted_in_this_jiffy(&event->hw)) {
			event->hw.interrupts = 0;
			cpu_start(event, 0);
		}
	}
	WRITE_ONCE(core->timer_armed, used);
	if (!used)
		return HRTIMER_NORESTART;
	if (wrapped)
		interrupt_raise();
	core_poke(POKE_IN_TIMER);
	hrtimer_forward_now(timer, ms_to_ktime(READ_ONCE(poll_ms) ?: 1));
	return HRTIMER_RESTART;
}

static int cpu_add(struct perf_event *event, int flags)
{
	struct core *core = this_cpu_ptr(&cores);
	int index = 0;

	while (core->counters[index].event) {
		if (++index == COUNTERS)
			return -EAGAIN;
	}
	event->hw.idx = index;
	core->counters[index].event = event;
	cpu_start(event, 0);
	if (!READ_ONCE(core->timer_armed)) {
		core->timer_armed = true;
		hrtimer_start(&core->timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
	}
	return 0;
}

static void cpu_del(struct perf_event *event, int flags)
{
	/* A task's events leave in its switch, under the lock of their context. */
	core_poke(POKE_IN_SWITCH);
	cpu_stop(event, 0);
	counter_of(event)->event = NULL;
}

static int cpu_event_init(struct perf_event *event)
{
	int ret = pgtest_check(event, COUNTERS);

	/* As m1_pmu_set_event_filter() in drivers/perf/apple_m1_cpu_pmu.c. */
	return !ret && need_exclude_guest && !event->attr.exclude_guest ? -EOPNOTSUPP : ret;
}

PMU_EVENT_ATTR_STRING(ops, ops, "event=0x1,rate=1");
PMU_EVENT_ATTR_STRING(clockticks, clockticks, "event=0x1,rate=1");
PMU_EVENT_ATTR_STRING(pokes, pokes, "event=0x3");

static const struct attribute_group *cpu_groups[] = {
	&pgtest_format,
	PGTEST_GROUP("events", &ops.attr.attr, &clockticks.attr.attr, &pokes.attr.attr),
	NULL,
};

static struct pmu cpu_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = PGTEST_CORE_CONTEXT,
	.attr_groups = cpu_groups,
	.event_init = cpu_event_init,
	.add = cpu_add,
	.del = cpu_del,
	.start = cpu_start,
	.stop = cpu_stop,
	.read = cpu_read,
};

/* On the one CPU that suspend leaves online; with pm_test, at the level "core". */
static void core_reset(void)
{
	for (int i = 0; i < COUNTERS; i++) {
		this_cpu_ptr(&cores)->counters[i].running = false;
		this_cpu_ptr(&cores)->counters[i].value = 0;
	}
}

#ifdef PG_HAVE_TEST_SYSCORE
static void core_resume(void *data)
{
	core_reset();
}

static struct syscore syscore = { .ops = &(const struct syscore_ops){ .resume = core_resume } };
#else
static struct syscore_ops syscore = { .resume = core_reset };
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

/* Under the runqueue lock. */
static void core_switch(void *data, bool preempt, struct task_struct *prev,
			struct task_struct *next, unsigned int prev_state)
{
	core_poke(POKE_IN_SWITCH);
}

static void find_switch_tracepoint(struct tracepoint *tracepoint, void *data)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		switch_tracepoint = tracepoint;
}

static int cpu_pmu_init(void)
{
	int cpu, ret;

	for_each_possible_cpu(cpu)
		hrtimer_setup(&per_cpu(cores, cpu).timer, core_timer, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	for_each_kernel_tracepoint(find_switch_tracepoint, NULL);
	ret = switch_tracepoint ? interrupt_init(core_interrupt) : -ENOENT;
	if (ret)
		return ret;
	ret = tracepoint_probe_register(switch_tracepoint, core_switch, NULL);
	if (ret)
		goto no_probe;
	ret = perf_pmu_register(&cpu_pmu, "pgtest_cpu", -1);
	if (ret)
		goto no_pmu;
	register_syscore(&syscore);
	return 0;

no_pmu:
	tracepoint_probe_unregister(switch_tracepoint, core_switch, NULL);
	tracepoint_synchronize_unregister();
no_probe:
	interrupt_exit();
	return ret;
}

static void cpu_pmu_exit(void)
{
	int cpu;

	unregister_syscore(&syscore);
	perf_pmu_unregister(&cpu_pmu);
	tracepoint_probe_unregister(switch_tracepoint, core_switch, NULL);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(cores, cpu).timer);
	interrupt_exit();
}

const struct pgtest_driver pgtest_cpu = { cpu_pmu_init, cpu_pmu_exit };
