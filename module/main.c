// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading. */
#include <linux/module.h>

#include "api/device.h"
#include "api/host.h"
#include "api/netlink.h"
#include "base/perf_check.h"
#include "base/rotor.h"
#include "base/user.h"
#include "source/revoke.h"
#include "source/strata.h"
#include "stream/batch.h"
#include "stream/subscribers.h"

static int __init perfgroup_init(void)
{
	int ret;

	ret = pg_perf_check();
	if (ret)
		return ret;
	pg_limits_init();
	pg_tick_init();
	pg_batch_use_family(&pg_family);
	ret = pg_worker_init();
	if (ret)
		return ret;
	ret = pg_revoke_init();
	if (ret)
		goto undo_worker;
	ret = pg_host_init();
	if (ret)
		goto undo_revoke;
	ret = pg_subscribers_init();
	if (ret)
		goto undo_host;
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
undo_host:
	pg_host_exit();
undo_revoke:
	pg_revoke_exit();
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
	pg_host_exit();
	pg_revoke_exit();
	pg_worker_exit();
	pg_rotors_exit();
	pg_strata_exit();
	pg_users_exit();
}

module_init(perfgroup_init);
module_exit(perfgroup_exit);

MODULE_DESCRIPTION("Groups of performance counters, read together and on time");
MODULE_LICENSE("GPL");
MODULE_VERSION(PG_VERSION);
MODULE_ALIAS_GENL_FAMILY(PERFGROUP_FAMILY_NAME);
