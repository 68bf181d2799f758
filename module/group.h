/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GROUP_H
#define PG_GROUP_H

#include <linux/refcount.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

#include "base/turns.h"
#include "source/multiplex.h"
#include "stream/subscribers.h"
#include "target/target.h"

/* An open /dev/perfgroup. */
struct pg_owner {
	wait_queue_head_t wait;
	struct fasync_struct *fasync;
	atomic_t exhausted; /* groups that their sample limit has stopped */
	bool has_made_groups;
};

/* A group ties the layers together. base/common.h has its states and the lock order. */
struct pg_group {
	struct pg_common common;
	struct pg_sources sources;
	struct pg_target target;
	struct pg_split *split; /* or NULL */
	struct pg_waits *waits; /* likewise */
	struct pg_stream stream;
	struct pg_multiplex multiplex;
	struct pg_turns turns;

	refcount_t refs;
	spinlock_t owner_lock; /* changing @owner, and @counted_exhausted */
	struct pg_owner *owner; /* NULL once kept; changes under registry_lock too */
	bool counted_exhausted; /* in &pg_owner.exhausted */
	kgid_t readers;
	u64 kept_at; /* the time at which it lost its @owner */
	struct mem_cgroup *memcg; /* the maker's, which pays for what is made later */
	const struct cred *cred; /* the maker's, which perf judges later events by */
	unsigned int sleep_epoch; /* the last that it has followed */
	u64 busy_ns; /* in the worker */
	struct work_struct free_work;
	struct rcu_head rcu;
};

extern unsigned int pg_sleep_epoch;

struct pg_group *pg_group_create(const struct perfgroup_create *request, struct pg_owner *owner,
				 struct pg_refusal *refusal);
void pg_group_setup_jobs(struct pg_group *group, u64 interval);
void pg_group_send_last_tick(struct pg_group *group);
void pg_group_destroy(struct pg_group *group);
void pg_group_put(struct pg_group *group);
int pg_group_lock(struct pg_group *group, struct pg_user *user);
size_t pg_group_read_local(struct pg_group *group, void *buffer, size_t room);
void pg_group_recheck_host(struct pg_group *group);
void pg_groups_set_host_asleep(bool asleep);
bool pg_group_lags_sleep(struct pg_group *group);
void pg_group_disown(struct pg_group *group, kgid_t readers);

/* Under the group's lock. */
int pg_group_adopt(struct pg_group *group, const struct perfgroup_adopt *request, const s32 *fds,
		   struct pg_refusal *refusal);
void pg_group_set_state(struct pg_group *group, enum pg_state state);
void pg_group_follow_sleep(struct pg_group *group);
int pg_group_enable(struct pg_group *group, u64 origin, bool origin_now);
void pg_group_disable(struct pg_group *group);
int pg_group_refresh(struct pg_group *group, u32 samples);
int pg_group_subscribe(struct pg_group *group, const struct pg_subscription *request);
int pg_group_keep_history(struct pg_group *group, struct pg_refusal *refusal);
long pg_group_read_history(struct pg_group *group, struct perfgroup_history *request, void *piece,
			   size_t *size);
int pg_group_unsubscribe(struct pg_group *group, struct sock *sock);
void pg_group_prune_subscribers(struct pg_group *group);
void pg_group_flush(struct pg_group *group, bool settle);
void pg_group_flush_totals(struct pg_group *group);
void pg_group_scan_waits(struct pg_group *group);
void pg_group_catch_up(struct pg_group *group);
void pg_group_status(struct pg_group *group, struct perfgroup_status *status);
void *pg_group_totals(struct pg_group *group, bool with_removed, size_t *size);
void *pg_group_read(struct pg_group *group, bool with_removed, size_t *size);
long pg_group_read_into(struct pg_group *group, bool with_removed, void *samples, size_t *room);
void pg_group_watch_for_wraps(struct pg_group *group);

static inline void pg_group_unlock(struct pg_group *group)
{
	if (unlikely(group->turns.user))
		pg_turn_end(&group->turns, &group->common.lock);
	else
		mutex_unlock(&group->common.lock);
}

static inline bool pg_group_is_kept(struct pg_group *group)
{
	/* Pairs with pg_group_disown(). */
	return !smp_load_acquire(&group->owner);
}

#endif
