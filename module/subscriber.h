/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SUBSCRIBER_H
#define PG_SUBSCRIBER_H

#include "group.h"

struct sk_buff;
struct sock;

int pg_subscriber_init(void);
void pg_subscriber_exit(void);

/* With the group's lock held. */
int pg_subscriber_add(struct pg_group *group, struct sock *sock, u32 port);
int pg_subscriber_remove(struct pg_group *group, struct sock *sock);
void pg_subscribers_prune(struct pg_group *group);
void pg_subscribers_deliver(struct pg_group *group, struct sk_buff *skb, unsigned int samples);

#endif
