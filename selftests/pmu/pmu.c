// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMUs that QEMU lacks, whose events count at known rates:
 *
 *   pgtest_box_0, pgtest_box_1   uncore: one CPU counts for all, and they move on hotplug
 *   pgtest_big, pgtest_little    for tasks too; on the even and on the odd CPUs
 *
 * Each has two counters and cannot exclude any privilege level.
 */
#include <linux/cpuhotplug.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include "inside.h"

#define COUNTERS 2
#define EVENT_RATE 1 /* counts "rate" every microsecond */
#define EVENT_LEVEL 2

struct test_pmu {
	struct pmu pmu;
	const char *name;
	int parity; /* of its CPUs; -1 for a box */
	int __percpu *used;
};

static struct test_pmu pmus[] = {
	{ .name = "pgtest_box_0", .parity = -1 },
	{ .name = "pgtest_box_1", .parity = -1 },
	{ .name = "pgtest_big", .parity = 0 },
	{ .name = "pgtest_little", .parity = 1 },
};

static unsigned int level = 1000, fail_init, fail_add, stall_forks;
module_param(level, uint, 0644);
MODULE_PARM_DESC(level, "What the occupancy event reads");
module_param(fail_init, uint, 0644);
MODULE_PARM_DESC(fail_init, "Refuse new events with this errno");
module_param(fail_add, uint, 0644);
MODULE_PARM_DESC(fail_add, "Have no free counter");
module_param(stall_forks, uint, 0644);
MODULE_PARM_DESC(stall_forks, "Hold up a fork that inherits an event, and so its perf context");

static int box_cpu, hotplug_state;
static struct dentry *files;

static struct test_pmu *to_test(struct pmu *pmu)
{
	return container_of(pmu, struct test_pmu, pmu);
}

static int test_init(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	int counters = 1 + (leader != event && leader->pmu == event->pmu);

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (fail_init)
		return -(int)min(fail_init, 133U);
	while (event->parent && READ_ONCE(stall_forks))
		msleep(20);
	if (is_sampling_event(event))
		return -EOPNOTSUPP;
	if (leader != event) {
		list_for_each_entry(sibling, &leader->sibling_list, sibling_list)
			counters += sibling->pmu == event->pmu;
	}
	if (counters > COUNTERS && !event->parent)
		return -EINVAL;
	if (to_test(event->pmu)->parity >= 0)
		return 0;
	if (event->cpu < 0)
		return -EINVAL;
	event->cpu = box_cpu;
	return 0;
}

static void test_read(struct perf_event *event)
{
	u64 now = div_u64(local_clock(), NSEC_PER_USEC);
	u64 before = local64_xchg(&event->hw.prev_count, now);

	if ((event->attr.config & 0xff) == EVENT_LEVEL)
		local64_set(&event->count, level);
	else
		local64_add((now - before) * (event->attr.config1 & 0xffff), &event->count);
}

static void test_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, div_u64(local_clock(), NSEC_PER_USEC));
}

static void test_stop(struct perf_event *event, int flags)
{
	test_read(event);
}

static int test_add(struct perf_event *event, int flags)
{
	struct test_pmu *test = to_test(event->pmu);

	if (fail_add || this_cpu_read(*test->used) == COUNTERS)
		return -EAGAIN;
	this_cpu_inc(*test->used);
	test_start(event, 0);
	return 0;
}

static void test_del(struct perf_event *event, int flags)
{
	test_stop(event, 0);
	this_cpu_dec(*to_test(event->pmu)->used);
}

static bool is_elsewhere(struct pmu *pmu, int cpu)
{
	return to_test(pmu)->parity >= 0 && cpu % 2 != to_test(pmu)->parity;
}

#ifdef PG_HAVE_TASK_CTX_ARRAY
static int is_here(struct perf_event *event)
{
	return !is_elsewhere(event->pmu, smp_processor_id());
}
#endif

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%d\n", box_cpu);
}
static DEVICE_ATTR_RO(cpumask);

static ssize_t cpus_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	int cpu, length = 0;

	for_each_possible_cpu(cpu) {
		if (!is_elsewhere(dev_get_drvdata(device), cpu))
			length += sysfs_emit_at(buffer, length, "%s%d", length ? "," : "", cpu);
	}
	return length + sysfs_emit_at(buffer, length, "\n");
}
static DEVICE_ATTR_RO(cpus);

PMU_FORMAT_ATTR(event, "config:0-7,32-35");
PMU_FORMAT_ATTR(rate, "config1:0-15");
PMU_EVENT_ATTR_STRING(ticks, ticks, "event=0x1,rate=1");
PMU_EVENT_ATTR_STRING(tunable, tunable, "event=0x1,rate=?");
PMU_EVENT_ATTR_STRING(lines, lines, "event=0x1,rate=16");
PMU_EVENT_ATTR_STRING(lines.scale, lines_scale, "6.103515625e-5");
PMU_EVENT_ATTR_STRING(lines.unit, lines_unit, "MiB");
PMU_EVENT_ATTR_STRING(occupancy, occupancy, "event=0x2");
PMU_EVENT_ATTR_STRING(occupancy.scale, occupancy_scale, "4");
PMU_EVENT_ATTR_STRING(occupancy.snapshot, occupancy_snapshot, "1");
PMU_EVENT_ATTR_STRING(work, work, "event=0x1,rate=1");

#define ATTRIBUTES(group_name, ...)                           \
	(&(const struct attribute_group){ .name = group_name, \
					  .attrs = (struct attribute *[]){ __VA_ARGS__, NULL } })

static const struct attribute_group *box_groups[] = {
	ATTRIBUTES("format", &format_attr_event.attr, &format_attr_rate.attr),
	ATTRIBUTES("events", &ticks.attr.attr, &tunable.attr.attr, &lines.attr.attr,
		   &lines_scale.attr.attr, &lines_unit.attr.attr, &occupancy.attr.attr,
		   &occupancy_scale.attr.attr, &occupancy_snapshot.attr.attr),
	ATTRIBUTES(NULL, &dev_attr_cpumask.attr),
	NULL,
};

static const struct attribute_group *core_groups[] = {
	ATTRIBUTES("format", &format_attr_event.attr, &format_attr_rate.attr),
	ATTRIBUTES("events", &work.attr.attr),
	ATTRIBUTES(NULL, &dev_attr_cpus.attr),
	NULL,
};

static int cpu_leaves(unsigned int cpu)
{
	unsigned int next = cpumask_any_but(cpu_online_mask, cpu);

	if (cpu != box_cpu || next >= nr_cpu_ids)
		return 0;
	box_cpu = next;
	for (int i = 0; i < ARRAY_SIZE(pmus); i++) {
		if (pmus[i].parity < 0)
			perf_pmu_migrate_context(&pmus[i].pmu, cpu, next);
	}
	return 0;
}

static int register_one(struct test_pmu *test)
{
	int ret;

	test->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = test->parity < 0 ? perf_invalid_context : perf_sw_context,
		.capabilities = PERF_PMU_CAP_NO_EXCLUDE | PERF_PMU_CAP_NO_INTERRUPT,
		.attr_groups = test->parity < 0 ? box_groups : core_groups,
		.event_init = test_init,
		.add = test_add,
		.del = test_del,
		.start = test_start,
		.stop = test_stop,
		.read = test_read,
#ifdef PG_HAVE_TASK_CTX_ARRAY
		.filter_match = is_here,
#else
		.filter = is_elsewhere,
#endif
	};
	test->used = alloc_percpu(int);
	ret = test->used ? perf_pmu_register(&test->pmu, test->name, -1) : -ENOMEM;
	if (ret)
		free_percpu(test->used);
	return ret;
}

static void unregister_first(int nr)
{
	while (nr--) {
		perf_pmu_unregister(&pmus[nr].pmu);
		free_percpu(pmus[nr].used);
	}
}

static int __init test_module_init(void)
{
	int nr, ret = 0;

	/* The last CPU, since some machines cannot take the first offline. */
	box_cpu = cpumask_last(cpu_online_mask);
	for (nr = 0; nr < ARRAY_SIZE(pmus) && !ret; nr += !ret)
		ret = register_one(&pmus[nr]);
	if (!ret)
		ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perfgroup_test", NULL,
						cpu_leaves);
	if (ret < 0) {
		unregister_first(nr);
		return ret;
	}
	hotplug_state = ret;
	files = inside_create_files();
	return 0;
}

static void __exit test_module_exit(void)
{
	debugfs_remove(files);
	cpuhp_remove_state_nocalls(hotplug_state);
	unregister_first(ARRAY_SIZE(pmus));
}

module_init(test_module_init);
module_exit(test_module_exit);

MODULE_DESCRIPTION("PMUs and checks for perfgroup's tests");
MODULE_LICENSE("GPL");
