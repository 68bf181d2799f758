/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_KEPT_H
#define PG_API_KEPT_H

#include "api/registry.h"

/* Groups that outlive their maker. Nothing in it changes while it has its name. */
struct pg_kept {
	struct list_head node;
	char name[PERFGROUP_NAME_SIZE];
	kuid_t maker;
	kgid_t readers;
	time64_t created;
	void *description;
	u32 description_size;
	u32 *ids;
	u32 nr_ids;
};

/* The lock guards the list, and the generation, which counts its changes. */
extern struct mutex pg_kept_lock;
extern struct list_head pg_kept_list;
extern unsigned int pg_kept_generation;

struct pg_kept *pg_kept_find(const char *name);
bool pg_kept_is_visible(const struct pg_kept *kept, const struct pg_caller *caller);

int pg_kept_add(struct pg_owner *owner, const struct perfgroup_keep *request,
		struct pg_refusal *refusal);
int pg_kept_delete(const char *name);
int pg_kept_reserve(struct pg_owner *owner);
void pg_kept_unreserve(struct pg_owner *owner);

#endif
