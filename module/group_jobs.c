// SPDX-License-Identifier: GPL-2.0-only
/* What the worker does for a group: the flush, the service, and looks at multiplexing and waits. */
#include <linux/cred.h>
#include <linux/sched/mm.h>

#include "base/stopwatch.h"
#include "group.h"
#include "split/split.h"
#include "split/waits.h"

/* What a job costs beyond its own time: the irq_work, the wake-up and two task switches. */
#define JOB_OVERHEAD_NS (5 * NSEC_PER_USEC)

static void group_flush_job(struct pg_group *group)
{
	pg_worker_accept(&group->common.worker, PG_FLUSH);
	pg_worker_accept(&group->common.worker, PG_FLUSH_NOW);
	/* A CPU that has left queues a last sample, which must go out before its tick passes. */
	pg_target_track_cpus(&group->target);
	pg_group_flush(group, false);
}

static void group_service_job(struct pg_group *group)
{
	struct pg_common *common = &group->common;

	pg_worker_accept(&common->worker, PG_SERVICE);
	pg_group_prune_subscribers(group);
	pg_target_service(&group->target);
	if (pg_group_lags_sleep(group))
		pg_group_follow_sleep(group);
	if (test_and_clear_bit(PG_WATCH_WRAPS, &common->worker.requests))
		pg_group_watch_for_wraps(group);
	if (common->spec.sample_limit && atomic_read(&group->sources.samples_left) <= 0) {
		pg_group_disable(group);
		pg_group_set_state(group, PG_STATE_EXHAUSTED);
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
		pg_group_flush(group, false);
		pg_split_observe(group->split, found);
	}
	/* Attaching the rotors' probes is slow, but says nothing about the looks to come. */
	pg_multiplex_look_again(&group->multiplex, &group->common,
				found == PG_ROTATION_BEGINS ? 0 : pg_stopwatch_read(&stopwatch));
}

/**
 * pg_group_scan_waits() - count the waits that have not ended, now and from time to time
 * @group: locked
 */
void pg_group_scan_waits(struct pg_group *group)
{
	u64 pause;

	if (!group->waits)
		return;
	while (!(pause = pg_waits_scan(group->waits)))
		pg_group_flush(group, false);
	pg_worker_run_after(&group->common.worker.scan, pause);
}

static void group_scan_job(struct pg_group *group)
{
	if (group->common.state == PG_STATE_ENABLED)
		pg_group_scan_waits(group);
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

/**
 * pg_group_recheck_host() - notice hotplug or sleep that happened before callbacks could find a group
 * @group: one that cannot be destroyed meanwhile
 */
void pg_group_recheck_host(struct pg_group *group)
{
	if (group_lags_hotplug(group) || pg_group_lags_sleep(group))
		pg_worker_request(&group->common.worker, PG_SERVICE);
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

static void group_scan_work(struct work_struct *work)
{
	group_run(container_of(work, struct pg_group, common.worker.scan.work), group_scan_job);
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
 * pg_group_setup_jobs() - give a new group's worker its jobs
 * @group: the group
 * @interval: its interval, in ns
 */
void pg_group_setup_jobs(struct pg_group *group, u64 interval)
{
	pg_worker_setup(&group->common.worker, interval, group_service_work, group_flush_work,
			group_watch_work, group_scan_work);
}
