// SPDX-License-Identifier: GPL-2.0-only
/* A group's subscribers, and the flush that serves them. */
#include "group.h"
#include "split/split.h"

/**
 * pg_group_flush() - send what a group's sources have queued to its subscribers
 * @group: locked
 * @settle: also add up the counts of ticks that are not complete, for a read
 */
void pg_group_flush(struct pg_group *group, bool settle)
{
	struct pg_stream *stream = &group->stream;
	struct pg_batch batch = { .stream = stream, .now = ktime_get_ns() };
	bool reading = pg_subscribers_push_backlogs(stream);
	u64 passed = pg_stream_passed_tick(stream);
	struct pg_subscriber *subscriber;

	lockdep_assert_held(&group->common.lock);
	pg_stream_drain(&batch);
	if (group->split)
		pg_split_flush(group->split, &batch, passed, settle);
	pg_batch_finish(&batch, passed);

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		if (!pg_subscriber_can_catch_up(subscriber))
			continue;
		pg_split_catch_up(group->split, stream, subscriber);
		reading |= !subscriber->behind_since;
	}
	if (pg_subscribers_are_owed(stream))
		pg_worker_flush_after(&group->common.worker, reading ? 0 : PG_BATCH_NS);
}

/* Ticks run, and queues hold memory, only while there are subscribers. */
static void group_after_leaving(struct pg_group *group)
{
	pg_stream_update_ticks(&group->stream);
	if (group->stream.nr_subscribers)
		return;
	if (group->split) {
		pg_group_flush(group, false);
		pg_slices_close_logs(group->split);
	}
	pg_sources_close_queues(&group->sources);
}

/**
 * pg_group_subscribe() - stream a group's samples to a socket
 * @group: locked
 * @sock: the socket
 * @port: its port id
 *
 * Return: 0, -EEXIST, -EDQUOT or -ENOMEM.
 */
int pg_group_subscribe(struct pg_group *group, struct sock *sock, u32 port)
{
	int ret = pg_sources_open_queues(&group->sources);

	if (!ret && group->split)
		ret = pg_slices_open_logs(group->split);
	ret = ret ?: pg_subscriber_add(&group->stream, sock, port);
	if (ret)
		group_after_leaving(group);
	else
		pg_stream_update_ticks(&group->stream);
	return ret;
}

/**
 * pg_group_unsubscribe() - undo pg_group_subscribe()
 * @group: locked
 * @sock: the socket
 *
 * Return: 0, or -ENOTCONN.
 */
int pg_group_unsubscribe(struct pg_group *group, struct sock *sock)
{
	int ret = pg_subscriber_remove(&group->stream, sock);

	if (!ret)
		group_after_leaving(group);
	return ret;
}

/**
 * pg_group_prune_subscribers() - unsubscribe the sockets that have been closed
 * @group: locked
 */
void pg_group_prune_subscribers(struct pg_group *group)
{
	pg_subscribers_prune(&group->stream);
	if (group->sources.delivering && !group->stream.nr_subscribers)
		group_after_leaving(group);
}
