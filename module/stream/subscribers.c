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

static void subscriber_drop(struct pg_subscriber *subscriber)
{
	spin_lock(&ports_lock);
	hash_del(&subscriber->by_port);
	spin_unlock(&ports_lock);
	pg_subscriber_drop_backlog(subscriber);
	pg_slow_free(subscriber->slow);
	list_del(&subscriber->node);
	subscriber->stream->nr_subscribers--;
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

/**
 * pg_subscriber_add() - subscribe a socket
 * @stream: the group's
 * @sock: the socket
 * @port: its port id, by which its close is announced
 * @every: it wants the ticks that are multiples of this
 *
 * Return: 0, -EEXIST, -EDQUOT or -ENOMEM.
 */
int pg_subscriber_add(struct pg_stream *stream, struct sock *sock, u32 port, u32 every)
{
	struct pg_subscriber *subscriber;

	pg_subscribers_prune(stream);
	if (subscriber_find(stream, sock))
		return -EEXIST;
	if (stream->nr_subscribers - stream->recording >= READ_ONCE(pg_max_subscribers))
		return -EDQUOT;
	subscriber = kmalloc(sizeof(*subscriber), pg_gfp_unthrottled(PG_GFP));
	if (!subscriber)
		return -ENOMEM;
	*subscriber = (struct pg_subscriber){ .stream = stream, .sock = sock, .port = port };
	subscriber->passed = stream->passed;
	if (every > 1 && pg_slow_create(subscriber, every)) {
		kfree(subscriber);
		return -ENOMEM;
	}
	sock_hold(sock);
	__skb_queue_head_init(&subscriber->backlog);
	list_add_tail(&subscriber->node, &stream->subscribers);
	stream->nr_subscribers++;
	spin_lock(&ports_lock);
	hash_add(ports, &subscriber->by_port, port);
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
		if (subscriber->port == notify->portid)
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
