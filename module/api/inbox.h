/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_INBOX_H
#define PG_API_INBOX_H

#include <linux/netlink.h>

#include "api/caller.h"

/* A netlink request that has passed its policy. */
struct pg_message {
	struct pg_caller caller;
	const struct nlmsghdr *header;
	/* Returns what to acknowledge the request with, or -EINTR for nothing. */
	int (*answer)(struct pg_message *message, struct netlink_ext_ack *extack);
};

int pg_inbox_add(const struct pg_message *message);

#endif
