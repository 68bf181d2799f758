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

#include "subscriber.h"

struct pg_subscriber {
	struct list_head node;
	struct hlist_node by_port;
	struct pg_group *group;
	struct sock *sock;
	u32 port;
};

static DEFINE_HASHTABLE(ports, 8);
static DEFINE_SPINLOCK(ports_lock);

static struct pg_subscriber *find(struct pg_group *group, struct sock *sock)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &group->subscribers, node) {
		if (subscriber->sock == sock)
			return subscriber;
	}
	return NULL;
}

static void drop(struct pg_subscriber *subscriber)
{
	spin_lock(&ports_lock);
	hash_del(&subscriber->by_port);
	spin_unlock(&ports_lock);
	list_del(&subscriber->node);
	subscriber->group->nr_subscribers--;
	sock_put(subscriber->sock);
	kfree(subscriber);
}

/* Drops closed sockets; or all, from a group that is dead. */
void pg_subscribers_prune(struct pg_group *group)
{
	struct pg_subscriber *subscriber, *next;

	list_for_each_entry_safe(subscriber, next, &group->subscribers, node) {
		if (group->dead || sock_flag(subscriber->sock, SOCK_DEAD))
			drop(subscriber);
	}
}

int pg_subscriber_add(struct pg_group *group, struct sock *sock, u32 port)
{
	struct pg_subscriber *subscriber;

	pg_subscribers_prune(group);
	if (find(group, sock))
		return -EEXIST;
	if (group->nr_subscribers >= READ_ONCE(pg_max_subscribers))
		return -EDQUOT;
	subscriber = kmalloc(sizeof(*subscriber), GFP_KERNEL_ACCOUNT);
	if (!subscriber)
		return -ENOMEM;
	sock_hold(sock);
	*subscriber = (struct pg_subscriber){ .group = group, .sock = sock, .port = port };
	list_add_tail(&subscriber->node, &group->subscribers);
	group->nr_subscribers++;
	spin_lock(&ports_lock);
	hash_add(ports, &subscriber->by_port, port);
	spin_unlock(&ports_lock);
	return 0;
}

int pg_subscriber_remove(struct pg_group *group, struct sock *sock)
{
	struct pg_subscriber *subscriber = find(group, sock);

	if (!subscriber)
		return -ENOTCONN;
	drop(subscriber);
	return 0;
}

/* Consumes @skb. A full socket loses this datagram, and takes the next that fits. */
void pg_subscribers_deliver(struct pg_group *group, struct sk_buff *skb, unsigned int samples)
{
	struct pg_subscriber *subscriber;

	list_for_each_entry(subscriber, &group->subscribers, node) {
		struct sk_buff *clone = skb_clone(skb, GFP_KERNEL | __GFP_NOWARN);

		if (!clone || sock_queue_rcv_skb(subscriber->sock, clone)) {
			group->undelivered += samples;
			kfree_skb(clone);
		}
	}
	consume_skb(skb);
}

static int on_release(struct notifier_block *block, unsigned long event, void *data)
{
	struct netlink_notify *notify = data;
	struct pg_subscriber *subscriber;

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	spin_lock(&ports_lock);
	hash_for_each_possible(ports, subscriber, by_port, notify->portid) {
		if (subscriber->port == notify->portid)
			pg_worker_request(&subscriber->group->worker, PG_SERVICE);
	}
	spin_unlock(&ports_lock);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = on_release };

int pg_subscriber_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

void pg_subscriber_exit(void)
{
	netlink_unregister_notifier(&release_notifier);
}
