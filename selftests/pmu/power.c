// SPDX-License-Identifier: GPL-2.0-only
/*
 * Energy, as in arch/x86/events/rapl.c: in units of 2^-32 J, on one CPU of each
 * package. The last CPU is a package of its own, so when it goes offline its events
 * have nowhere to migrate to, and the driver does nothing for them when it returns.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "pmu.h"

static struct pgtest_pmu power;
static struct cpumask readers; /* one for each package that has a CPU online */
static int hotplug_state;

static int energy_step_set(const char *text, const struct kernel_param *parameter)
{
	u64 step;

	if (kstrtou64(text, 0, &step) || step >= BIT_ULL(62))
		return -EINVAL;
	atomic64_add(step, &pgtest_extra_energy);
	return 0;
}

static const struct kernel_param_ops energy_step_ops = { .set = energy_step_set };
module_param_cb(energy_step, &energy_step_ops, NULL, 0200);
MODULE_PARM_DESC(energy_step, "Add this, below 2^62, to the energy of each package");

/* A CPU of @among in the package of @cpu, other than @except; or -1. */
static int package_find(const struct cpumask *among, int cpu, int except)
{
	int other, last = cpumask_last(cpu_possible_mask);

	for_each_cpu(other, among) {
		if (other != except && (other == last) == (cpu == last))
			return other;
	}
	return -1;
}

static int power_event_init(struct perf_event *event)
{
	int ret = pgtest_event_init(event), reader = package_find(&readers, event->cpu, -1);

	if (ret)
		return ret;
	if (event->cpu < 0)
		return -EINVAL;
	if (reader < 0)
		return -ENODEV;
	event->cpu = reader;
	return 0;
}

static int power_cpu_comes(unsigned int cpu)
{
	if (package_find(&readers, cpu, -1) < 0)
		cpumask_set_cpu(cpu, &readers);
	return 0;
}

static int power_cpu_leaves(unsigned int cpu)
{
	int next = package_find(cpu_online_mask, cpu, cpu);

	if (cpumask_test_and_clear_cpu(cpu, &readers) && next >= 0) {
		cpumask_set_cpu(next, &readers);
		perf_pmu_migrate_context(&power.pmu, cpu, next);
	}
	return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%*pbl\n", cpumask_pr_args(&readers));
}
static DEVICE_ATTR_RO(cpumask);

/* One watt. */
PMU_EVENT_ATTR_STRING(energy, energy, "event=0x4,rate=4295");
PMU_EVENT_ATTR_STRING(energy.scale, energy_scale, "2.3283064365386962890625e-10");
PMU_EVENT_ATTR_STRING(energy.unit, energy_unit, "Joules");
/* Also an alias of pgtest_cpu, as "cycles" is of Arm's cores and of their DSU. */
PMU_EVENT_ATTR_STRING(clockticks, clockticks, "event=0x1,rate=1");

static const struct attribute_group *power_groups[] = {
	&pgtest_format,
	PGTEST_GROUP("events", &energy.attr.attr, &energy_scale.attr.attr, &energy_unit.attr.attr,
		     &clockticks.attr.attr),
	PGTEST_GROUP(NULL, &dev_attr_cpumask.attr),
	NULL,
};

static const struct pmu power_pmu = {
	.task_ctx_nr = perf_invalid_context,
	.attr_groups = power_groups,
	.event_init = power_event_init,
};

static int power_init(void)
{
	int ret = pgtest_register(&power, "pgtest_power", &power_pmu);

	if (ret)
		return ret;
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pgtest/power", power_cpu_comes,
					  power_cpu_leaves);
	if (hotplug_state < 0)
		pgtest_unregister(&power);
	return min(hotplug_state, 0);
}

static void power_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	pgtest_unregister(&power);
}

const struct pgtest_driver pgtest_power = { power_init, power_exit };
