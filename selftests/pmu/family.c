// SPDX-License-Identifier: GPL-2.0-only
/* A write to "visit_netlink" adds a generic netlink family and removes it, as a driver would. */
#include <linux/module.h>
#include <net/genetlink.h>

static int family_visit(const char *value, const struct kernel_param *parameter)
{
	static struct genl_family family = { .name = "pgtest", .module = THIS_MODULE };

	return genl_register_family(&family) ?: genl_unregister_family(&family);
}

static const struct kernel_param_ops visit_ops = { .set = family_visit };
module_param_cb(visit_netlink, &visit_ops, NULL, 0200);
