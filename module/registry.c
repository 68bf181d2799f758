// SPDX-License-Identifier: GPL-2.0-only
/* Finding groups by id, and who may do what with them. */
#include <linux/cred.h>
#include <linux/netlink.h>
#include <linux/pid_namespace.h>
#include <linux/xarray.h>

#include "registry.h"

static DEFINE_XARRAY_ALLOC1(groups);
static DEFINE_MUTEX(registry_lock); /* removing a group, and changing its owner */
static atomic_t nr_groups;
static u32 next_id;

/* The in-kernel perf API checks nothing, so this is asked at every request. */
bool pg_caller_is_privileged(const struct pg_caller *caller)
{
	if (!caller->request)
		return perfmon_capable();
	return netlink_capable(caller->request, CAP_PERFMON) ||
	       netlink_capable(caller->request, CAP_SYS_ADMIN);
}

int pg_registry_reserve(u32 *id, struct perfgroup_error *error)
{
	unsigned int limit = READ_ONCE(pg_max_groups);
	int ret;

	if (atomic_inc_return(&nr_groups) > limit)
		ret = pg_refuse(error, -EDQUOT, "more groups than max_groups (%u)", limit);
	else
		ret = xa_alloc_cyclic(&groups, id, NULL, xa_limit_31b, &next_id, GFP_KERNEL);
	if (ret >= 0)
		return 0;
	atomic_dec(&nr_groups);
	return ret;
}

/* Once this returns, pg_registry_request_service() has let go of the group. */
void pg_registry_cancel(u32 id)
{
	xa_erase(&groups, id);
	atomic_dec(&nr_groups);
}

void pg_registry_publish(struct pg_group *group)
{
	struct pg_set *set;

	WRITE_ONCE(group->owner->has_made_groups, true);
	mutex_lock(&registry_lock);
	xa_store(&groups, group->id, group, GFP_KERNEL);
	/* Until now, hotplug could not find it. */
	pg_for_each_set(set, group) {
		if (set->cpu >= 0 && READ_ONCE(set->epoch) != pg_tick_cpu_epoch(set->cpu))
			pg_worker_request(&group->worker, PG_SERVICE);
	}
	mutex_unlock(&registry_lock);
}

static int check_access(const struct pg_caller *caller, struct pg_group *group, bool only_reads)
{
	struct pg_owner *owner = group ? READ_ONCE(group->owner) : NULL;

	if (group && !owner && only_reads && gid_valid(group->readers) &&
	    in_group_p(group->readers))
		return 0;
	if (!pg_caller_is_privileged(caller))
		return -EPERM;
	return group && (!owner || !caller->owner || owner == caller->owner) ? 0 : -ENOENT;
}

/* Under RCU. The group may be dead already. */
struct pg_group *pg_registry_find(const struct pg_caller *caller, u32 id, bool only_reads)
{
	struct pg_group *group = xa_load(&groups, id);
	int ret = check_access(caller, group, only_reads);

	return ret ? ERR_PTR(ret) : group;
}

/* Under RCU: takes a reference on what pg_registry_find() gave, or passes on its error. */
struct pg_group *pg_registry_hold(struct pg_group *group)
{
	return IS_ERR(group) || refcount_inc_not_zero(&group->refs) ? group : ERR_PTR(-ENOENT);
}

/* Returns what pg_registry_hold() gave alive and locked; or an error, and no reference. */
struct pg_group *pg_registry_lock_held(struct pg_group *group)
{
	int ret;

	if (IS_ERR(group))
		return group;
	ret = pg_group_lock(group);
	if (!ret)
		return group;
	pg_group_put(group);
	return ERR_PTR(ret);
}

struct pg_group *pg_registry_lock(const struct pg_caller *caller, u32 id, bool only_reads)
{
	struct pg_group *group;

	rcu_read_lock();
	group = pg_registry_hold(pg_registry_find(caller, id, only_reads));
	rcu_read_unlock();
	return pg_registry_lock_held(group);
}

void pg_registry_unlock(struct pg_group *group)
{
	mutex_unlock(&group->lock);
	pg_group_put(group);
}

/* Samples are shared, so they hold the maker's tids, which mean other threads elsewhere. */
int pg_registry_check_namespace(const struct pg_group *group)
{
	if (group->spec.split == PERFGROUP_SPLIT_THREADS &&
	    group->spec.pid_ns != task_active_pid_ns(current))
		return -EXDEV;
	return 0;
}

/* A NULL @owner destroys a kept group. */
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

static int check_keepable(struct pg_owner *owner, const u32 *ids, unsigned int index,
			  kgid_t readers, struct perfgroup_error *error)
{
	struct pg_group *group = xa_load(&groups, ids[index]);

	if (!group || group->owner != owner)
		return pg_refuse(error, -ENOENT, "this file has no group %u", ids[index]);
	for (unsigned int i = 0; i < index; i++) {
		if (ids[i] == ids[index])
			return pg_refuse(error, -EINVAL, "group %u is listed twice", ids[i]);
	}
	if (gid_valid(readers) && pg_spec_period(&group->spec) &&
	    !(group->spec.members[0].user.flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL))
		return pg_refuse(
			error, -EINVAL,
			"readers would see kernel addresses: exclude the kernel from the trigger");
	return 0;
}

/* Takes all of @ids from their owner, or none. */
int pg_registry_keep(struct pg_owner *owner, const u32 *ids, unsigned int nr, kgid_t readers,
		     struct perfgroup_error *error)
{
	int ret = 0;

	mutex_lock(&registry_lock);
	for (unsigned int i = 0; i < nr && !ret; i++)
		ret = check_keepable(owner, ids, i, readers, error);
	for (unsigned int i = 0; i < nr && !ret; i++) {
		struct pg_group *group = xa_load(&groups, ids[i]);

		mutex_lock(&group->lock);
		group->readers = readers;
		pg_group_disown(group);
		mutex_unlock(&group->lock);
	}
	mutex_unlock(&registry_lock);
	return ret;
}

/* For hotplug callbacks: takes no lock that is held while events are made. */
void pg_registry_request_service(void)
{
	struct pg_group *group;
	unsigned long id;

	xa_lock(&groups);
	xa_for_each(&groups, id, group)
		pg_worker_request(&group->worker, PG_SERVICE);
	xa_unlock(&groups);
}
