// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMUs that QEMU lacks, whose events count at known rates:
 *
 *   pgtest_box_0, pgtest_box_1   uncore: one CPU counts for all, and they move on hotplug
 *   pgtest_big, pgtest_little    two types of core: the even and the odd CPUs
 *   pgtest_card                  a device's, which can be unbound while it counts
 */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "inside.h"
#include "pmu.h"

static const struct pgtest_driver *const drivers[] = { &pgtest_box, &pgtest_hybrid, &pgtest_card };

static unsigned int nr_started;
static struct dentry *files;

static void drivers_stop(void)
{
	while (nr_started)
		drivers[--nr_started]->exit();
}

static int __init pgtest_init(void)
{
	for (; nr_started < ARRAY_SIZE(drivers); nr_started++) {
		int ret = drivers[nr_started]->init();

		if (ret) {
			drivers_stop();
			return ret;
		}
	}
	files = inside_create_files();
	return 0;
}

static void __exit pgtest_exit(void)
{
	debugfs_remove(files);
	drivers_stop();
}

module_init(pgtest_init);
module_exit(pgtest_exit);

MODULE_DESCRIPTION("PMUs and checks for perfgroup's tests");
MODULE_LICENSE("GPL");
