/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NETLINK_H
#define NETLINK_H

#include "lib/description.h"

struct mnl_socket;

/* A name and its groups, as the module lists them. */
struct kept {
	const char *name;
	uint32_t *ids;
	size_t nr_ids;
	char *description;
	size_t description_size;
	uint32_t owner;
	uint32_t readers;
	bool has_readers;
	uint64_t created;
};

struct kept_list {
	struct kept *kept;
	size_t nr;
};

bool netlink_family_exists(void);
struct kept_list netlink_list(void);
struct kept netlink_get(const char *name);

struct mnl_socket *netlink_subscribe(const struct layout *layout);

#endif
