// SPDX-License-Identifier: GPL-2.0-only
/* Finding groups by id, and who may do what with them. */
#include <linux/pid_namespace.h>
#include <linux/xarray.h>

#include "api/registry.h"

static DEFINE_XARRAY_ALLOC1(groups);
static DEFINE_MUTEX(registry_lock); /* removing a group, and changing its owner */
static atomic_t nr_groups;
static u32 next_id;

/**
 * pg_registry_reserve() - take an id for a group that is about to be made
 * @id: the result
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_registry_reserve(u32 *id, struct pg_refusal *refusal)
{
	unsigned int limit = READ_ONCE(pg_max_groups);
	int ret;

	if (atomic_inc_return(&nr_groups) > limit)
		ret = pg_refuse(refusal, -EDQUOT, MAX_GROUPS, "more groups than max_groups (%u)",
				limit);
	else
		ret = xa_alloc_cyclic(&groups, id, NULL, xa_limit_31b, &next_id, PG_GFP_BRIEF);
	if (ret >= 0)
		return 0;
	atomic_dec(&nr_groups);
	return ret;
}

/**
 * pg_registry_cancel() - give an id back
 * @id: reserved or published
 *
 * Once this returns, pg_registry_any() has let go of its group.
 */
void pg_registry_cancel(u32 id)
{
	xa_erase(&groups, id);
	atomic_dec(&nr_groups);
}

/**
 * pg_registry_publish() - let a new group be found by its reserved id
 * @group: the group
 */
void pg_registry_publish(struct pg_group *group)
{
	WRITE_ONCE(group->owner->has_made_groups, true);
	mutex_lock(&registry_lock);
	xa_store(&groups, group->common.id, group, PG_GFP_BRIEF);
	pg_group_recheck_host(group);
	mutex_unlock(&registry_lock);
}

static int registry_check_access(struct pg_caller *caller, struct pg_group *group, bool only_reads)
{
	/* Pairs with pg_group_disown(). */
	struct pg_owner *owner = group ? smp_load_acquire(&group->owner) : NULL;

	if (group && !owner && only_reads && pg_caller_is_among(caller, group->readers)) {
		caller->is_reader = true;
		return 0;
	}
	if (!pg_caller_is_privileged(caller))
		return -EPERM;
	return group && (!owner || !caller->owner || owner == caller->owner) ? 0 : -ENOENT;
}

/**
 * pg_registry_find() - find a group that the caller may use
 * @caller: who asks
 * @id: the group's
 * @only_reads: the request is one that a kept group's readers may make
 *
 * Context: under RCU.
 * Return: the group, which may be dead already, or an ERR_PTR().
 */
struct pg_group *pg_registry_find(struct pg_caller *caller, u32 id, bool only_reads)
{
	struct pg_group *group = xa_load(&groups, id);
	int ret = registry_check_access(caller, group, only_reads);

	return ret ? ERR_PTR(ret) : group;
}

/**
 * pg_registry_lock() - find a group, and take a reference and its lock
 * @caller: who asks. A reader waits for its turn, and gets a user, which needs pg_user_put().
 * @id: the group's
 * @only_reads: the request is one that a kept group's readers may make
 *
 * Return: the group, alive, or an ERR_PTR().
 */
struct pg_group *pg_registry_lock(struct pg_caller *caller, u32 id, bool only_reads)
{
	struct pg_group *group;
	int ret;

	rcu_read_lock();
	group = pg_registry_find(caller, id, only_reads);
	if (!IS_ERR(group) && !refcount_inc_not_zero(&group->refs))
		group = ERR_PTR(-ENOENT);
	rcu_read_unlock();
	if (IS_ERR(group))
		return group;
	ret = caller->is_reader ? pg_caller_identify(caller) : 0;
	ret = ret ?: pg_group_lock(group, caller->user);
	if (!ret)
		return group;
	pg_group_put(group);
	return ERR_PTR(ret);
}

/**
 * pg_registry_unlock() - undo pg_registry_lock()
 * @group: the group
 */
void pg_registry_unlock(struct pg_group *group)
{
	pg_group_unlock(group);
	pg_group_put(group);
}

/**
 * pg_registry_check_namespace() - whether the caller can make sense of a group's tids
 * @group: the group
 *
 * All readers get the same samples, with the tids of the maker's pid namespace.
 *
 * Return: 0, or -EXDEV.
 */
int pg_registry_check_namespace(const struct pg_group *group)
{
	if (pg_split_is_by_task(group->common.spec.split) &&
	    group->common.spec.pid_ns != task_active_pid_ns(current))
		return -EXDEV;
	return 0;
}

/**
 * pg_registry_destroy() - destroy a group
 * @owner: the file that owns it, or NULL for a kept one
 * @id: the group's
 *
 * Return: 0, -ENOENT, or -EBUSY if a file asks for a kept group.
 */
int pg_registry_destroy(struct pg_owner *owner, u32 id)
{
	struct pg_group *group;
	int ret = -ENOENT;

	mutex_lock(&registry_lock);
	group = xa_load(&groups, id);
	if (group && group->owner == owner) {
		pg_registry_cancel(id);
		ret = 0;
	} else if (group && !group->owner) {
		ret = -EBUSY;
	}
	mutex_unlock(&registry_lock);
	if (!ret)
		pg_group_destroy(group);
	return ret;
}

/**
 * pg_registry_destroy_kept() - destroy the groups of a name that the caller has just removed
 * @ids: the groups', which nobody else can destroy
 * @nr: their number
 *
 * A subscriber stops receiving once it finds any of the ids gone, so all last ticks are sent first.
 */
void pg_registry_destroy_kept(const u32 *ids, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		pg_group_send_last_tick(xa_load(&groups, ids[i]));
	for (unsigned int i = 0; i < nr; i++) {
		/* Again, for a subscriber that has come while the earlier groups were destroyed. */
		pg_group_send_last_tick(xa_load(&groups, ids[i]));
		pg_registry_destroy(NULL, ids[i]);
	}
}

/**
 * pg_registry_destroy_all() - destroy the groups of a file that is closed
 * @owner: the file
 */
void pg_registry_destroy_all(struct pg_owner *owner)
{
	struct pg_group *group;
	unsigned long id;

	if (!owner->has_made_groups)
		return;
	xa_for_each(&groups, id, group) {
		pg_registry_destroy(owner, id);
		cond_resched();
	}
}

static int registry_check_keepable(struct pg_owner *owner, const u32 *ids, unsigned int index,
				   kgid_t readers, struct pg_refusal *refusal)
{
	struct pg_group *group = xa_load(&groups, ids[index]);

	if (!group || group->owner != owner)
		return pg_refuse(refusal, -ENOENT, STATE, "this file has no group %u", ids[index]);
	for (unsigned int i = 0; i < index; i++) {
		if (ids[i] == ids[index])
			return pg_refuse(refusal, -EINVAL, MALFORMED, "group %u is listed twice",
					 ids[i]);
	}
	if (gid_valid(readers) && pg_spec_period(&group->common.spec) &&
	    !(group->common.spec.members[0].user.flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL))
		return pg_refuse(
			refusal, -EINVAL, READERS,
			"readers would see kernel addresses: exclude the kernel from the trigger");
	return 0;
}

/**
 * pg_registry_keep() - take some groups from their file, all or none
 * @owner: the file
 * @ids: the groups'
 * @nr: their number
 * @readers: who may then read them, or INVALID_GID
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_registry_keep(struct pg_owner *owner, const u32 *ids, unsigned int nr, kgid_t readers,
		     struct pg_refusal *refusal)
{
	int ret = 0;

	mutex_lock(&registry_lock);
	for (unsigned int i = 0; i < nr && !ret; i++)
		ret = registry_check_keepable(owner, ids, i, readers, refusal);
	for (unsigned int i = 0; i < nr && !ret; i++)
		pg_group_disown(xa_load(&groups, ids[i]), readers);
	mutex_unlock(&registry_lock);
	return ret;
}

/**
 * pg_registry_any() - go through the groups until one passes a test
 * @test: gets each group unlocked, and must not sleep
 *
 * Context: also hotplug callbacks. It takes no lock that is held while events are made.
 * Return: whether one did.
 */
bool pg_registry_any(bool (*test)(struct pg_group *))
{
	struct pg_group *group;
	unsigned long id;

	xa_lock(&groups);
	xa_for_each(&groups, id, group) {
		if (test(group))
			break;
	}
	xa_unlock(&groups);
	return group;
}
