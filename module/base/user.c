// SPDX-License-Identifier: GPL-2.0-only
/* The time and memory that each unprivileged user may have the module spend. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/user_namespace.h>
#include <linux/wait.h>

#include "base/debt.h"
#include "base/user.h"

/* A user's work may take one part in so many of the time, once it is CREDIT_NS ahead. */
#define TIME_PARTS 4
#define CREDIT_NS (100 * NSEC_PER_MSEC)

/* Its requests get one part in so many, however much its deliveries take. */
#define REQUEST_PARTS 8

/* Work that seems longer than this has met a pause of the host. */
#define MAX_WORK_NS NSEC_PER_SEC

#define MAX_REQUEST_BYTES SZ_4M
#define MAX_COPY_BYTES SZ_16M

struct pg_user {
	struct hlist_node node;
	kuid_t uid;
	unsigned int refs;
	u64 paid_until; /* when its work so far will have been its part of the time */
	u64 requests_paid_until; /* the same for its requests alone; never later */
	size_t held; /* by its subscriptions */
	size_t requests; /* bytes of netlink requests that wait for their answer */
	size_t copies; /* bytes of reads and histories on their way to it */
	wait_queue_head_t copy_wait;
	struct mutex queue;
};

static DEFINE_HASHTABLE(users, 8);
static DEFINE_SPINLOCK(users_lock); /* the table, its users, and held_by_all */
static size_t held_by_all;

/* A user namespace can have thousands of ids, which all count as the user who made it. */
static kuid_t user_current_uid(void)
{
	kuid_t uid = current_euid();

	for (struct user_namespace *ns = current_user_ns(); ns->parent; ns = ns->parent)
		uid = ns->owner;
	return uid;
}

/* A user is remembered until its credit is whole again, and freed by a later search. */
static struct pg_user *user_find(kuid_t uid)
{
	struct pg_user *user, *found = NULL;
	u64 now = ktime_get_ns();
	struct hlist_node *next;

	hash_for_each_possible_safe(users, user, next, node, __kuid_val(uid)) {
		if (uid_eq(user->uid, uid)) {
			found = user;
			user->refs++;
		} else if (!user->refs && user->paid_until + CREDIT_NS < now) {
			hash_del(&user->node);
			kfree(user);
		}
	}
	return found;
}

/**
 * pg_user_of_current() - find the calling thread's user
 *
 * Return: the user, for pg_user_put(); or an ERR_PTR().
 */
struct pg_user *pg_user_of_current(void)
{
	struct pg_user *user, *fresh = kzalloc(sizeof(*fresh), PG_GFP_BRIEF);

	if (!fresh)
		return ERR_PTR(-ENOMEM);
	fresh->uid = user_current_uid();
	fresh->refs = 1;
	mutex_init(&fresh->queue);
	init_waitqueue_head(&fresh->copy_wait);
	spin_lock(&users_lock);
	user = user_find(fresh->uid);
	if (!user)
		hash_add(users, &fresh->node, __kuid_val(fresh->uid));
	spin_unlock(&users_lock);
	if (!user)
		return fresh;
	kfree(fresh);
	return user;
}

/**
 * pg_user_get() - take another reference
 * @user: the user, or NULL
 *
 * Return: @user.
 */
struct pg_user *pg_user_get(struct pg_user *user)
{
	if (!user)
		return NULL;
	spin_lock(&users_lock);
	user->refs++;
	spin_unlock(&users_lock);
	return user;
}

/**
 * pg_user_put() - drop a reference
 * @user: the user, or NULL
 */
void pg_user_put(struct pg_user *user)
{
	if (!user)
		return;
	spin_lock(&users_lock);
	user->refs--;
	spin_unlock(&users_lock);
}

/**
 * pg_users_exit() - free the users, when the module is unloaded
 */
void pg_users_exit(void)
{
	struct hlist_node *next;
	struct pg_user *user;
	int bucket;

	hash_for_each_safe(users, bucket, next, user, node)
		kfree(user);
}

/**
 * pg_user_charge_time() - count work that has just been done for a user
 * @user: the user, or NULL
 * @work: its kind
 * @ns: how long it took
 */
void pg_user_charge_time(struct pg_user *user, enum pg_user_work work, u64 ns)
{
	u64 began;

	if (!user)
		return;
	ns = min_t(u64, ns, MAX_WORK_NS);
	began = ktime_get_ns() - ns;
	spin_lock(&users_lock);
	user->paid_until = pg_debt_add(user->paid_until, CREDIT_NS, began, TIME_PARTS * ns);
	if (work == PG_WORK_REQUEST)
		user->requests_paid_until =
			min(user->paid_until, pg_debt_add(user->requests_paid_until, CREDIT_NS,
							  began, REQUEST_PARTS * ns));
	spin_unlock(&users_lock);
}

/**
 * pg_user_rests_until() - when more work may be done for a user
 * @user: the user, or NULL
 * @work: its kind
 *
 * Return: a time of CLOCK_MONOTONIC, usually a past one.
 */
u64 pg_user_rests_until(struct pg_user *user, enum pg_user_work work)
{
	u64 paid_until;

	if (!user)
		return 0;
	spin_lock(&users_lock);
	paid_until = work == PG_WORK_REQUEST ? user->requests_paid_until : user->paid_until;
	spin_unlock(&users_lock);
	return paid_until;
}

/**
 * pg_user_queue() - where a user's threads wait for its rest to end
 * @user: the user
 *
 * Return: a mutex, under which no other is taken.
 */
struct mutex *pg_user_queue(struct pg_user *user)
{
	return &user->queue;
}

static void user_unhold(struct pg_user *user, size_t bytes)
{
	if (!user)
		return;
	spin_lock(&users_lock);
	user->held -= bytes;
	WRITE_ONCE(held_by_all, held_by_all - bytes);
	spin_unlock(&users_lock);
}

/* A user may hold as much as it leaves to the others, so there is room for the next one. */
static bool user_hold(struct pg_user *user, size_t bytes)
{
	bool fits;

	spin_lock(&users_lock);
	fits = (u64)user->held + held_by_all + 2 * bytes <= pg_readers_memory();
	if (fits) {
		user->held += bytes;
		WRITE_ONCE(held_by_all, held_by_all + bytes);
	}
	spin_unlock(&users_lock);
	return fits;
}

/**
 * pg_user_take_memory() - count memory that a group holds for a user's subscription
 * @user: the user, or NULL
 * @budget: the group's
 * @bytes: how much
 *
 * Return: 0, or -EDQUOT.
 */
int pg_user_take_memory(struct pg_user *user, struct pg_budget *budget, size_t bytes)
{
	int ret;

	if (user && !user_hold(user, bytes))
		return -EDQUOT;
	ret = pg_budget_take(budget, PG_MEMORY, bytes, NULL);
	if (ret)
		user_unhold(user, bytes);
	return ret;
}

/**
 * pg_user_give_memory() - undo pg_user_take_memory()
 * @user: the same
 * @budget: the same
 * @bytes: how much
 */
void pg_user_give_memory(struct pg_user *user, struct pg_budget *budget, size_t bytes)
{
	pg_budget_give(budget, PG_MEMORY, bytes);
	user_unhold(user, bytes);
}

/**
 * pg_users_memory() - what all unprivileged users' subscriptions hold
 *
 * Return: bytes.
 */
s64 pg_users_memory(void)
{
	return READ_ONCE(held_by_all);
}

/* One of any size is allowed while the user is below @limit. */
static bool user_add_below(size_t *total, size_t bytes, size_t limit)
{
	bool below;

	spin_lock(&users_lock);
	below = *total < limit;
	if (below)
		*total += bytes;
	spin_unlock(&users_lock);
	return below;
}

static void user_subtract(size_t *total, size_t bytes)
{
	spin_lock(&users_lock);
	*total -= bytes;
	spin_unlock(&users_lock);
}

/**
 * pg_user_begin_request() - count a netlink request that has to wait
 * @user: the user, or NULL
 * @bytes: what it holds
 * @always: even if the user has too many
 *
 * Return: 0, or -ENOBUFS.
 */
int pg_user_begin_request(struct pg_user *user, size_t bytes, bool always)
{
	size_t limit = always ? SIZE_MAX : MAX_REQUEST_BYTES;

	return !user || user_add_below(&user->requests, bytes, limit) ? 0 : -ENOBUFS;
}

/**
 * pg_user_end_request() - undo pg_user_begin_request()
 * @user: the same
 * @bytes: the same
 */
void pg_user_end_request(struct pg_user *user, size_t bytes)
{
	if (user)
		user_subtract(&user->requests, bytes);
}

/**
 * pg_user_begin_copy() - wait until a user's other copies leave room for one more
 * @user: the user, or NULL
 * @bytes: the copy's
 *
 * Return: 0, or -EINTR after a fatal signal.
 */
int pg_user_begin_copy(struct pg_user *user, size_t bytes)
{
	if (user && wait_event_killable(user->copy_wait,
					user_add_below(&user->copies, bytes, MAX_COPY_BYTES)))
		return -EINTR;
	return 0;
}

/**
 * pg_user_end_copy() - undo pg_user_begin_copy()
 * @user: the same
 * @bytes: the same
 */
void pg_user_end_copy(struct pg_user *user, size_t bytes)
{
	if (!user)
		return;
	user_subtract(&user->copies, bytes);
	wake_up_all(&user->copy_wait);
}
