// SPDX-License-Identifier: GPL-2.0-only
/*
 * A device's PMU, as in drivers/gpu/drm/xe/xe_pmu.c, which is unregistered when the
 * device is unbound, whoever is counting. Since 6.16 perf then revokes its events.
 */
#include <linux/module.h>

#include "pmu.h"

static struct pgtest_pmu card;
static bool is_started; /* under the module's lock for parameters */

static int card_event_init(struct perf_event *event)
{
	return pgtest_event_init(event) ?: event->cpu ? -EINVAL : 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "0\n");
}
static DEVICE_ATTR_RO(cpumask);

PMU_EVENT_ATTR_STRING(busy, busy, "event=0x1,rate=1");

static const struct attribute_group *card_groups[] = {
	&pgtest_format,
	PGTEST_GROUP("events", &busy.attr.attr),
	PGTEST_GROUP(NULL, &dev_attr_cpumask.attr),
	NULL,
};

static const struct pmu card_pmu = {
	.task_ctx_nr = perf_invalid_context,
	.attr_groups = card_groups,
	.event_init = card_event_init,
};

static int card_plug(void)
{
	return card.used ? 0 : pgtest_register(&card, "pgtest_card", &card_pmu);
}

static int plugged_set(const char *text, const struct kernel_param *parameter)
{
	bool plugged;

	if (!__is_defined(PG_HAVE_TEST_REVOKE) || !is_started)
		return -EOPNOTSUPP;
	if (kstrtobool(text, &plugged))
		return -EINVAL;
	if (plugged)
		return card_plug();
	pgtest_unregister(&card);
	return 0;
}

static const struct kernel_param_ops plugged_ops = { .set = plugged_set };
module_param_cb(plugged, &plugged_ops, NULL, 0200);
MODULE_PARM_DESC(plugged, "Whether pgtest_card is there; only where perf can revoke events");

static int card_init(void)
{
	int ret;

	kernel_param_lock(THIS_MODULE);
	ret = card_plug();
	is_started = !ret;
	kernel_param_unlock(THIS_MODULE);
	return ret;
}

static void card_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	is_started = false;
	pgtest_unregister(&card);
	kernel_param_unlock(THIS_MODULE);
}

const struct pgtest_driver pgtest_card = { card_init, card_exit };
