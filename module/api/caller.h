/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_CALLER_H
#define PG_API_CALLER_H

#include <linux/capability.h>
#include <linux/netlink.h>

/* Who is asking for a group. */
struct pg_caller {
	struct pg_owner *owner; /* NULL over netlink */
	struct sk_buff *request; /* only over netlink */
	struct pg_user *user; /* from pg_caller_identify(); NULL before, and for the privileged */
	bool lacks_device; /* it is in a container that has not been given the device */
	bool is_reader; /* its group ids, and not its privilege, have let it find a group */
};

bool pg_caller_is_among(const struct pg_caller *caller, kgid_t readers);
int pg_caller_identify(struct pg_caller *caller);

/*
 * Whether a caller may count: it has CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace.
 * The in-kernel perf API checks nothing, so every request asks this.
 */
static inline bool pg_caller_is_privileged(const struct pg_caller *caller)
{
	if (!caller->request)
		return perfmon_capable();
	return netlink_capable(caller->request, CAP_PERFMON) ||
	       netlink_capable(caller->request, CAP_SYS_ADMIN);
}

#endif
