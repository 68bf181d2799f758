/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_STREAM_H
#define PG_STREAM_STREAM_H

#include "source/source.h"

struct genl_family;
struct mem_cgroup;
struct pg_batch;
struct pg_history;

/* The delivery of a group's samples. All of it is under the group's lock. */
struct pg_stream {
	struct pg_common *common;
	struct pg_sources *sources;
	struct list_head subscribers;
	unsigned int nr_subscribers; /* with the history while it is @recording */
	struct pg_history *history; /* or NULL */
	bool recording;
	struct mem_cgroup *memcg; /* the group's */
	struct list_head slow; /* a struct pg_slow for each subscriber that has one */
	unsigned int nr_slow;
	u64 totals_after; /* the time before which those are not handed all totals again */
	u64 datagrams; /* sent so far */
	size_t datagram_size; /* what the last flush would have fitted in */
	u64 passed; /* every tick up to this one has been sent */
	u64 stopped_at; /* the tick that all sources had passed when the ticks last stopped */
	u64 undelivered; /* samples that a subscriber had no room for */
	u64 rest_until; /* no tick takes a sleeping read before this */
};

void pg_stream_setup(struct pg_stream *stream, struct pg_sources *sources);
void pg_stream_update_ticks(struct pg_stream *stream);
u32 pg_stream_wanted_stride(struct pg_stream *stream);
void pg_stream_stop_ticks(struct pg_stream *stream);
void pg_stream_change_stride(struct pg_stream *stream, u32 stride);
void pg_stream_take_due_ticks(struct pg_stream *stream);
void pg_stream_charge(struct pg_stream *stream, u64 ns);
u64 pg_stream_passed_tick(struct pg_stream *stream);
void pg_stream_drain(struct pg_batch *batch);

#endif
