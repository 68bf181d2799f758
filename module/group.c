// SPDX-License-Identifier: GPL-2.0-only
/* The making of a group, and its end. */
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "group.h"
#include "source/events.h"
#include "source/overflow.h"
#include "split/split.h"
#include "split/waits.h"
#include "stream/history.h"

static const struct pg_split_ops *const split_ops[] = {
	[PERFGROUP_SPLIT_SUM] = &pg_split_sum,
	[PERFGROUP_SPLIT_THREADS] = &pg_split_threads,
	[PERFGROUP_SPLIT_CGROUPS] = &pg_split_cgroups,
	[PERFGROUP_SPLIT_PROCESSES] = &pg_split_threads,
};

/* Only its first event shows that a group is uncore, so this is asked again after that. */
static void group_choose_target(struct pg_group *group)
{
	const struct pg_spec *spec = &group->common.spec;

	if (spec->per_cpu)
		group->target.ops = group->sources.uncore ? &pg_target_uncore : &pg_target_cpus;
	else if (spec->target == PERFGROUP_TARGET_THREADS)
		group->target.ops = &pg_target_threads;
	else
		group->target.ops = &pg_target_processes;
}

/**
 * pg_group_adopt() - give a group one CPU's or one thread's events
 * @group: locked
 * @request: says whose they are
 * @fds: a descriptor for each member
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_group_adopt(struct pg_group *group, const struct perfgroup_adopt *request, const s32 *fds,
		   struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &group->common.spec;
	int ret;

	if (!pg_spec_adopts(spec))
		return pg_refuse(refusal, -EINVAL, STATE, "the group makes its own events");
	if (group->common.state != PG_STATE_NEW &&
	    !(spec->per_cpu && spec->options & PERFGROUP_OPTION_RECREATE))
		return pg_refuse(refusal, -EBUSY, STATE, "the group has been enabled");
	pg_target_service(&group->target);
	ret = pg_target_adopt(&group->target, request, fds, refusal);
	group_choose_target(group);
	/* This CPU needs its log. */
	if (group->split)
		pg_split_service(group->split);
	pg_stream_update_ticks(&group->stream);
	return ret;
}

static int group_reserve_rate(struct pg_group *group, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &group->common.spec;
	u64 interval = spec->interval ?: pg_overflow_interval(spec);
	u64 cpus = spec->per_cpu ? cpumask_weight_and(spec->cpus, cpu_present_mask) : 1;
	u64 rate = interval ? div64_u64(NSEC_PER_SEC, interval) : 0;

	if (interval && interval < PERFGROUP_MIN_INTERVAL_NS)
		return pg_refuse(refusal, -ERANGE, RANGE, "a clock's period must be %d ns or more",
				 PERFGROUP_MIN_INTERVAL_NS);
	if (spec->rotate_ns)
		rate += div64_u64(NSEC_PER_SEC, pg_spec_rotation(spec));
	return pg_budget_take(&group->common.budget, PG_RATE, cpus * rate, refusal);
}

static int group_build(struct pg_group *group, const struct perfgroup_create *request,
		       struct pg_refusal *refusal)
{
	struct pg_spec *spec = &group->common.spec;
	int ret = pg_spec_init(spec, request, refusal);

	group_choose_target(group);
	ret = ret ?: group_reserve_rate(group, refusal);
	ret = ret ?: pg_multiplex_init(&group->multiplex, spec);
	ret = ret ?: pg_sources_alloc(&group->sources, refusal);
	ret = ret ?: group->target.ops->open(&group->target, refusal);
	if (ret)
		return ret;
	group_choose_target(group);
	if (spec->split)
		ret = pg_split_create(&group->split, split_ops[spec->split], &group->sources,
				      group->memcg, refusal);
	ret = ret ?: pg_waits_create(&group->waits, &group->sources, group->split, refusal);
	return !ret && spec->history ? pg_group_keep_history(group, refusal) : ret;
}

/**
 * pg_group_create() - make a new group
 * @request: what to count, and the id that it is to have
 * @owner: the file that asks
 * @refusal: says why not
 *
 * Return: the group, with a reference that pg_group_destroy() drops; or an ERR_PTR().
 */
struct pg_group *pg_group_create(const struct perfgroup_create *request, struct pg_owner *owner,
				 struct pg_refusal *refusal)
{
	struct pg_group *group = kzalloc(sizeof(*group), PG_GFP);
	int ret;

	if (!group)
		return ERR_PTR(-ENOMEM);
	mutex_init(&group->common.lock);
	pg_turns_setup(&group->turns);
	group->common.id = request->id;
	group->common.created = ktime_get_ns();
	pg_group_setup_jobs(group, request->interval_ns);
	pg_sources_setup(&group->sources, &group->common);
	pg_stream_setup(&group->stream, &group->sources);
	group->target.sources = &group->sources;
	refcount_set(&group->refs, 1);
	spin_lock_init(&group->owner_lock);
	group->owner = owner;
	group->sleep_epoch = READ_ONCE(pg_sleep_epoch);
	group->readers = INVALID_GID;
	group->cred = get_current_cred();
	group->memcg = get_mem_cgroup_from_mm(current->mm);
	group->stream.memcg = group->memcg;

	mutex_lock(&group->common.lock);
	ret = group_build(group, request, refusal);
	if (ret)
		pg_group_set_state(group, PG_STATE_DEAD);
	pg_group_unlock(group);
	if (!ret)
		return group;
	pg_group_destroy(group);
	return ERR_PTR(ret);
}

/**
 * pg_group_disown() - take a group from its file, to be kept
 * @group: the group
 * @readers: who may then read it without privilege, or INVALID_GID
 *
 * The caller holds global locks, so this does not wait for the group's.
 */
void pg_group_disown(struct pg_group *group, kgid_t readers)
{
	spin_lock(&group->owner_lock);
	if (group->counted_exhausted)
		atomic_dec(&group->owner->exhausted);
	group->readers = readers;
	group->kept_at = ktime_get_ns();
	/* Pairs with the check of a reader's rights, which holds no lock. */
	smp_store_release(&group->owner, NULL);
	spin_unlock(&group->owner_lock);
}

/**
 * pg_group_send_last_tick() - give a kept group's subscribers what it has counted since its last tick
 * @group: unlocked, and about to be destroyed by the caller
 */
void pg_group_send_last_tick(struct pg_group *group)
{
	if (list_empty(&group->stream.subscribers))
		return;
	mutex_lock(&group->common.lock);
	pg_group_disable(group);
	pg_stream_end(&group->stream);
	pg_group_flush(group, true);
	pg_group_unlock(group);
}

/* First whatever can ask for the worker has to end, then the worker, and then the memory goes. */
static void group_free(struct pg_group *group)
{
	struct pg_common *common = &group->common;

	if (group->target.ops->free)
		group->target.ops->free(&group->target);
	if (!list_empty(&group->sources.list) && pg_spec_period(&common->spec))
		synchronize_rcu();
	pg_worker_cancel(&common->worker);

	if (group->split)
		pg_split_free(group->split);
	pg_multiplex_free(&group->multiplex, &group->sources);
	pg_sources_free(&group->sources);
	pg_spec_free(&common->spec);
	pg_budget_release(&common->budget, PG_MEMORY);
	mem_cgroup_put(group->memcg);
	put_cred(group->cred);
	pg_group_put(group);
}

static void group_free_work(struct work_struct *work)
{
	group_free(container_of(work, struct pg_group, free_work));
}

/**
 * pg_group_destroy() - end a group, and drop its first reference
 * @group: one that can no longer be found by its id
 *
 * Holders of other references find it dead. On return it holds no counter.
 */
void pg_group_destroy(struct pg_group *group)
{
	struct pg_common *common = &group->common;
	struct pg_source *source;

	mutex_lock(&common->lock);
	pg_group_set_state(group, PG_STATE_DEAD);
	pg_subscribers_prune(&group->stream);
	pg_multiplex_stop(&group->multiplex, &group->sources);
	pg_group_unlock(group);

	pg_for_each_source(source, &group->sources)
		pg_tick_stop(&source->tick);
	pg_waits_destroy(group->waits);
	if (group->split)
		pg_split_stop(group->split);
	if (group->target.ops->stop)
		group->target.ops->stop(&group->target);
	pg_for_each_source(source, &group->sources)
		pg_events_release(source);
	pg_history_free(group->stream.history);
	pg_budget_release(&common->budget, PG_RATE);
	pg_budget_release(&common->budget, PG_SPLIT_MEMBERS);

	/* Waiting for a task target's probes would take longer than counting a short command. */
	INIT_WORK(&group->free_work, group_free_work);
	if (group->target.ops->free)
		pg_worker_queue(&group->free_work);
	else
		group_free(group);
}

/**
 * pg_group_put() - drop a reference
 * @group: the group
 */
void pg_group_put(struct pg_group *group)
{
	if (refcount_dec_and_test(&group->refs))
		kfree_rcu(group, rcu);
}

/**
 * pg_group_lock() - lock a group, unless it is dead
 * @group: one on which the caller has a reference
 * @user: an unprivileged caller, who has to wait for its turn; or NULL
 *
 * Return: 0, -ENOENT, or -ERESTARTSYS after a fatal signal or for the freezer.
 */
int pg_group_lock(struct pg_group *group, struct pg_user *user)
{
	struct mutex *lock = &group->common.lock;

	if (user ? pg_turn_begin(&group->turns, user, lock) : mutex_lock_killable(lock))
		return -ERESTARTSYS;
	if (group->common.state != PG_STATE_DEAD)
		return 0;
	pg_group_unlock(group);
	return -ENOENT;
}
