/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef KERNEL_NETLINK_H
#define KERNEL_NETLINK_H

#include <sys/types.h>

#include "record/description.h"

/* A socket that is sent the samples of some groups. */
struct subscription;

/* A name and its groups, as the module lists them. */
struct kept {
	const char *name;
	uint32_t *ids;
	size_t nr_ids;
	char *description;
	size_t description_size;
	size_t long_size; /* of a description that takes several messages, or 0 */
	uint32_t owner;
	uint32_t readers;
	bool has_readers;
	uint64_t created;
};

struct kept_list {
	struct kept *kept;
	size_t nr;
};

bool netlink_family_exists(struct context *ctx);
int netlink_list(struct context *ctx, struct kept_list *list);
int netlink_get(struct context *ctx, const char *name, struct kept *kept);

struct subscription *netlink_subscribe(struct context *ctx, const struct description *desc,
				       uint32_t every);
void subscription_rebase(const struct subscription *subscription, void *samples, size_t size);
int subscription_fd(const struct subscription *subscription);
ssize_t subscription_receive(struct subscription *subscription, void *buffer);
void subscription_close(struct subscription *subscription);

#endif
