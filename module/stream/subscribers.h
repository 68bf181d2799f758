/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_SUBSCRIBERS_H
#define PG_STREAM_SUBSCRIBERS_H

#include "stream/stream.h"

struct sk_buff;
struct sock;

int pg_subscribers_init(void);
void pg_subscribers_exit(void);

/* Under the group's lock. */
int pg_subscriber_add(struct pg_stream *stream, struct sock *sock, u32 port);
int pg_subscriber_remove(struct pg_stream *stream, struct sock *sock);
void pg_subscribers_prune(struct pg_stream *stream);
void pg_subscribers_deliver(struct pg_stream *stream, struct sk_buff *skb, unsigned int samples);

#endif
