// SPDX-License-Identifier: GPL-2.0-only
/* What the test PMUs share: counters that follow the clock, and the knobs that upset them. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/clock.h>

#include "pmu.h"

#define COUNTERS 2
#define KERNEL_OWNER ((void *)-1L) /* TASK_TOMBSTONE in kernel/events/core.c */

static unsigned int level = 1000, fail_init, fail_add, slow_init, slow_add, stall_forks, lie;
static bool accept_period, recount;
module_param(level, uint, 0644);
MODULE_PARM_DESC(level, "What the occupancy event reads");
module_param(fail_init, uint, 0644);
MODULE_PARM_DESC(fail_init, "Refuse new events with this errno");
module_param(fail_add, uint, 0644);
MODULE_PARM_DESC(fail_add, "Have no free counter");
module_param(slow_init, uint, 0644);
MODULE_PARM_DESC(slow_init, "Take this many milliseconds to make an event");
module_param(slow_add, uint, 0644);
MODULE_PARM_DESC(slow_add, "Take this many microseconds, up to 1000, to put an event on a counter");
module_param(stall_forks, uint, 0644);
MODULE_PARM_DESC(stall_forks, "Hold up a fork that inherits an event, and so its perf context");
module_param(lie, uint, 0644);
MODULE_PARM_DESC(lie, "Events that the kernel owns count this many percent more");
module_param(recount, bool, 0644);
MODULE_PARM_DESC(recount, "Each read adds all that the counter has counted since it was started");
module_param(accept_period, bool, 0644);
MODULE_PARM_DESC(accept_period, "PMUs without an interrupt leave it to perf to refuse a period");

static atomic64_t extra_energy;

static int energy_step_set(const char *text, const struct kernel_param *parameter)
{
	u64 step;

	if (kstrtou64(text, 0, &step) || step >= BIT_ULL(62))
		return -EINVAL;
	atomic64_add(step, &extra_energy);
	return 0;
}

static const struct kernel_param_ops energy_step_ops = { .set = energy_step_set };
module_param_cb(energy_step, &energy_step_ops, NULL, 0200);
MODULE_PARM_DESC(energy_step, "Add this, below 2^62, to the energy event");

PMU_FORMAT_ATTR(event, "config:0-7,32-35");
PMU_FORMAT_ATTR(umask, "config:8-15");
PMU_FORMAT_ATTR(rate, "config1:0-31");

const struct attribute_group pgtest_format = {
	.name = "format",
	.attrs = (struct attribute *[]){ &format_attr_event.attr, &format_attr_umask.attr,
					 &format_attr_rate.attr, NULL },
};

static int __percpu *used_counters(struct perf_event *event)
{
	return container_of(event->pmu, struct pgtest_pmu, pmu)->used;
}

static unsigned int pgtest_kind(const struct perf_event *event)
{
	return event->attr.config & 0xff;
}

/* Adds what the hardware has counted to the event. */
static void pgtest_count(struct perf_event *event, u64 delta)
{
	if (READ_ONCE(lie) && (event->parent ?: event)->owner == KERNEL_OWNER)
		delta += div_u64(delta * READ_ONCE(lie), 100);
	local64_add(delta, &event->count);
}

static bool group_fits(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	unsigned int needed = 1 + (leader->pmu == event->pmu);

	if (leader == event || event->parent)
		return true;
	list_for_each_entry(sibling, &leader->sibling_list, sibling_list)
		needed += sibling->pmu == event->pmu;
	return needed <= COUNTERS;
}

int pgtest_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (fail_init)
		return -(int)min(fail_init, 133U);
	if (slow_init)
		msleep(slow_init);
	while (event->parent && READ_ONCE(stall_forks))
		msleep(20);
	if (!group_fits(event))
		return -EINVAL;
	/*
	 * Some drivers, such as drivers/perf/riscv_pmu_sbi.c, only set PERF_PMU_CAP_NO_INTERRUPT.
	 * perf_event_open(2) then refuses a period, but the in-kernel API does not.
	 */
	return is_sampling_event(event) && !accept_period ? -EOPNOTSUPP : 0;
}

static u64 counter_value(struct perf_event *event)
{
	u64 value = div_u64(local_clock(), NSEC_PER_USEC) * (u32)event->attr.config1;

	if (pgtest_kind(event) == PGTEST_ENERGY)
		value += atomic64_read(&extra_energy);
	return value;
}

static void pgtest_read(struct perf_event *event)
{
	u64 before, now;

	if (pgtest_kind(event) == PGTEST_LEVEL) {
		local64_set(&event->count, level);
		return;
	}
	do {
		before = local64_read(&event->hw.prev_count);
		now = counter_value(event);
		/* As fme_perf_event_update() in drivers/fpga/dfl-fme-perf.c. */
		if (READ_ONCE(recount))
			break;
	} while (local64_cmpxchg(&event->hw.prev_count, before, now) != before);
	if (!event->hw.state)
		pgtest_count(event, now - before);
}

static void pgtest_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, counter_value(event));
	event->hw.state = 0;
}

static void pgtest_stop(struct perf_event *event, int flags)
{
	pgtest_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int pgtest_add(struct perf_event *event, int flags)
{
	if (fail_add || this_cpu_read(*used_counters(event)) == COUNTERS)
		return -EAGAIN;
	if (slow_add)
		udelay(min(slow_add, 1000U));
	this_cpu_inc(*used_counters(event));
	pgtest_start(event, 0);
	return 0;
}

static void pgtest_del(struct perf_event *event, int flags)
{
	pgtest_stop(event, 0);
	this_cpu_dec(*used_counters(event));
}

/* @own has what is particular to the PMU: at least its context, attributes and event_init(). */
int pgtest_register(struct pgtest_pmu *test, const char *name, const struct pmu *own)
{
	int ret;

	test->pmu = *own;
	test->pmu.module = THIS_MODULE;
	test->pmu.capabilities = PERF_PMU_CAP_NO_INTERRUPT;
	if (own->task_ctx_nr == perf_invalid_context)
		test->pmu.capabilities |= PERF_PMU_CAP_NO_EXCLUDE;
	test->pmu.add = pgtest_add;
	test->pmu.del = pgtest_del;
	test->pmu.read = pgtest_read;
	test->pmu.start = pgtest_start;
	test->pmu.stop = pgtest_stop;
	test->used = alloc_percpu(int);
	ret = test->used ? perf_pmu_register(&test->pmu, name, -1) : -ENOMEM;
	if (ret) {
		free_percpu(test->used);
		test->used = NULL;
	}
	return ret;
}

/* Does nothing to a PMU that is not registered. */
void pgtest_unregister(struct pgtest_pmu *test)
{
	if (!test->used)
		return;
	perf_pmu_unregister(&test->pmu);
	free_percpu(test->used);
	test->used = NULL;
}
