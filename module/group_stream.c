// SPDX-License-Identifier: GPL-2.0-only
/* A group's subscribers, and the flush that serves them. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/stopwatch.h"
#include "group.h"
#include "split/split.h"
#include "stream/history.h"
#include "stream/slow.h"

/* The stream lacks idle accounts, so whoever keeps every source's sample starts from a read. */
static void group_hand_out_totals(struct pg_group *group)
{
	struct pg_history *history = group->stream.history;
	bool for_history = history && pg_history_needs_totals(history), needed = for_history;
	struct pg_slow *slow;
	void *totals;
	size_t size;

	list_for_each_entry(slow, &group->stream.slow, node)
		needed |= pg_slow_needs_totals(slow);
	/* If they have no room for the totals, they go on needing them. */
	if (!needed || ktime_get_ns() < group->stream.totals_after)
		return;
	group->stream.totals_after = ktime_get_ns() + NSEC_PER_SEC;
	totals = pg_group_totals(group, false, &size);
	if (!totals)
		return;
	if (for_history)
		pg_history_begin(history, totals, size);
	list_for_each_entry(slow, &group->stream.slow, node) {
		if (pg_slow_needs_totals(slow))
			pg_slow_add_totals(slow, totals, size);
	}
	kvfree(totals);
}

/*
 * A slow subscriber's sending, and any one's catching up, can go through every account, so its user
 * pays for them. Returns whether a subscriber to every tick has caught up.
 */
static bool group_send_own_datagrams(struct pg_group *group, struct pg_subscriber *subscriber)
{
	struct pg_stopwatch stopwatch;

	if (!subscriber->slow && !pg_subscriber_can_catch_up(subscriber))
		return false;
	stopwatch = pg_stopwatch_start();
	if (subscriber->slow)
		pg_slow_finish(subscriber->slow);
	else
		pg_split_catch_up(group->split, &group->stream, subscriber);
	pg_user_charge_time(subscriber->user, PG_WORK_DELIVERY, pg_stopwatch_read(&stopwatch));
	return !subscriber->slow && !subscriber->behind_since;
}

/**
 * pg_group_flush() - send what a group's sources have queued to its subscribers
 * @group: locked
 * @settle: also add up the counts of ticks that are not complete, for a read
 */
void pg_group_flush(struct pg_group *group, bool settle)
{
	struct pg_stream *stream = &group->stream;
	struct pg_stopwatch stopwatch = pg_stopwatch_start();
	struct pg_subscriber *subscriber;
	struct mem_cgroup *memcg;
	struct pg_flush flush;
	bool reading;

	lockdep_assert_held(&group->common.lock);
	pg_subscribers_begin_flush(stream);
	reading = pg_subscribers_push_backlogs(stream);
	/* A reader can run the flush too, but what the group keeps is its maker's. */
	memcg = set_active_memcg(group->memcg);
	pg_flush_begin(&flush, stream);
	pg_flush_drain(&flush);
	if (group->split)
		pg_split_flush(group->split, &flush, settle);
	pg_flush_finish(&flush);
	group_hand_out_totals(group);
	pg_subscribers_charge_flush(stream, pg_stopwatch_read(&stopwatch));

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		reading |= group_send_own_datagrams(group, subscriber);
		if (subscriber->user && subscriber->user != group->turns.user)
			group->turns.others_socket_ns += subscriber->socket_ns;
	}
	set_active_memcg(memcg);
	if (pg_subscribers_are_owed(stream))
		pg_worker_flush_after(&group->common.worker, reading ? 0 : PG_BATCH_NS);
}

/**
 * pg_group_flush_totals() - flush, and serve a history or slow subscriber that needs all totals
 * @group: locked
 */
void pg_group_flush_totals(struct pg_group *group)
{
	group->stream.totals_after = 0;
	pg_group_flush(group, false);
}

/* While all subscribers are slow, so are the timers. */
static void group_update_ticks(struct pg_group *group)
{
	struct pg_stream *stream = &group->stream;
	u32 stride = pg_stream_wanted_stride(stream);

	if (stride != group->common.stride && group->sources.ticking && stream->nr_subscribers) {
		pg_stream_stop_ticks(stream);
		pg_group_flush(group, false);
		pg_stream_change_stride(stream, stride);
		return;
	}
	if (!group->sources.ticking)
		group->common.stride = stride;
	pg_stream_update_ticks(stream);
}

/* The queues serve all subscribers, so the maker pays for them and not the first of those. */
static int group_open_queues(struct pg_group *group)
{
	struct mem_cgroup *memcg = set_active_memcg(group->memcg);
	int ret = pg_sources_open_queues(&group->sources);

	if (!ret && group->split)
		ret = pg_slices_fit_logs(group->split);
	set_active_memcg(memcg);
	return ret;
}

/* Ticks run, and queues hold memory, only while there are subscribers. */
static void group_after_leaving(struct pg_group *group)
{
	group_update_ticks(group);
	if (group->stream.nr_subscribers)
		return;
	pg_sources_close_queues(&group->sources);
	if (group->split) {
		struct mem_cgroup *memcg = set_active_memcg(group->memcg);

		pg_group_flush(group, false);
		group->split->sends_charges = false;
		pg_slices_fit_logs(group->split);
		set_active_memcg(memcg);
	}
}

/**
 * pg_group_subscribe() - stream a group's samples to a socket
 * @group: locked
 * @request: the socket, and what it wants
 *
 * Return: 0, -ERANGE, -EEXIST, -EDQUOT or -ENOMEM.
 */
int pg_group_subscribe(struct pg_group *group, const struct pg_subscription *request)
{
	u64 interval = group->common.spec.interval;
	u32 every = request->every;
	int ret;

	if (every > 1 && (!interval || every > div64_u64(PERFGROUP_MAX_INTERVAL_NS, interval)))
		return -ERANGE;
	pg_subscribers_prune(&group->stream);
	ret = pg_subscriber_check(&group->stream, request);
	if (ret)
		return ret;
	pg_subscribers_agree_on_forms(&group->stream, request->accepts);
	/*
	 * Empty the queues: a slow subscriber cannot tell by seq which samples are older than
	 * its last read, and overflows may be in a short form that this one does not accept.
	 */
	if (every > 1 || pg_spec_period(&group->common.spec))
		pg_group_flush(group, false);
	if (group->split && request->accepts & PERFGROUP_FORM_COMPACT)
		group->split->sends_charges = true;
	ret = group_open_queues(group) ?: pg_subscriber_add(&group->stream, request);
	if (ret) {
		pg_subscribers_agree_on_forms(&group->stream, U32_MAX);
		group_after_leaving(group);
		return ret;
	}
	group_update_ticks(group);
	if (every <= 1 || !group->split)
		return 0;
	pg_group_flush_totals(group);
	/* Without room for every account it would get nothing at all. */
	if (!pg_slow_needs_totals(list_last_entry(&group->stream.slow, struct pg_slow, node)))
		return 0;
	pg_group_unsubscribe(group, request->sock);
	return -ENOMEM;
}

/**
 * pg_group_keep_history() - give a new group the history that its spec asks for
 * @group: locked
 * @refusal: says why not
 *
 * Return: 0, or -ENOMEM.
 */
int pg_group_keep_history(struct pg_group *group, struct pg_refusal *refusal)
{
	if (group_open_queues(group) || pg_history_create(&group->stream))
		return pg_refuse(refusal, -ENOMEM, NONE,
				 "out of memory, or groups would hold more than max_memory_mb");
	return 0;
}

/**
 * pg_group_read_history() - copy a piece of a group's history
 * @group: locked
 * @request: says which; its results are filled in
 * @piece: where to
 * @size: as for pg_history_read()
 *
 * Return: as pg_history_read(), or -ENODATA.
 */
long pg_group_read_history(struct pg_group *group, struct perfgroup_history *request, void *piece,
			   size_t *size)
{
	if (!group->stream.history)
		return -ENODATA;
	if (!request->position) {
		pg_group_catch_up(group);
		pg_group_flush_totals(group);
	}
	return pg_history_read(group->stream.history, request, piece, size);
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
	struct pg_stream *stream = &group->stream;

	pg_subscribers_prune(stream);
	if (group->sources.delivering &&
	    (!stream->nr_subscribers || pg_stream_wanted_stride(stream) != group->common.stride))
		group_after_leaving(group);
}
