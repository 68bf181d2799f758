/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GROUP_H
#define PG_GROUP_H

/*
 * Lock order:
 *
 *   kept_lock -> registry_lock -> group->lock -> perf's mutexes, cpus_read_lock()
 *   runqueue lock or a CPU's tick lock -> set->lock -> perf's ctx->lock
 *
 * Hotplug callbacks, timers, overflows and task switches take only the second
 * kind, and whoever waits for an IPI holds only the first.
 */

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

#include "limit.h"
#include "set.h"
#include "spec.h"
#include "worker.h"

/* An open /dev/perfgroup. */
struct pg_owner {
	wait_queue_head_t wait;
	struct fasync_struct *fasync;
	atomic_t exhausted; /* groups that their sample limit has stopped */
	bool has_made_groups;
};

struct pg_group {
	struct mutex lock; /* whatever changes below, unless it says otherwise */
	refcount_t refs;
	u32 id;
	struct pg_owner *owner; /* NULL once kept; changes under registry_lock too */
	kgid_t readers;
	struct pg_spec spec;
	struct pg_budget budget;
	struct mem_cgroup *memcg; /* the maker's, which pays for what is made later */
	const struct cred *cred; /* the maker's, which perf judges later events by */

	struct pg_set *sets;
	struct pg_set **set_of_cpu;
	struct pg_reading *readings; /* scratch for sleeping reads */
	bool has_events;
	bool uncore;
	bool real; /* every row is one perf group */

	bool started;
	bool enabled;
	bool ticking;
	bool exhausted;
	bool dead;
	atomic_t samples_left;
	u64 origin;

	struct pg_tasks *tasks;
	struct pg_accounts *accounts;
	struct pg_cgroups *cgroups;

	struct pg_worker worker;
	struct list_head subscribers;
	unsigned int nr_subscribers;
	u32 datagrams;
	size_t datagram_size;
	u64 passed; /* every tick up to this one has been sent */
	u64 undelivered;
	u64 busy_ns;
	u64 rest_until;
	struct rcu_head rcu;
};

#define pg_for_each_set(set, group) for (set = (group)->sets; set; set = set->next)

struct pg_group *pg_group_create(struct perfgroup_create *request, struct pg_owner *owner);
void pg_group_destroy(struct pg_group *group);
void pg_group_put(struct pg_group *group);
int pg_group_lock(struct pg_group *group);
void pg_group_disown(struct pg_group *group);

/* With the lock held. */
int pg_group_enable(struct pg_group *group, u64 origin, bool origin_now);
void pg_group_disable(struct pg_group *group);
int pg_group_refresh(struct pg_group *group, u32 samples);
void pg_group_status(struct pg_group *group, struct perfgroup_status *status);
size_t pg_group_read_begin(struct pg_group *group);
void pg_group_read_end(struct pg_group *group, void *buffer);

/* Under RCU: the size of a read, if that is always one set's sample; otherwise 0. */
static inline size_t pg_group_single_size(const struct pg_group *group)
{
	return group->sets->next || group->spec.split ? 0 : pg_sample_size(group->spec.nr_members);
}

/* The last tick at or before @time. */
static inline u64 pg_group_tick_at(const struct pg_group *group, u64 time)
{
	if (!group->spec.interval || time < group->origin)
		return 0;
	return div64_u64(time - group->origin, group->spec.interval);
}

#endif
