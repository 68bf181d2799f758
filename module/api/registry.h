/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_API_REGISTRY_H
#define PG_API_REGISTRY_H

#include "api/caller.h"
#include "group.h"

int pg_registry_reserve(u32 *id, struct pg_refusal *refusal);
void pg_registry_cancel(u32 id);
void pg_registry_publish(struct pg_group *group);

struct pg_group *pg_registry_find(struct pg_caller *caller, u32 id, bool only_reads);
struct pg_group *pg_registry_lock(struct pg_caller *caller, u32 id, bool only_reads);
void pg_registry_unlock(struct pg_group *group);
int pg_registry_check_namespace(const struct pg_group *group);

int pg_registry_destroy(struct pg_owner *owner, u32 id);
void pg_registry_destroy_kept(const u32 *ids, unsigned int nr);
void pg_registry_destroy_all(struct pg_owner *owner);
int pg_registry_keep(struct pg_owner *owner, const u32 *ids, unsigned int nr, kgid_t readers,
		     struct pg_refusal *refusal);
bool pg_registry_any(bool (*test)(struct pg_group *));

#endif
