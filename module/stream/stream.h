/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_STREAM_H
#define PG_STREAM_STREAM_H

#include "source/source.h"

struct genl_family;
struct mem_cgroup;
struct pg_history;
struct pg_slow;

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
	struct {
		u64 datagrams; /* sent so far */
		size_t datagram_size; /* what the last flush would have fitted in */
	} feeds[PG_NR_FEEDS];
	u64 passed; /* every tick up to this one has been sent */
	u64 stopped_at; /* the tick that all sources had passed when the ticks last stopped */
	struct perfgroup_times pause_times; /* as of the last pause that stopped the ticks */
	struct perfgroup_times closed_times; /* as of &pg_sources.closed_tick */
	u64 resumed_tick; /* @passed when the ticks began again; U64_MAX until they do */
	bool has_paused_again; /* the present pause began in a closed tick, and so took none */
	bool has_ended; /* the group is being deleted */
	u64 paused_at; /* the time of the latest pause */
	u64 paused_ns; /* the length of all those that have ended */
	u64 undelivered; /* samples that a subscriber had no room for */
	u64 rest_until; /* no tick takes a sleeping read before this */
};

void pg_stream_setup(struct pg_stream *stream, struct pg_sources *sources);
void pg_stream_update_ticks(struct pg_stream *stream);
u32 pg_stream_wanted_stride(struct pg_stream *stream);
void pg_stream_stop_ticks(struct pg_stream *stream);
void pg_stream_change_stride(struct pg_stream *stream, u32 stride);
void pg_stream_close_tick(struct pg_stream *stream);
void pg_stream_end(struct pg_stream *stream);
struct perfgroup_times pg_stream_times(const struct pg_stream *stream, u64 passed,
				       const struct pg_slow *slow);
void pg_stream_take_due_ticks(struct pg_stream *stream);
void pg_stream_charge(struct pg_stream *stream, u64 ns);
u64 pg_stream_passed_tick(struct pg_stream *stream);

/* The feed that a group's history keeps, if it has one. */
static inline enum pg_feed pg_history_feed(const struct pg_stream *stream)
{
	return stream->common->spec.options & PERFGROUP_OPTION_COMPACT_HISTORY ? PG_FEED_COMPACT :
										 PG_FEED_WHOLE;
}

#endif
