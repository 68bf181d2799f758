// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading, and the callbacks of CPU hotplug. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "api/device.h"
#include "api/netlink.h"
#include "api/registry.h"
#include "stream/batch.h"
#include "stream/subscribers.h"

static int hotplug_state;

static int perfgroup_cpu_online(unsigned int cpu)
{
	pg_tick_cpu_online(cpu);
	pg_registry_request_service();
	return 0;
}

static int perfgroup_cpu_offline(unsigned int cpu)
{
	pg_tick_cpu_offline(cpu);
	pg_registry_request_service();
	return 0;
}

static int __init perfgroup_init(void)
{
	int ret;

	pg_limits_init();
	pg_tick_init();
	pg_batch_use_family(&pg_family);
	ret = pg_worker_init();
	if (ret)
		return ret;
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perfgroup:online", perfgroup_cpu_online,
				perfgroup_cpu_offline);
	if (ret < 0)
		goto undo_worker;
	hotplug_state = ret;
	ret = pg_subscribers_init();
	if (ret)
		goto undo_hotplug;
	ret = genl_register_family(&pg_family);
	if (ret)
		goto undo_subscriber;
	ret = misc_register(&pg_device);
	if (ret)
		goto undo_family;
	return 0;

undo_family:
	genl_unregister_family(&pg_family);
undo_subscriber:
	pg_subscribers_exit();
undo_hotplug:
	cpuhp_remove_state(hotplug_state);
undo_worker:
	pg_worker_exit();
	return ret;
}

/* Open files and kept groups hold the module, so no group is left. */
static void __exit perfgroup_exit(void)
{
	misc_deregister(&pg_device);
	genl_unregister_family(&pg_family);
	pg_subscribers_exit();
	cpuhp_remove_state(hotplug_state);
	pg_worker_exit();
}

module_init(perfgroup_init);
module_exit(perfgroup_exit);

MODULE_DESCRIPTION("Groups of performance counters, read together and on time");
MODULE_LICENSE("GPL");
MODULE_VERSION(PG_VERSION);
MODULE_ALIAS_GENL_FAMILY(PERFGROUP_FAMILY_NAME);
