// SPDX-License-Identifier: GPL-2.0-only
/* A group's totals and status, for a caller that asks. */
#include "group.h"
#include "source/sample.h"
#include "source/sync.h"
#include "split/split.h"

/**
 * pg_group_read_local() - read a group without its lock, if it is one source on this CPU
 * @group: found under RCU, and perhaps dead
 * @buffer: for the sample
 * @room: its size
 *
 * Return: the bytes written, or 0 if it takes pg_group_read_begin().
 */
size_t pg_group_read_local(struct pg_group *group, void *buffer, size_t room)
{
	size_t size = pg_sample_size(group->common.spec.nr_members);

	if (size > room || group->split || !list_is_singular(&group->sources.list))
		return 0;
	return pg_source_read_local(pg_sources_first(&group->sources), buffer) ? size : 0;
}

/**
 * pg_group_read_begin() - bring a group's totals up to date
 * @group: locked until after pg_group_read_end()
 *
 * Return: the bytes that pg_group_read_end() writes.
 */
size_t pg_group_read_begin(struct pg_group *group)
{
	struct pg_source *source;
	size_t size = 0;

	if (group->common.state == PG_STATE_ENABLED)
		pg_sources_sync(&group->sources, PG_SYNC_READ);
	if (group->split) {
		pg_group_flush(group, true);
		size = pg_split_read(group->split, NULL);
	}
	pg_for_each_source(source, &group->sources) {
		if (source->used)
			size += pg_sample_size(group->common.spec.nr_members);
	}
	return size;
}

/**
 * pg_group_read_end() - write a group's totals as samples
 * @group: locked
 * @buffer: room for what pg_group_read_begin() said
 */
void pg_group_read_end(struct pg_group *group, void *buffer)
{
	struct pg_source *source;

	pg_for_each_source(source, &group->sources) {
		if (source->used) {
			pg_source_read(source, buffer);
			buffer += pg_sample_size(group->common.spec.nr_members);
		}
	}
	if (group->split)
		pg_split_read(group->split, buffer);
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
		.subscribers = group->stream.nr_subscribers,
		.interval_ns = common->spec.interval,
		.origin_ns = common->origin,
		.lost = group->stream.undelivered,
		.busy_ns = group->busy_ns,
		.ipis = atomic_read(&common->ipis),
	};
	if (common->state == PG_STATE_ENABLED)
		status->flags |= PERFGROUP_STATUS_ENABLED;
	if (common->state == PG_STATE_EXHAUSTED)
		status->flags |= PERFGROUP_STATUS_EXHAUSTED;
	if (pg_subscribers_are_owed(&group->stream))
		status->flags |= PERFGROUP_STATUS_BACKLOG;
	if (pg_sources_task_flags(&group->sources) & PERFGROUP_SAMPLE_GONE)
		status->flags |= PERFGROUP_STATUS_GONE;
	pg_for_each_source(source, &group->sources) {
		unsigned int dropped;

		status->busy_ns += pg_tick_state(&source->tick).busy_ns;
		raw_spin_lock_irq(&source->lock);
		dropped = atomic_read(&source->dropped);
		status->samples += source->seq + dropped;
		status->lost += source->lost + dropped;
		status->missed += source->missed;
		raw_spin_unlock_irq(&source->lock);
	}
}
