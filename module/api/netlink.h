/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_NETLINK_H
#define PG_API_NETLINK_H

#include <net/genetlink.h>

extern struct genl_family pg_family;

#endif
