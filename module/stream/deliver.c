// SPDX-License-Identifier: GPL-2.0-only
/* Queueing datagrams on the subscribers' sockets, and what happens when those are full. */
#include <linux/sizes.h>
#include <net/sock.h>

#include "base/stopwatch.h"
#include "stream/history.h"

/* What a subscriber that does not read can make the module hold. */
#define MAX_BACKLOG_BYTES SZ_8M

/* A user whose rest is longer than this loses samples. One large read does not cause that. */
#define MAX_OWED_NS NSEC_PER_SEC

static struct pg_budget *budget_of(struct pg_subscriber *subscriber)
{
	return &subscriber->stream->common->budget;
}

/* A catching up has no bound but the number of accounts, and starts on an empty backlog. */
static bool backlog_add(struct pg_subscriber *subscriber, struct sk_buff *skb, bool catching_up)
{
	if ((!catching_up && subscriber->backlog_bytes > MAX_BACKLOG_BYTES) ||
	    pg_user_take_memory(subscriber->user, budget_of(subscriber), skb->truesize))
		return false;
	subscriber->backlog_bytes += skb->truesize;
	__skb_queue_tail(&subscriber->backlog, skb);
	return true;
}

static void backlog_uncharge(struct pg_subscriber *subscriber, size_t bytes)
{
	subscriber->backlog_bytes -= bytes;
	pg_user_give_memory(subscriber->user, budget_of(subscriber), bytes);
}

/* Returns whether the socket has taken @skb. Its owner decides how long that takes. */
static bool subscriber_queue(struct pg_subscriber *subscriber, struct sk_buff *skb)
{
	struct pg_stopwatch stopwatch;
	int ret;

	/* As in the network stack. If the woken reader ran meanwhile, the time would be a guess. */
	local_bh_disable();
	stopwatch = pg_stopwatch_start();
	ret = sock_queue_rcv_skb(subscriber->sock, skb);
	subscriber->socket_ns += pg_stopwatch_read(&stopwatch);
	local_bh_enable();
	return !ret;
}

/* Returns whether the subscriber has the datagram, or will get it. */
static bool subscriber_offer(struct pg_subscriber *subscriber, const struct pg_datagram *datagram,
			     bool catching_up)
{
	bool waiting = !skb_queue_empty(&subscriber->backlog);
	struct sk_buff *clone;

	if (!datagram->skb || subscriber->is_resting ||
	    (subscriber->behind_since && !datagram->last_samples))
		return false;
	clone = skb_clone(datagram->skb, PG_GFP_BRIEF);
	if (!clone)
		return false;
	if (!waiting && subscriber_queue(subscriber, clone))
		return true;
	if ((waiting || catching_up || datagram->last_samples) &&
	    backlog_add(subscriber, clone, catching_up))
		return true;
	kfree_skb(clone);
	return false;
}

/**
 * pg_subscriber_lose() - note that a subscriber does not get some samples
 * @subscriber: the subscriber
 * @samples: how many, for the group's status
 * @ends: how many were their source's last
 * @datagram: the number of the datagram that they were for
 */
void pg_subscriber_lose(struct pg_subscriber *subscriber, unsigned int samples, unsigned int ends,
			u64 datagram)
{
	subscriber->stream->undelivered += samples;
	subscriber->last_samples_lost += ends;
	if (subscriber->stream->common->spec.split && !subscriber->behind_since)
		subscriber->behind_since = datagram;
}

static void subscriber_deliver(struct pg_subscriber *subscriber, const struct pg_datagram *datagram,
			       bool catching_up)
{
	if (subscriber_offer(subscriber, datagram, catching_up))
		subscriber->passed = max(subscriber->passed, datagram->passed);
	else
		pg_subscriber_lose(subscriber, catching_up ? 0 : datagram->samples, datagram->ends,
				   datagram->number);
}

/**
 * pg_subscribers_deliver() - send a datagram
 * @stream: the group's
 * @only: the subscriber that is slow or catching up; or NULL for all others of its feed
 * @datagram: the datagram; its skb is consumed
 */
void pg_subscribers_deliver(struct pg_stream *stream, struct pg_subscriber *only,
			    struct pg_datagram *datagram)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		if (only ? subscriber == only :
			   !subscriber->slow && pg_subscriber_feed(subscriber) == datagram->feed)
			subscriber_deliver(subscriber, datagram,
					   subscriber->slow ? datagram->catching_up : !!only);
	}
	if (!only && stream->recording && pg_history_feed(stream) == datagram->feed)
		pg_history_add(stream->history, datagram);
	consume_skb(datagram->skb);
}

/**
 * pg_subscribers_push_backlogs() - move waiting datagrams to the sockets that have room again
 * @stream: the group's
 *
 * Return: whether any was moved.
 */
bool pg_subscribers_push_backlogs(struct pg_stream *stream)
{
	struct pg_subscriber *subscriber;
	struct sk_buff *skb;
	bool moved = false;

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		while (!subscriber->is_resting && (skb = __skb_dequeue(&subscriber->backlog))) {
			size_t bytes = skb->truesize;

			if (!subscriber_queue(subscriber, skb)) {
				__skb_queue_head(&subscriber->backlog, skb);
				break;
			}
			backlog_uncharge(subscriber, bytes);
			moved = true;
		}
	}
	return moved;
}

/**
 * pg_subscribers_are_owed() - whether any subscriber is behind, or has a backlog
 * @stream: the group's
 *
 * Return: true if so. A socket does not say when it has room, so the flush then polls.
 */
bool pg_subscribers_are_owed(struct pg_stream *stream)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		if (subscriber->behind_since || !skb_queue_empty(&subscriber->backlog))
			return true;
	}
	return false;
}

/* Whether its user, if it has one, has to rest for longer than @ns. */
static bool subscriber_owes(struct pg_subscriber *subscriber, u64 ns)
{
	return subscriber->user &&
	       pg_user_rests_until(subscriber->user, PG_WORK_DELIVERY) > ktime_get_ns() + ns;
}

/**
 * pg_subscribers_begin_flush() - decide which subscribers rest, for the whole of a flush
 * @stream: the group's
 */
void pg_subscribers_begin_flush(struct pg_stream *stream)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		subscriber->is_resting = subscriber_owes(subscriber, MAX_OWED_NS);
		subscriber->socket_ns = 0;
	}
}

/**
 * pg_subscribers_charge_flush() - have each unprivileged subscriber's user pay its part of a flush
 * @stream: the group's
 * @ns: the time that the flush has taken
 *
 * Otherwise one user's many sockets, and their filters, would use up the time of the group's ticks.
 * Each pays for its own socket, and for an equal part of the time that was in no socket.
 * Samples are still made for one that rests, so it pays too, until its debt has doubled.
 */
void pg_subscribers_charge_flush(struct pg_stream *stream, u64 ns)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &stream->subscribers, node)
		ns -= min(ns, subscriber->socket_ns);
	list_for_each_entry(subscriber, &stream->subscribers, node) {
		u64 part = div_u64(ns, stream->nr_subscribers);

		if (subscriber_owes(subscriber, 2 * MAX_OWED_NS))
			part = 0;
		pg_user_charge_time(subscriber->user, PG_WORK_DELIVERY,
				    part + subscriber->socket_ns);
	}
}

/**
 * pg_subscriber_can_catch_up() - whether a subscriber is behind, and reading again
 * @subscriber: the subscriber
 *
 * Return: true if its socket is half empty, nothing waits for it, and its user need not rest.
 */
bool pg_subscriber_can_catch_up(struct pg_subscriber *subscriber)
{
	if (!subscriber->behind_since || !skb_queue_empty(&subscriber->backlog) ||
	    sk_rmem_alloc_get(subscriber->sock) > READ_ONCE(subscriber->sock->sk_rcvbuf) / 2)
		return false;
	/* A user that keeps making requests always owes a little, and must still catch up. */
	return !subscriber_owes(subscriber, PG_BATCH_NS);
}

/**
 * pg_subscriber_drop_backlog() - free what waits for a subscriber that is leaving
 * @subscriber: the subscriber
 */
void pg_subscriber_drop_backlog(struct pg_subscriber *subscriber)
{
	__skb_queue_purge(&subscriber->backlog);
	backlog_uncharge(subscriber, subscriber->backlog_bytes);
}
