/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_LIMITS_H
#define PG_BASE_LIMITS_H

#include <linux/atomic.h>
#include <linux/gfp.h>

#include "base/refusal.h"

/*
 * Every allocation fails rather than start the OOM killer. What a group keeps is
 * also charged to a memory cgroup; messages and scratch space are not.
 */
#define PG_GFP_BRIEF (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define PG_GFP (PG_GFP_BRIEF | __GFP_ACCOUNT)
#define PG_GFP_NOWAIT (GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN)
/* For kvmalloc(), which with PG_GFP would fight at length for contiguous pages. */
#define PG_GFP_SCATTERED (GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

extern unsigned int pg_max_members, pg_max_groups, pg_max_subscribers;
extern unsigned int pg_max_threads, pg_max_cgroups, pg_max_overflow_rate, pg_max_history_mb;
extern bool pg_allow_rotation;

/* What all groups draw on together, each up to a module parameter. */
enum pg_resource {
	PG_MEMORY, /* bytes */
	PG_RATE, /* interrupts a second */
	PG_SPLIT_MEMBERS, /* members that a task switch reads */
	PG_NR_RESOURCES
};

/* One group's share of each resource. */
struct pg_budget {
	atomic64_t taken[PG_NR_RESOURCES];
};

void pg_limits_init(void);
u64 pg_max_memory(void);
s64 pg_spare_memory(void);
u64 pg_readers_memory(void);
bool pg_payer_is_throttled(void);
gfp_t pg_gfp_unthrottled(gfp_t usual);
int pg_budget_take(struct pg_budget *budget, enum pg_resource resource, u64 amount,
		   struct pg_refusal *refusal);
void pg_budget_give(struct pg_budget *budget, enum pg_resource resource, u64 amount);
void pg_budget_release(struct pg_budget *budget, enum pg_resource resource);

#endif
