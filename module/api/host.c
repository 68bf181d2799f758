// SPDX-License-Identifier: GPL-2.0-only
/* What the host asks of every group: CPU hotplug, sleep, and the passing of the days. */
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/suspend.h>

#include "api/host.h"
#include "api/registry.h"

#define WRAP_WATCH_JIFFIES (24UL * 60 * 60 * HZ)

/* A counted task can stall its group for as long as it likes, but not the host's sleep. */
#define SLEEP_PATIENCE_JIFFIES (10 * HZ)

/* So that CPUs which come back one after the other give one uevent. */
#define RESTORE_DELAY_JIFFIES (HZ / 10)

static int hotplug_state;

static bool request_service(struct pg_group *group)
{
	pg_worker_request(&group->common.worker, PG_SERVICE);
	return false;
}

static bool request_wrap_watch(struct pg_group *group)
{
	set_bit(PG_WATCH_WRAPS, &group->common.worker.requests);
	return request_service(group);
}

static bool awaits_its_opener(struct pg_group *group)
{
	const struct pg_spec *spec = &group->common.spec;

	return pg_group_is_kept(group) && spec->per_cpu && pg_spec_adopts(spec);
}

/* Only user space can open adopted events again. A kept group has no owner to do so, but udev has. */
static void host_ask_to_restore(struct work_struct *work)
{
	kobject_uevent_env(&THIS_MODULE->mkobj.kobj, KOBJ_CHANGE,
			   (char *[]){ "PERFGROUP_RESTORE=1", NULL });
}

static DECLARE_DELAYED_WORK(restore_request, host_ask_to_restore);

static int host_cpu_online(unsigned int cpu)
{
	pg_tick_cpu_online(cpu);
	pg_registry_any(request_service);
	if (pg_registry_any(awaits_its_opener))
		mod_delayed_work(system_freezable_wq, &restore_request, RESTORE_DELAY_JIFFIES);
	return 0;
}

static int host_cpu_offline(unsigned int cpu)
{
	pg_tick_cpu_offline(cpu);
	pg_registry_any(request_service);
	return 0;
}

static void host_set_asleep(bool asleep)
{
	unsigned long end = jiffies + SLEEP_PATIENCE_JIFFIES;

	pg_groups_set_host_asleep(asleep);
	pg_registry_any(request_service);
	while (pg_registry_any(pg_group_lags_sleep) && time_before(jiffies, end))
		usleep_range(1000, 5000);
}

static int host_on_sleep(struct notifier_block *block, unsigned long event, void *data)
{
	switch (event) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		host_set_asleep(true);
		break;
	case PM_POST_SUSPEND:
	case PM_POST_HIBERNATION:
	case PM_POST_RESTORE:
		host_set_asleep(false);
		break;
	}
	return NOTIFY_DONE;
}

static struct notifier_block sleep_notifier = { .notifier_call = host_on_sleep };

static void host_watch_for_wraps(struct work_struct *work)
{
	pg_registry_any(request_wrap_watch);
	queue_delayed_work(system_long_wq, to_delayed_work(work), WRAP_WATCH_JIFFIES);
}

static DECLARE_DELAYED_WORK(wrap_watch, host_watch_for_wraps);

/**
 * pg_host_init() - start listening to the host
 *
 * Return: 0 or a negative errno.
 */
int pg_host_init(void)
{
	int ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perfgroup:online", host_cpu_online,
				    host_cpu_offline);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	ret = register_pm_notifier(&sleep_notifier);
	if (ret)
		cpuhp_remove_state(hotplug_state);
	else
		queue_delayed_work(system_long_wq, &wrap_watch, WRAP_WATCH_JIFFIES);
	return ret;
}

/**
 * pg_host_exit() - undo pg_host_init()
 */
void pg_host_exit(void)
{
	cancel_delayed_work_sync(&wrap_watch);
	unregister_pm_notifier(&sleep_notifier);
	cpuhp_remove_state(hotplug_state);
	cancel_delayed_work_sync(&restore_request);
}
