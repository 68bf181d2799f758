// SPDX-License-Identifier: GPL-2.0-only
/* A group's totals and status, for a caller that asks. */
#include <linux/slab.h>

#include "group.h"
#include "source/events.h"
#include "source/sample.h"
#include "source/sync.h"
#include "split/split.h"
#include "stream/history.h"

/**
 * pg_group_read_local() - read a group without its lock, if it is one source on this CPU
 * @group: found under RCU, and perhaps dead
 * @buffer: for the sample
 * @room: its size
 *
 * Return: the bytes written, or 0 if it takes pg_group_read().
 */
size_t pg_group_read_local(struct pg_group *group, void *buffer, size_t room)
{
	struct perfgroup_sample *sample = buffer;

	if (pg_sample_max_size(&group->common.spec) > room || group->split ||
	    !list_is_singular(&group->sources.list))
		return 0;
	return pg_source_read_local(pg_sources_first(&group->sources), sample) ? sample->size : 0;
}

static size_t group_measure_totals(struct pg_group *group, bool with_removed)
{
	size_t room = group->split ? pg_split_read(group->split, with_removed, NULL) : 0;
	struct pg_source *source;

	pg_for_each_source(source, &group->sources)
		room += source->used ? pg_sample_max_size(&group->common.spec) : 0;
	return room;
}

static size_t group_write_totals(struct pg_group *group, bool with_removed, void *samples)
{
	struct pg_source *source;
	size_t size = 0;

	pg_for_each_source(source, &group->sources) {
		struct perfgroup_sample *sample = samples + size;

		if (source->used) {
			pg_source_read(source, sample);
			size += sample->size;
		}
	}
	return group->split ? size + pg_split_read(group->split, with_removed, samples + size) :
			      size;
}

static void group_update_totals(struct pg_group *group)
{
	if (group->common.state == PG_STATE_ENABLED)
		pg_sources_sync(&group->sources, PG_SYNC_READ);
	if (group->split)
		pg_group_flush(group, true);
}

/**
 * pg_group_totals() - write a group's totals as of its last ticks and flush
 * @group: locked
 * @with_removed: also the sums of cgroups' removed children
 * @size: the result: the bytes of the samples
 *
 * Return: the samples, for kvfree(); or NULL if there is no memory.
 */
void *pg_group_totals(struct pg_group *group, bool with_removed, size_t *size)
{
	void *samples = kvmalloc(group_measure_totals(group, with_removed), PG_GFP_BRIEF);

	if (samples)
		*size = group_write_totals(group, with_removed, samples);
	return samples;
}

/**
 * pg_group_read() - take a group's totals now
 * @group: locked
 * @with_removed: also the sums of cgroups' removed children
 * @size: the result: the bytes of the samples
 *
 * Return: as pg_group_totals().
 */
void *pg_group_read(struct pg_group *group, bool with_removed, size_t *size)
{
	group_update_totals(group);
	return pg_group_totals(group, with_removed, size);
}

/**
 * pg_group_read_into() - take a group's totals now, into memory that the caller has paid for
 * @group: locked
 * @with_removed: also the sums of cgroups' removed children
 * @samples: where to, or NULL only to ask for @room
 * @room: the room there; the result after -ENOSPC: the room to try again with
 *
 * Return: the bytes of the samples, or -ENOSPC.
 */
long pg_group_read_into(struct pg_group *group, bool with_removed, void *samples, size_t *room)
{
	size_t needed;

	if (samples)
		group_update_totals(group);
	needed = group_measure_totals(group, with_removed);
	if (samples && needed <= *room)
		return group_write_totals(group, with_removed, samples);
	/* A split can gain accounts before the next try. */
	*room = group->split ? needed + needed / 8 + PAGE_SIZE : needed;
	return -ENOSPC;
}

/**
 * pg_group_watch_for_wraps() - read a group whose totals could rise by 2^63 unseen
 * @group: locked
 *
 * A package's energy can do so in seven weeks, and a sum of cycles over 512 CPUs in
 * ten. A single CPU's counts take years, so a group of plain CPUs is left alone.
 */
void pg_group_watch_for_wraps(struct pg_group *group)
{
	size_t size;

	if (group->common.state == PG_STATE_ENABLED &&
	    (group->split || group->sources.uncore || !group->common.spec.per_cpu))
		kvfree(pg_group_read(group, true, &size));
}

/**
 * pg_group_status() - say how a group is doing
 * @group: locked
 * @status: the result; its size stays
 */
void pg_group_status(struct pg_group *group, struct perfgroup_status *status)
{
	struct pg_common *common = &group->common;
	struct pg_source *source;

	lockdep_assert_held(&common->lock);
	*status = (struct perfgroup_status){
		.size = status->size,
		.id = common->id,
		.subscribers = group->stream.nr_subscribers - group->stream.recording,
		.interval_ns = common->spec.interval,
		.origin_ns = common->origin,
		.lost = group->stream.undelivered,
		.busy_ns = group->busy_ns,
		.paused_ns = group->stream.paused_ns,
		.ipis = atomic_read(&common->ipis),
	};
	if (common->state == PG_STATE_ENABLED || common->state == PG_STATE_SUSPENDED)
		status->flags |= PERFGROUP_STATUS_ENABLED;
	if (common->state == PG_STATE_EXHAUSTED)
		status->flags |= PERFGROUP_STATUS_EXHAUSTED;
	if (common->spec.has_pinned)
		status->flags |= PERFGROUP_STATUS_PINNED;
	if (group->multiplex.rotor.running)
		status->flags |= PERFGROUP_STATUS_ROTATING;
	if (common->spec.rotate_ns && (!pg_rotors_are_allowed() || group->multiplex.failed))
		status->flags |= PERFGROUP_STATUS_CANNOT_ROTATE;
	if (group->stream.history)
		pg_history_status(group->stream.history, status);
	if (group->sources.nr_recreated)
		status->flags |= PERFGROUP_STATUS_RECREATED;
	if (pg_subscribers_are_owed(&group->stream))
		status->flags |= PERFGROUP_STATUS_BACKLOG;
	if (pg_sources_task_flags(&group->sources) & PERFGROUP_SAMPLE_GONE)
		status->flags |= PERFGROUP_STATUS_GONE;
	pg_for_each_source(source, &group->sources) {
		bool revoked = pg_events_are_revoked(source);
		unsigned int dropped;

		status->busy_ns += pg_tick_state(&source->tick).busy_ns;
		raw_spin_lock_irq(&source->lock);
		dropped = atomic_read(&source->dropped);
		status->samples += source->seq + dropped;
		status->lost += source->lost + dropped;
		status->missed += source->missed;
		status->flags |= source->uncounted || revoked ? PERFGROUP_STATUS_UNCOUNTED : 0;
		raw_spin_unlock_irq(&source->lock);
	}
}
