/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_SUBSCRIBERS_H
#define PG_STREAM_SUBSCRIBERS_H

#include <linux/skbuff.h>

#include "base/user.h"
#include "stream/stream.h"

struct pg_datagram {
	struct sk_buff *skb; /* NULL if there was no memory for it */
	enum pg_feed feed;
	u64 number; /* from 1 */
	u64 passed; /* its PERFGROUP_A_PASSED, or 0 */
	u64 last_tick; /* of any sample in it */
	unsigned int samples;
	unsigned int ends; /* samples that are their source's last */
	bool catching_up; /* it is for a subscriber that was behind */
	bool last_samples; /* see pg_batch_set_last_samples() */
};

/* What a socket asks for. */
struct pg_subscription {
	struct sock *sock;
	struct pg_user *user; /* NULL if it is privileged */
	u32 port; /* by which its close is announced */
	u32 every; /* it wants the ticks that are multiples of this */
	u32 accepts; /* enum perfgroup_form */
};

/*
 * A CPU's next sample makes up for a lost one, but a thread or cgroup that goes idle
 * or ends has no next. So a subscriber to a split that loses a datagram is "behind":
 * it gets only last samples until it has room again, and then what it has missed.
 */
struct pg_subscriber {
	struct list_head node;
	struct hlist_node by_port;
	struct pg_stream *stream;
	struct sock *sock;
	struct pg_user *user; /* NULL if it is privileged */
	u32 port;
	u32 accepts;
	struct pg_slow *slow; /* NULL if it wants every tick */
	u64 passed; /* the last PERFGROUP_A_PASSED that it has got */
	u64 behind_since; /* the first datagram that it has lost, or 0 */
	u32 last_samples_lost; /* since then */
	struct sk_buff_head backlog; /* waiting for room in the socket */
	size_t backlog_bytes;

	/* For the flush that is under way. */
	bool is_resting; /* its user is so far beyond its share of time that it loses its samples */
	u64 socket_ns; /* spent in its socket's filter, and in waking whoever waits there */
};

/* A slow subscriber's samples are made from the whole feed. */
static inline enum pg_feed pg_subscriber_feed(const struct pg_subscriber *subscriber)
{
	bool compact = subscriber->accepts & PERFGROUP_FORM_COMPACT && !subscriber->slow &&
		       !pg_spec_period(&subscriber->stream->common->spec);

	return compact ? PG_FEED_COMPACT : PG_FEED_WHOLE;
}

int pg_subscribers_init(void);
void pg_subscribers_exit(void);

/* Under the group's lock. */
int pg_subscriber_check(struct pg_stream *stream, const struct pg_subscription *request);
int pg_subscriber_add(struct pg_stream *stream, const struct pg_subscription *request);
int pg_subscriber_remove(struct pg_stream *stream, struct sock *sock);
void pg_subscribers_prune(struct pg_stream *stream);
void pg_subscribers_agree_on_forms(struct pg_stream *stream, u32 forms);

void pg_subscribers_deliver(struct pg_stream *stream, struct pg_subscriber *only,
			    struct pg_datagram *datagram);
void pg_subscriber_lose(struct pg_subscriber *subscriber, unsigned int samples, unsigned int ends,
			u64 datagram);
bool pg_subscribers_push_backlogs(struct pg_stream *stream);
bool pg_subscribers_are_owed(struct pg_stream *stream);
void pg_subscribers_begin_flush(struct pg_stream *stream);
void pg_subscribers_charge_flush(struct pg_stream *stream, u64 ns);
bool pg_subscriber_can_catch_up(struct pg_subscriber *subscriber);
void pg_subscriber_drop_backlog(struct pg_subscriber *subscriber);

#endif
