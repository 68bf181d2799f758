// SPDX-License-Identifier: GPL-2.0-only
/*
 * The sockets that a group streams to. A closed socket's port id can be taken
 * by anybody before we hear of the close, so samples are queued on the socket
 * that asked for them, and never sent to an id.
 */
#include <linux/hashtable.h>
#include <linux/netlink.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "stream/slow.h"

/* A slow subscriber to a split has every account's sample copied for it alone. */
#define SLOW_SPLIT_PLACES 4

/* One place in so many is kept for the privileged. */
#define PRIVILEGED_PARTS 8

static DEFINE_HASHTABLE(ports, 8);
static DEFINE_SPINLOCK(ports_lock);

static struct pg_subscriber *subscriber_find(struct pg_stream *stream, struct sock *sock)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		if (subscriber->sock == sock)
			return subscriber;
	}
	return NULL;
}

/**
 * pg_subscribers_agree_on_forms() - allow only the short forms that all subscribers accept
 * @stream: the group's, whose subscribers share their datagrams
 * @forms: those that a subscriber which is about to be added accepts, or U32_MAX
 */
void pg_subscribers_agree_on_forms(struct pg_stream *stream, u32 forms)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &stream->subscribers, node)
		forms &= subscriber->accepts;
	WRITE_ONCE(stream->sources->forms, forms);
}

static void subscriber_drop(struct pg_subscriber *subscriber)
{
	spin_lock(&ports_lock);
	hash_del(&subscriber->by_port);
	spin_unlock(&ports_lock);
	pg_subscriber_drop_backlog(subscriber);
	pg_slow_free(subscriber->slow);
	list_del(&subscriber->node);
	subscriber->stream->nr_subscribers--;
	pg_subscribers_agree_on_forms(subscriber->stream, U32_MAX);
	pg_user_put(subscriber->user);
	sock_put(subscriber->sock);
	kfree(subscriber);
}

/**
 * pg_subscribers_prune() - drop the sockets that are closed, or all if the group is dead
 * @stream: the group's
 */
void pg_subscribers_prune(struct pg_stream *stream)
{
	struct pg_subscriber *subscriber, *next;

	list_for_each_entry_safe(subscriber, next, &stream->subscribers, node) {
		if (stream->common->state == PG_STATE_DEAD ||
		    sock_flag(subscriber->sock, SOCK_DEAD))
			subscriber_drop(subscriber);
	}
}

/* A user may have as many places as it leaves free, so there are some for the next one. */
static bool subscribers_have_place_for(struct pg_stream *stream, struct pg_user *user, u32 limit)
{
	struct pg_subscriber *subscriber;
	u64 taken = 0, own = 0;

	list_for_each_entry(subscriber, &stream->subscribers, node) {
		bool is_dear = subscriber->user && subscriber->slow && stream->common->spec.split;
		unsigned int places = is_dear ? SLOW_SPLIT_PLACES : 1;

		taken += places;
		own += subscriber->user == user ? places : 0;
	}
	return own + taken < limit - limit / PRIVILEGED_PARTS;
}

/**
 * pg_subscriber_check() - see whether a socket may subscribe
 * @stream: the group's
 * @request: the socket, and whose it is
 *
 * Return: 0, -EEXIST or -EDQUOT.
 */
int pg_subscriber_check(struct pg_stream *stream, const struct pg_subscription *request)
{
	unsigned int limit = READ_ONCE(pg_max_subscribers);

	if (subscriber_find(stream, request->sock))
		return -EEXIST;
	if (stream->nr_subscribers - stream->recording >= limit ||
	    (request->user && !subscribers_have_place_for(stream, request->user, limit)))
		return -EDQUOT;
	return 0;
}

/**
 * pg_subscriber_add() - subscribe a socket that has passed pg_subscriber_check()
 * @stream: the group's, which has agreed on forms that the socket accepts
 * @request: the socket, and what it wants
 *
 * Return: 0, or -ENOMEM.
 */
int pg_subscriber_add(struct pg_stream *stream, const struct pg_subscription *request)
{
	struct pg_subscriber *subscriber;

	subscriber = kmalloc(sizeof(*subscriber), pg_gfp_unthrottled(PG_GFP));
	if (!subscriber)
		return -ENOMEM;
	*subscriber = (struct pg_subscriber){
		.stream = stream,
		.sock = request->sock,
		.port = request->port,
		.accepts = request->accepts,
		.passed = stream->passed,
	};
	if (request->every > 1 && pg_slow_create(subscriber, request->every)) {
		kfree(subscriber);
		return -ENOMEM;
	}
	subscriber->user = pg_user_get(request->user);
	if (subscriber->user && subscriber->slow)
		pg_spare_bill(&subscriber->slow->latest.memory, subscriber->user);
	sock_hold(request->sock);
	__skb_queue_head_init(&subscriber->backlog);
	list_add_tail(&subscriber->node, &stream->subscribers);
	stream->nr_subscribers++;
	spin_lock(&ports_lock);
	hash_add(ports, &subscriber->by_port, request->port);
	spin_unlock(&ports_lock);
	return 0;
}

/**
 * pg_subscriber_remove() - unsubscribe a socket
 * @stream: the group's
 * @sock: the socket
 *
 * Return: 0, or -ENOTCONN.
 */
int pg_subscriber_remove(struct pg_stream *stream, struct sock *sock)
{
	struct pg_subscriber *subscriber = subscriber_find(stream, sock);

	if (!subscriber)
		return -ENOTCONN;
	subscriber_drop(subscriber);
	return 0;
}

static int subscriber_on_release(struct notifier_block *block, unsigned long event, void *data)
{
	struct netlink_notify *notify = data;
	struct pg_subscriber *subscriber;

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	spin_lock(&ports_lock);
	hash_for_each_possible(ports, subscriber, by_port, notify->portid) {
		if (subscriber->port == notify->portid &&
		    net_eq(sock_net(subscriber->sock), notify->net))
			pg_worker_request(&subscriber->stream->common->worker, PG_SERVICE);
	}
	spin_unlock(&ports_lock);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = subscriber_on_release };

/**
 * pg_subscribers_init() - start listening for closed sockets
 *
 * Return: 0 or a negative errno.
 */
int pg_subscribers_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

/**
 * pg_subscribers_exit() - stop listening for closed sockets
 */
void pg_subscribers_exit(void)
{
	netlink_unregister_notifier(&release_notifier);
}
