/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_KEPT_H
#define LIB_KEPT_H

#include "lib/netlink.h"
#include "lib/plan/plan.h"

/* Groups that have been made and checked, and only lack their name. */
struct candidate {
	struct plan plan;
	struct perfgroup_keep request;
};

int kept_lock(struct context *ctx);
int kept_prepare(struct context *ctx, struct candidate *candidate, const struct plan_spec *spec,
		 const uint32_t *readers);
int kept_commit(struct candidate *candidate, bool replace, bool enable);
int kept_list_all(struct context *ctx, struct kept_list *list);
int kept_find(struct context *ctx, const char *name, struct kept *kept);
bool kept_is_ours(const struct kept *kept);
int kept_describe(struct context *ctx, const struct kept *kept, struct description *desc);
struct perfgroup_status kept_status(struct context *ctx, const struct kept *kept);
int kept_restore(struct context *ctx, const struct kept *kept, const struct plan_spec *spec);
int kept_switch(struct context *ctx, const struct kept *kept, bool on);
int kept_delete(struct context *ctx, const struct kept *kept);

#endif
