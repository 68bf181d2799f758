// SPDX-License-Identifier: GPL-2.0-only
/* The life of a group: its making, its states, its jobs in the worker, and its end. */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/stopwatch.h"
#include "group.h"
#include "source/events.h"
#include "source/overflow.h"
#include "source/sync.h"
#include "split/split.h"

/* What a job costs beyond its own time: the irq_work, the wake-up and two task switches. */
#define JOB_OVERHEAD_NS (5 * NSEC_PER_USEC)

static const struct pg_split_ops *const split_ops[] = {
	[PERFGROUP_SPLIT_SUM] = &pg_split_sum,
	[PERFGROUP_SPLIT_THREADS] = &pg_split_threads,
	[PERFGROUP_SPLIT_CGROUPS] = &pg_split_cgroups,
};

/* Counts the host's notices of sleeping and waking; odd from the one until the other. */
static unsigned int sleep_epoch;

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

/* An owner's poll() and SIGIO tell of its groups that are exhausted. */
static void group_set_state(struct pg_group *group, enum pg_state state)
{
	bool exhausted = state == PG_STATE_EXHAUSTED;
	struct pg_owner *owner;

	lockdep_assert_held(&group->common.lock);
	group->common.state = state;
	spin_lock(&group->owner_lock);
	owner = group->owner;
	if (owner && exhausted != group->counted_exhausted) {
		group->counted_exhausted = exhausted;
		atomic_add(exhausted ? 1 : -1, &owner->exhausted);
		if (exhausted) {
			wake_up_interruptible(&owner->wait);
			kill_fasync(&owner->fasync, SIGIO, POLL_IN);
		}
	}
	spin_unlock(&group->owner_lock);
}

static void group_track_cpus(struct pg_group *group)
{
	if (group->target.ops->track_cpus)
		group->target.ops->track_cpus(&group->target);
}

static void group_service_target(struct pg_group *group)
{
	group_track_cpus(group);
	if (group->target.ops->service)
		group->target.ops->service(&group->target);
}

/**
 * pg_groups_set_host_asleep() - have each group's next service pause it, or resume it
 * @asleep: whether the host is about to sleep, or has woken
 */
void pg_groups_set_host_asleep(bool asleep)
{
	if (asleep != (sleep_epoch & 1))
		WRITE_ONCE(sleep_epoch, sleep_epoch + 1);
}

/**
 * pg_group_lags_sleep() - whether a group has yet to follow pg_groups_set_host_asleep()
 * @group: the group, which need not be locked
 *
 * Return: true until its service has.
 */
bool pg_group_lags_sleep(struct pg_group *group)
{
	return READ_ONCE(group->sleep_epoch) != READ_ONCE(sleep_epoch);
}

/*
 * Sleep resets the counters of the CPU that stays online, and x86 does not restore
 * them: a running event would jump by half their range.
 */
static void group_suspend(struct pg_group *group)
{
	if (group->common.state != PG_STATE_ENABLED)
		return;
	pg_group_disable(group);
	group_set_state(group, PG_STATE_SUSPENDED);
}

/* A group that was too late to pause gets at least the break. */
static void group_follow_sleep(struct pg_group *group)
{
	unsigned int epoch = READ_ONCE(sleep_epoch);
	struct pg_source *source;

	group_suspend(group);
	if (!(epoch & 1) && group->common.state == PG_STATE_SUSPENDED) {
		group_set_state(group, PG_STATE_PAUSED);
		pg_for_each_source(source, &group->sources)
			pg_source_add_break(source);
		pg_group_enable(group, 0, false);
	}
	WRITE_ONCE(group->sleep_epoch, epoch);
}

static void group_flush_job(struct pg_group *group)
{
	pg_worker_accept(&group->common.worker, PG_FLUSH);
	pg_worker_accept(&group->common.worker, PG_FLUSH_NOW);
	/* A CPU that has left queues a last sample, which must go out before its tick passes. */
	group_track_cpus(group);
	pg_group_flush(group, false);
}

static void group_service_job(struct pg_group *group)
{
	struct pg_common *common = &group->common;

	pg_worker_accept(&common->worker, PG_SERVICE);
	pg_group_prune_subscribers(group);
	group_service_target(group);
	if (pg_group_lags_sleep(group))
		group_follow_sleep(group);
	if (test_and_clear_bit(PG_WATCH_WRAPS, &common->worker.requests))
		pg_group_watch_for_wraps(group);
	if (common->spec.sample_limit && atomic_read(&group->sources.samples_left) <= 0) {
		pg_group_disable(group);
		group_set_state(group, PG_STATE_EXHAUSTED);
	}
	if (group->split)
		pg_split_service(group->split);
	pg_stream_update_ticks(&group->stream);
	pg_stream_take_due_ticks(&group->stream);
	if (test_and_clear_bit(PG_FLUSH_DEFERRED, &common->worker.requests))
		group_flush_job(group);
}

static void group_watch_job(struct pg_group *group)
{
	struct pg_stopwatch stopwatch = pg_stopwatch_start();
	enum pg_multiplexing found;

	if (group->common.state != PG_STATE_ENABLED)
		return;
	found = pg_multiplex_look(&group->multiplex, &group->sources);
	if (found != PG_NOT_MULTIPLEXED && group->split) {
		pg_group_flush(group, true);
		pg_split_observe(group->split, found);
	}
	/* Attaching the rotors' probes is slow, but says nothing about the looks to come. */
	pg_multiplex_look_again(&group->multiplex, &group->common,
				found == PG_ROTATION_BEGINS ? 0 : pg_stopwatch_read(&stopwatch));
}

/* Runs @job on a locked group, unless that is dead, in the name of its maker. */
static void group_run_locked(struct pg_group *group, void (*job)(struct pg_group *))
{
	struct pg_stopwatch stopwatch = pg_stopwatch_start();
	struct mem_cgroup *memcg;
	const struct cred *cred;
	u64 took;

	if (group->common.state == PG_STATE_DEAD)
		return;
	memcg = set_active_memcg(group->memcg);
	cred = override_creds(group->cred);
	job(group);
	revert_creds(cred);
	set_active_memcg(memcg);
	took = pg_stopwatch_read(&stopwatch);
	group->busy_ns += took;
	pg_stream_charge(&group->stream, took + JOB_OVERHEAD_NS);
}

static bool group_lags_hotplug(struct pg_group *group)
{
	return group->common.spec.per_cpu &&
	       READ_ONCE(group->target.host_epoch) != pg_tick_host_epoch();
}

/**
 * pg_group_catch_up() - do now what hotplug has asked the service for
 * @group: locked
 */
void pg_group_catch_up(struct pg_group *group)
{
	if (group_lags_hotplug(group))
		group_run_locked(group, group_service_job);
}

static void group_run(struct pg_group *group, void (*job)(struct pg_group *))
{
	mutex_lock(&group->common.lock);
	group_run_locked(group, job);
	pg_group_unlock(group);
}

static void group_service_work(struct work_struct *work)
{
	group_run(container_of(work, struct pg_group, common.worker.service), group_service_job);
}

static void group_watch_work(struct work_struct *work)
{
	group_run(container_of(work, struct pg_group, common.worker.watch.work), group_watch_job);
}

/* Groups share the flush's threads, and a lock's holder can be stalled by a counted task. */
static void group_flush_work(struct work_struct *work)
{
	struct pg_group *group = container_of(work, struct pg_group, common.worker.flush.work);

	if (!mutex_trylock(&group->common.lock)) {
		pg_worker_defer_flush(&group->common.worker);
		return;
	}
	group_run_locked(group, group_flush_job);
	pg_group_unlock(group);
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
	group_service_target(group);
	ret = pg_target_adopt(&group->target, request, fds, refusal);
	group_choose_target(group);
	pg_stream_update_ticks(&group->stream);
	return ret;
}

static void group_enable_events(struct pg_group *group)
{
	const struct pg_spec *spec = &group->common.spec;
	bool first = group->common.state == PG_STATE_NEW;
	struct pg_source *source;

	/* Perf itself enables these at the exec. */
	if (first && !spec->per_cpu && spec->flags & PERFGROUP_CREATE_ON_EXEC)
		return;
	pg_for_each_source(source, &group->sources) {
		/*
		 * Members that joined a running leader may not run until it is scheduled anew.
		 * Perf switches on uncore events that it moves, and sleep may have reset them since.
		 */
		if ((first && pg_spec_adopts(spec)) || group->sources.uncore)
			pg_events_disable(source);
		pg_events_enable(source);
	}
}

/**
 * pg_group_enable() - start or resume counting
 * @group: locked
 * @origin: the time of tick 0, if the group is new
 * @origin_now: take the time of the baseline for that instead
 *
 * Return: 0, -EBUSY if it is exhausted, or -ENODATA if it has no events.
 */
int pg_group_enable(struct pg_group *group, u64 origin, bool origin_now)
{
	struct pg_common *common = &group->common;
	struct pg_source *source;

	if (common->state == PG_STATE_EXHAUSTED)
		return -EBUSY;
	if (!group->sources.has_events)
		return -ENODATA;
	if (common->state == PG_STATE_ENABLED || common->state == PG_STATE_SUSPENDED)
		return 0;
	group_track_cpus(group);
	pg_multiplex_start(&group->multiplex, common);
	group_enable_events(group);
	/* Members start one by one. A baseline after the last makes them cover the same time. */
	pg_sources_sync(&group->sources, PG_SYNC_START);
	if (common->state == PG_STATE_NEW)
		common->origin = origin_now ? ktime_get_ns() : origin;
	group_set_state(group, PG_STATE_ENABLED);
	/* Hotplug since the events were adopted has had to wait until now. */
	if (pg_spec_adopts(&common->spec))
		group_service_target(group);
	pg_stream_update_ticks(&group->stream);
	/* A group that is pinned as a whole, and has lost a member, must not hold counters. */
	pg_for_each_source(source, &group->sources) {
		if (source->failed)
			pg_events_disable(source);
	}
	if (READ_ONCE(sleep_epoch) & 1)
		group_suspend(group);
	return 0;
}

/**
 * pg_group_disable() - pause counting, and send every sample that has been taken
 * @group: locked
 */
void pg_group_disable(struct pg_group *group)
{
	struct pg_source *source;

	if (group->common.state == PG_STATE_SUSPENDED)
		group_set_state(group, PG_STATE_PAUSED);
	if (group->common.state != PG_STATE_ENABLED)
		return;
	group_set_state(group, PG_STATE_PAUSED);
	pg_rotor_stop(&group->multiplex.rotor);
	pg_stream_update_ticks(&group->stream);
	pg_sources_sync(&group->sources, PG_SYNC_STOP);
	pg_for_each_source(source, &group->sources)
		pg_events_disable(source);
	pg_group_flush(group, true);
}

/**
 * pg_group_refresh() - allow more overflow samples, and resume if the group is exhausted
 * @group: locked
 * @samples: how many more
 *
 * Return: 0 or a negative errno.
 */
int pg_group_refresh(struct pg_group *group, u32 samples)
{
	if (!group->common.spec.sample_limit || !samples)
		return -EINVAL;
	if (samples > INT_MAX - atomic_read(&group->sources.samples_left))
		return -ERANGE;
	atomic_add(samples, &group->sources.samples_left);
	if (group->common.state != PG_STATE_EXHAUSTED)
		return 0;
	group_set_state(group, PG_STATE_PAUSED);
	return pg_group_enable(group, 0, false);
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
	if (!spec->split)
		return 0;
	return pg_split_create(&group->split, split_ops[spec->split], &group->sources, group->memcg,
			       refusal);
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
	group->common.id = request->id;
	pg_worker_setup(&group->common.worker, request->interval_ns, group_service_work,
			group_flush_work, group_watch_work);
	pg_sources_setup(&group->sources, &group->common);
	pg_stream_setup(&group->stream, &group->sources);
	group->target.sources = &group->sources;
	refcount_set(&group->refs, 1);
	spin_lock_init(&group->owner_lock);
	group->owner = owner;
	group->sleep_epoch = READ_ONCE(sleep_epoch);
	group->readers = INVALID_GID;
	group->cred = get_current_cred();
	group->memcg = get_mem_cgroup_from_mm(current->mm);

	mutex_lock(&group->common.lock);
	ret = group_build(group, request, refusal);
	if (ret)
		group_set_state(group, PG_STATE_DEAD);
	pg_group_unlock(group);
	if (!ret)
		return group;
	pg_group_destroy(group);
	return ERR_PTR(ret);
}

/**
 * pg_group_recheck_host() - notice hotplug or sleep that happened before callbacks could find a group
 * @group: one that cannot be destroyed meanwhile
 */
void pg_group_recheck_host(struct pg_group *group)
{
	if (group_lags_hotplug(group) || pg_group_lags_sleep(group))
		pg_worker_request(&group->common.worker, PG_SERVICE);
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
	/* Pairs with the check of a reader's rights, which holds no lock. */
	smp_store_release(&group->owner, NULL);
	spin_unlock(&group->owner_lock);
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
	pg_multiplex_free(&group->multiplex);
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
	group_set_state(group, PG_STATE_DEAD);
	pg_subscribers_prune(&group->stream);
	pg_rotor_stop(&group->multiplex.rotor);
	pg_group_unlock(group);

	pg_for_each_source(source, &group->sources)
		pg_tick_stop(&source->tick);
	if (group->split)
		pg_split_stop(group->split);
	if (group->target.ops->stop)
		group->target.ops->stop(&group->target);
	pg_for_each_source(source, &group->sources)
		pg_events_release(source);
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
 *
 * Return: 0, -ENOENT, or -EINTR after a fatal signal.
 */
int pg_group_lock(struct pg_group *group)
{
	if (mutex_lock_killable(&group->common.lock))
		return -EINTR;
	if (group->common.state != PG_STATE_DEAD)
		return 0;
	pg_group_unlock(group);
	return -ENOENT;
}
