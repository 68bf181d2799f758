// SPDX-License-Identifier: GPL-2.0-only
/*
 * A device's PMU, as in drivers/gpu/drm/amd/amdgpu/amdgpu_pmu.c, which is unregistered and freed
 * when the device is unbound, whoever is counting. Only since 6.16 does perf revoke its events.
 */
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>

#include "pmu.h"

#define CARD "pgtest_card"

static char card_name[32] = CARD;
module_param_string(card_name, card_name, sizeof(card_name), 0644);
MODULE_PARM_DESC(card_name, "What the card's PMU is called when it is next bound");

static bool card_counts_tasks;
module_param(card_counts_tasks, bool, 0644);
MODULE_PARM_DESC(card_counts_tasks, "The card's PMU is no uncore one when it is next bound");

static unsigned int orphans;
module_param(orphans, uint, 0444);
MODULE_PARM_DESC(orphans, "How many events were left when the card was last unbound");

struct card {
	struct pgtest_pmu test;
	atomic_t nr_events;
	char name[sizeof(card_name)];
};

static struct platform_device *card_device;

static atomic_t *card_nr_events(struct perf_event *event)
{
	return &container_of(event->pmu, struct card, test.pmu)->nr_events;
}

static void card_event_destroy(struct perf_event *event)
{
	atomic_dec(card_nr_events(event));
}

static int card_event_init(struct perf_event *event)
{
	int ret;

	/* First, so that it shows while the knob slow_init holds it up. */
	atomic_inc(card_nr_events(event));
	ret = pgtest_event_init(event) ?: event->cpu > 0 ? -EINVAL : 0;
	if (ret)
		card_event_destroy(event);
	else
		event->destroy = card_event_destroy;
	return ret;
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

static void card_remove(void *data)
{
	struct card *card = data;

	pgtest_unregister(&card->test);
	orphans = atomic_read(&card->nr_events);
}

static int card_probe(struct platform_device *device)
{
	struct card *card = devm_kzalloc(&device->dev, sizeof(*card), GFP_KERNEL);
	const struct pmu own = {
		.task_ctx_nr = card_counts_tasks ? perf_sw_context : perf_invalid_context,
		.attr_groups = card_groups,
		.event_init = card_event_init,
	};
	int ret;

	if (!card)
		return -ENOMEM;
	strscpy(card->name, card_name, sizeof(card->name));
	ret = pgtest_register(&card->test, strim(card->name), &own);
	return ret ?: devm_add_action_or_reset(&device->dev, card_remove, card);
}

static struct platform_driver card_driver = { .probe = card_probe, .driver.name = CARD };

static int card_init(void)
{
	int ret = platform_driver_register(&card_driver);

	if (ret)
		return ret;
	card_device = platform_device_register_simple(CARD, PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(card_device))
		platform_driver_unregister(&card_driver);
	return PTR_ERR_OR_ZERO(card_device);
}

static void card_exit(void)
{
	platform_device_unregister(card_device);
	platform_driver_unregister(&card_driver);
}

const struct pgtest_driver pgtest_card = { card_init, card_exit };
