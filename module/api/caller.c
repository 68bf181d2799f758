// SPDX-License-Identifier: GPL-2.0-only
/* A caller's rights. */
#include <linux/cred.h>

#include "api/caller.h"
#include "base/user.h"

/**
 * pg_caller_is_among() - whether a caller is one of a kept group's readers
 * @caller: the caller
 * @readers: their gid, or INVALID_GID
 *
 * A container can choose its own gids, so they count only if the host has given it the device.
 *
 * Return: true if so.
 */
bool pg_caller_is_among(const struct pg_caller *caller, kgid_t readers)
{
	return gid_valid(readers) && !caller->lacks_device && in_group_p(readers);
}

/**
 * pg_caller_identify() - find the user who pays for an unprivileged caller's request
 * @caller: the caller, whose user then needs pg_user_put()
 *
 * Return: 0, or -ENOMEM.
 */
int pg_caller_identify(struct pg_caller *caller)
{
	struct pg_user *user;

	if (caller->user)
		return 0;
	/* A reader needs no privilege, so a security module is not to log that it has none. */
	if ((ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	     ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN)) &&
	    pg_caller_is_privileged(caller))
		return 0;
	user = pg_user_of_current();
	if (IS_ERR(user))
		return PTR_ERR(user);
	caller->user = user;
	return 0;
}
