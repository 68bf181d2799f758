// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two types of core, as cpu_core and cpu_atom in arch/x86/events/intel/core.c.
 * Each refuses the other's CPUs with ENOENT, and lists only its online CPUs. On
 * one type a topdown metric must follow "slots", whose read updates it; on the other
 * the same alias is an ordinary event. As cpu_core does, the type that has "slots"
 * sorts second by name, so here it is the little one.
 */
#include "pmu.h"

#define SLOTS 0x0400
#define FIRST_METRIC 0x8000

static struct pgtest_pmu big, little;
static DEFINE_PER_CPU(struct list_head, active_metrics);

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

static bool is_metric(struct perf_event *event)
{
	return pgtest_is_fixed(event) && event->attr.config >= FIRST_METRIC;
}

static int hybrid_event_init(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (event->cpu >= 0 && hybrid_is_elsewhere(event->pmu, event->cpu))
		return -ENOENT;
	if (event->attr.type == event->pmu->type && pgtest_is_fixed(event)) {
		if (event->pmu != &little.pmu)
			return -EINVAL;
		if (is_metric(event)) {
			if (leader->pmu != event->pmu || leader->attr.config != SLOTS)
				return -EINVAL;
			event->event_caps |= PERF_EV_CAP_SIBLING;
		}
	}
	return pgtest_event_init(event);
}

static int hybrid_add(struct perf_event *event, int flags)
{
	int ret = pgtest_add(event, flags);

	if (!ret && is_metric(event))
		list_add(&event->active_entry, this_cpu_ptr(&active_metrics));
	return ret;
}

static void hybrid_del(struct perf_event *event, int flags)
{
	if (is_metric(event))
		list_del_init(&event->active_entry);
	pgtest_del(event, flags);
}

static void hybrid_read(struct perf_event *event)
{
	struct perf_event *metric;

	pgtest_read(event);
	if (event->attr.config != SLOTS)
		return;
	list_for_each_entry(metric, this_cpu_ptr(&active_metrics), active_entry)
		pgtest_read(metric);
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
PMU_EVENT_ATTR_STRING(slots, slots, "event=0x00,umask=0x4,rate=4");
/* clang-format off */
PMU_EVENT_ATTR_STRING(topdown-retiring, metric, "event=0x00,umask=0x80,rate=1");
PMU_EVENT_ATTR_STRING(topdown-retiring, retiring, "event=0xc2,rate=1");
/* clang-format on */

#define HYBRID_GROUPS(...)                                            \
	{                                                             \
		&pgtest_format, PGTEST_GROUP("events", __VA_ARGS__),  \
			PGTEST_GROUP(NULL, &dev_attr_cpus.attr), NULL \
	}

static const struct attribute_group *usual_groups[] = HYBRID_GROUPS(&work.attr.attr);
static const struct attribute_group *big_groups[] =
	HYBRID_GROUPS(&work.attr.attr, &retiring.attr.attr);
static const struct attribute_group *little_groups[] =
	HYBRID_GROUPS(&work.attr.attr, &slots.attr.attr, &metric.attr.attr);

static int hybrid_register(struct pgtest_pmu *type, const char *name,
			   const struct attribute_group **awkward_groups)
{
	const struct pmu own = {
		.task_ctx_nr = PGTEST_CORE_CONTEXT,
		.attr_groups = pgtest_awkward ? awkward_groups : usual_groups,
		.event_init = hybrid_event_init,
		.add = hybrid_add,
		.del = hybrid_del,
		.read = hybrid_read,
#ifdef PG_HAVE_TASK_CTX_ARRAY
		.filter_match = hybrid_is_here,
#else
		.filter = hybrid_is_elsewhere,
#endif
	};

	return pgtest_register(type, name, &own);
}

static void hybrid_exit(void)
{
	pgtest_unregister(&little);
	pgtest_unregister(&big);
}

static int hybrid_init(void)
{
	int cpu, ret;

	for_each_possible_cpu(cpu)
		INIT_LIST_HEAD(per_cpu_ptr(&active_metrics, cpu));
	ret = hybrid_register(&big, "pgtest_big", big_groups);
	if (!ret)
		ret = hybrid_register(&little, "pgtest_little", little_groups);
	if (ret)
		hybrid_exit();
	return ret;
}

const struct pgtest_driver pgtest_hybrid = { hybrid_init, hybrid_exit };
