/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef KERNEL_KEPT_H
#define KERNEL_KEPT_H

#include "kernel/netlink.h"

int kept_lock(struct context *ctx);
int kept_list_all(struct context *ctx, struct kept_list *list);
int kept_find(struct context *ctx, const char *name, struct kept *kept);
bool kept_is_ours(const struct kept *kept);
int kept_describe(struct context *ctx, const struct kept *kept, struct description *desc);
struct perfgroup_status kept_status(struct context *ctx, const struct kept *kept);
int kept_delete(struct context *ctx, const struct kept *kept);

#endif
