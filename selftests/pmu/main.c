// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMUs that QEMU lacks, whose events count at known rates:
 *
 *   pgtest_box_0, pgtest_box_1   uncore: one CPU counts for all, and they move on hotplug
 *   pgtest_big, pgtest_little    two types of core: the even and the odd CPUs
 *
 * and, when loaded with awkward=1:
 *
 *   pgtest_cpu     like x86's: 48 bits, overflows in NMIs, throttled, reset by suspend
 *   pgtest_power   like RAPL: two packages, and counts that fill 64 bits
 *   pgtest_card    a device's, which can be unplugged while it counts
 */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "inside.h"
#include "pmu.h"

#define NR_USUAL_DRIVERS 2

bool pgtest_awkward;
module_param_named(awkward, pgtest_awkward, bool, 0444);
MODULE_PARM_DESC(awkward, "Add pgtest_cpu, pgtest_power, pgtest_card and the topdown events");

static const struct pgtest_driver *const drivers[] = {
	&pgtest_box, &pgtest_hybrid, &pgtest_cpu, &pgtest_power, &pgtest_card,
};

static unsigned int nr_started;
static struct dentry *files;

static void drivers_stop(void)
{
	while (nr_started)
		drivers[--nr_started]->exit();
}

static int __init pgtest_init(void)
{
	unsigned int nr = pgtest_awkward ? ARRAY_SIZE(drivers) : NR_USUAL_DRIVERS;

	for (; nr_started < nr; nr_started++) {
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
