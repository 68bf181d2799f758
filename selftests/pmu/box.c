// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two boxes of one package, as in arch/x86/events/intel/uncore.c: one CPU counts
 * for all, and hands its events to another when it goes offline.
 */
#include <linux/cpuhotplug.h>

#include "pmu.h"

static struct pgtest_pmu boxes[2];
static int box_cpu, hotplug_state;

int pgtest_box_type(unsigned int index)
{
	return boxes[index].pmu.type;
}

static int box_event_init(struct perf_event *event)
{
	int ret = pgtest_event_init(event);

	if (ret)
		return ret;
	if (event->cpu < 0)
		return -EINVAL;
	event->cpu = box_cpu;
	return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%d\n", box_cpu);
}
static DEVICE_ATTR_RO(cpumask);

PMU_EVENT_ATTR_STRING(ticks, ticks, "event=0x1,rate=1");
PMU_EVENT_ATTR_STRING(tunable, tunable, "event=0x1,rate=?");
PMU_EVENT_ATTR_STRING(lines, lines, "event=0x1,rate=16");
PMU_EVENT_ATTR_STRING(lines.scale, lines_scale, "6.103515625e-5");
PMU_EVENT_ATTR_STRING(lines.unit, lines_unit, "MiB");
PMU_EVENT_ATTR_STRING(occupancy, occupancy, "event=0x2");
PMU_EVENT_ATTR_STRING(occupancy.scale, occupancy_scale, "4");
PMU_EVENT_ATTR_STRING(occupancy.snapshot, occupancy_snapshot, "1");
/* One watt, in the units of RAPL. */
PMU_EVENT_ATTR_STRING(energy, energy, "event=0x4,rate=4295");
PMU_EVENT_ATTR_STRING(energy.scale, energy_scale, "2.3283064365386962890625e-10");
PMU_EVENT_ATTR_STRING(energy.unit, energy_unit, "Joules");

static const struct attribute_group *box_groups[] = {
	&pgtest_format,
	PGTEST_GROUP("events", &ticks.attr.attr, &tunable.attr.attr, &lines.attr.attr,
		     &lines_scale.attr.attr, &lines_unit.attr.attr, &occupancy.attr.attr,
		     &occupancy_scale.attr.attr, &occupancy_snapshot.attr.attr, &energy.attr.attr,
		     &energy_scale.attr.attr, &energy_unit.attr.attr),
	PGTEST_GROUP(NULL, &dev_attr_cpumask.attr),
	NULL,
};

static const struct pmu box_pmu = {
	.task_ctx_nr = perf_invalid_context,
	.attr_groups = box_groups,
	.event_init = box_event_init,
};

static int box_cpu_leaves(unsigned int cpu)
{
	unsigned int next = cpumask_any_but(cpu_online_mask, cpu);

	if (cpu != box_cpu || next >= nr_cpu_ids)
		return 0;
	box_cpu = next;
	for (int i = 0; i < ARRAY_SIZE(boxes); i++)
		perf_pmu_migrate_context(&boxes[i].pmu, cpu, next);
	return 0;
}

static void box_exit(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
	for (int i = 0; i < ARRAY_SIZE(boxes); i++)
		pgtest_unregister(&boxes[i]);
}

static int box_init(void)
{
	/* The last CPU, since some machines cannot take the first offline. */
	box_cpu = cpumask_last(cpu_online_mask);
	hotplug_state = pgtest_register(&boxes[0], "pgtest_box_0", &box_pmu)	     ?:
				pgtest_register(&boxes[1], "pgtest_box_1", &box_pmu) ?:
				cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pgtest/box", NULL,
							  box_cpu_leaves);
	if (hotplug_state < 0)
		box_exit();
	return min(hotplug_state, 0);
}

const struct pgtest_driver pgtest_box = { box_init, box_exit };
