// SPDX-License-Identifier: GPL-2.0-only
/* Starting and pausing a group, on request or for the host's sleep. base/common.h has the states. */
#include <linux/fs.h>

#include "group.h"
#include "source/events.h"
#include "source/sync.h"
#include "target/cpus.h"

/* Counts the host's notices of sleeping and waking; odd from the one until the other. */
unsigned int pg_sleep_epoch;

/**
 * pg_group_set_state() - change a group's state
 * @group: locked
 * @state: the new one
 *
 * An owner's poll() and SIGIO tell of its groups that are exhausted.
 */
void pg_group_set_state(struct pg_group *group, enum pg_state state)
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

/**
 * pg_groups_set_host_asleep() - have each group's next service pause it, or resume it
 * @asleep: whether the host is about to sleep, or has woken
 */
void pg_groups_set_host_asleep(bool asleep)
{
	if (asleep != (pg_sleep_epoch & 1))
		WRITE_ONCE(pg_sleep_epoch, pg_sleep_epoch + 1);
}

/**
 * pg_group_lags_sleep() - whether a group has yet to follow pg_groups_set_host_asleep()
 * @group: the group, which need not be locked
 *
 * Return: true until its service has.
 */
bool pg_group_lags_sleep(struct pg_group *group)
{
	return READ_ONCE(group->sleep_epoch) != READ_ONCE(pg_sleep_epoch);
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
	pg_group_set_state(group, PG_STATE_SUSPENDED);
}

/**
 * pg_group_follow_sleep() - pause a group while the host sleeps, or resume it with a break
 * @group: locked
 *
 * A group that was too late to pause gets at least the break.
 */
void pg_group_follow_sleep(struct pg_group *group)
{
	unsigned int epoch = READ_ONCE(pg_sleep_epoch);
	struct pg_source *source;

	group_suspend(group);
	if (!(epoch & 1) && group->common.state == PG_STATE_SUSPENDED) {
		pg_group_set_state(group, PG_STATE_PAUSED);
		pg_for_each_source(source, &group->sources)
			pg_source_add_break(source);
		pg_group_enable(group, 0, false);
	}
	WRITE_ONCE(group->sleep_epoch, epoch);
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

/* A group that was kept before it ever counted has been paused since then. */
static void group_end_pause(struct pg_group *group)
{
	struct pg_stream *stream = &group->stream;

	stream->has_paused_again = false;
	if (group->common.state != PG_STATE_NEW)
		stream->paused_ns += ktime_get_ns() - stream->paused_at;
	else if (pg_group_is_kept(group))
		stream->paused_ns = ktime_get_ns() - group->kept_at;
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
	pg_target_track_cpus(&group->target);
	pg_multiplex_start(&group->multiplex, &group->sources);
	pg_group_scan_waits(group);
	group_enable_events(group);
	/* Members start one by one. A baseline after the last makes them cover the same time. */
	pg_sources_sync(&group->sources, PG_SYNC_START);
	if (common->state == PG_STATE_NEW)
		common->origin = origin_now ? ktime_get_ns() : origin;
	group_end_pause(group);
	pg_group_set_state(group, PG_STATE_ENABLED);
	/* Hotplug since the events were adopted has had to wait until now. */
	if (pg_spec_adopts(&common->spec))
		pg_target_service(&group->target);
	if (group->stream.history)
		pg_group_flush_totals(group);
	pg_stream_update_ticks(&group->stream);
	pg_cpus_announce_late(&group->sources);
	if (group->split && group->stream.nr_slow)
		pg_group_flush_totals(group);
	/* A group that is pinned as a whole, and has lost a member, must not hold counters. */
	pg_for_each_source(source, &group->sources) {
		if (source->failed)
			pg_events_disable(source);
	}
	if (READ_ONCE(pg_sleep_epoch) & 1)
		group_suspend(group);
	return 0;
}

/**
 * pg_group_disable() - pause counting, and send every sample that has been taken
 * @group: locked
 */
void pg_group_disable(struct pg_group *group)
{
	bool was_ticking = group->sources.ticking;
	struct pg_source *source;

	if (group->common.state == PG_STATE_SUSPENDED)
		pg_group_set_state(group, PG_STATE_PAUSED);
	if (group->common.state != PG_STATE_ENABLED)
		return;
	pg_group_set_state(group, PG_STATE_PAUSED);
	pg_group_scan_waits(group);
	pg_stream_update_ticks(&group->stream);
	pg_sources_sync(&group->sources, PG_SYNC_STOP);
	group->stream.paused_at = ktime_get_ns();
	/* An owner knows when it pauses, and reads the rest. A kept group's readers do not. */
	if (was_ticking && pg_group_is_kept(group))
		pg_stream_close_tick(&group->stream);
	pg_for_each_source(source, &group->sources)
		pg_events_disable(source);
	pg_multiplex_stop(&group->multiplex, &group->sources);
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
	pg_group_set_state(group, PG_STATE_PAUSED);
	return pg_group_enable(group, 0, false);
}
