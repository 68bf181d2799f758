// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two types of core, for the guests that have no PMU model: Arm's, and those whose CPUs run at
 * once. Each refuses the other's CPUs with ENOENT, and lists only its online CPUs.
 */
#include <linux/module.h>

#include "pmu.h"

static struct pgtest_pmu big, little;

static bool need_exclude_guest;
module_param(need_exclude_guest, bool, 0644);
MODULE_PARM_DESC(need_exclude_guest, "The cores refuse events without exclude_guest");

static bool hybrid_is_elsewhere(struct pmu *pmu, int cpu)
{
	return cpu % 2 != (pmu == &little.pmu);
}

#ifdef PG_HAVE_TASK_CTX_ARRAY
static int hybrid_is_here(struct perf_event *event)
{
	return !hybrid_is_elsewhere(event->pmu, smp_processor_id());
}
#endif

static int hybrid_event_init(struct perf_event *event)
{
	int ret;

	if (event->cpu >= 0 && hybrid_is_elsewhere(event->pmu, event->cpu))
		return -ENOENT;
	ret = pgtest_event_init(event);
	/* As m1_pmu_set_event_filter() in drivers/perf/apple_m1_cpu_pmu.c. */
	return !ret && need_exclude_guest && !event->attr.exclude_guest ? -EOPNOTSUPP : ret;
}

static ssize_t cpus_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	int cpu, length = 0;

	for_each_online_cpu(cpu) {
		if (!hybrid_is_elsewhere(dev_get_drvdata(device), cpu))
			length += sysfs_emit_at(buffer, length, "%s%d", length ? "," : "", cpu);
	}
	return length + sysfs_emit_at(buffer, length, "\n");
}
static DEVICE_ATTR_RO(cpus);

PMU_EVENT_ATTR_STRING(work, work, "event=0x1,rate=1");

static const struct attribute_group *hybrid_groups[] = {
	&pgtest_format,
	PGTEST_GROUP("events", &work.attr.attr),
	PGTEST_GROUP(NULL, &dev_attr_cpus.attr),
	NULL,
};

static const struct pmu hybrid_pmu = {
	.task_ctx_nr = PGTEST_CORE_CONTEXT,
	.attr_groups = hybrid_groups,
	.event_init = hybrid_event_init,
#ifdef PG_HAVE_TASK_CTX_ARRAY
	.filter_match = hybrid_is_here,
#else
	.filter = hybrid_is_elsewhere,
#endif
};

static void hybrid_exit(void)
{
	pgtest_unregister(&little);
	pgtest_unregister(&big);
}

static int hybrid_init(void)
{
	int ret = pgtest_register(&big, "pgtest_big", &hybrid_pmu) ?:
			  pgtest_register(&little, "pgtest_little", &hybrid_pmu);

	if (ret)
		hybrid_exit();
	return ret;
}

const struct pgtest_driver pgtest_hybrid = { hybrid_init, hybrid_exit };
