/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KEPT_H
#define KEPT_H

#include "lib/netlink.h"
#include "lib/plan/plan.h"

/* Groups that have been made and checked, and only lack their name. */
struct candidate {
	struct plan plan;
	struct perfgroup_keep request;
	struct text description;
};

void kept_check_name(const char *name);
void kept_prepare(struct candidate *candidate, const char *name, const struct options *options);
void kept_commit(struct candidate *candidate, bool replace);
void kept_describe(const struct kept *kept, struct layout *layout);
bool kept_is_ours(const struct kept *kept);
void kept_switch(const struct kept *kept, bool on);
struct perfgroup_status kept_status(const struct kept *kept);
struct kept_list kept_list_all(void);

#endif
