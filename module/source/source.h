/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_SOURCE_H
#define PG_SOURCE_SOURCE_H

#include <linux/spinlock.h>

#include "base/common.h"
#include "base/perf.h"
#include "base/queue.h"
#include "base/tick.h"
#include "source/value.h"

struct pg_idleness;
struct pg_source;
struct pg_strata;

/* A group's stream comes in two forms, each with datagrams of its own. */
enum pg_feed {
	PG_FEED_WHOLE,
	PG_FEED_COMPACT, /* PERFGROUP_FORM_COMPACT */
	PG_NR_FEEDS
};

/* All of a group's sources, and what they share. */
struct pg_sources {
	struct pg_common *common;
	struct list_head list;
	struct pg_source **by_cpu; /* NULL if the one source is the target's tasks */
	struct pg_reading *readings; /* scratch for sleeping reads */
	u32 pmu_names[PERFGROUP_MAX_MEMBERS]; /* hashed, of each member's first event */
	bool has_events;
	bool uncore; /* the events are of a package or device; known from the first on */
	bool is_perf_group; /* each event array is one perf group */
	/* The members whose adopted events have more to them than their attributes. */
	DECLARE_BITMAP(needs_opener, PERFGROUP_MAX_MEMBERS);
	DECLARE_BITMAP(topdown, PERFGROUP_MAX_MEMBERS); /* those of them with &pg_traits.topdown */
	unsigned int nr_recreated; /* sources with &pg_source.recreated */
	u32 forms; /* enum perfgroup_form: what every subscriber accepts */
	bool delivering; /* there are subscribers, and so the queues are open */
	bool ticking; /* ticks are wanted, also of sources that cannot take them now */
	u64 closed_tick; /* the latest that a pause has taken early, or 0 */
	bool detached; /* a setuid exec has ended the counting of a task; set from anywhere */
	u32 growth_flag; /* likewise: the sample flag that a PERFGROUP_OPTION_NOTE_* has raised */
	u16 standstill; /* as in a struct perfgroup_spread */
	atomic_t samples_left; /* of the sample limit */

	/*
	 * A split's hook: the source's totals have just been brought up to date for @tick,
	 * or for a read if that is 0. IRQs off, under the source's lock. Returns false if
	 * the CPU needs no more ticks for now.
	 */
	bool (*on_sync)(struct pg_source *source, u64 tick);
};

/* One member of one source. */
struct pg_counter {
	struct perf_event *event; /* for the fast path; NULL if the member is absent */
	u64 tstamp; /* likewise: see pg_perf_count_running() */
	struct pg_count offset; /* perf's figures less the totals, modulo 2^64 */
	const struct pmu *pmu; /* of its events */
	u64 queued_count; /* in the last sample or step */
	struct pg_value value;
	u64 disabled; /* &pg_reading.disabled of the last reading */
};

/* A record in a source's queue: a sample, and the steps that follow it. */
struct pg_run {
	u64 steps_size;
	struct perfgroup_sample sample;
};

/* A group's members on one CPU, or on all its tasks: what a sample is taken of. */
struct pg_source {
	raw_spinlock_t lock; /* from here to @queue, and @counters */
	u64 clock; /* local_clock() of the totals, if the fast path may follow; otherwise 0 */
	struct pg_count
		*sink; /* NULL; or a charge or stratum, which gets whatever the totals get */
	struct perf_event **events; /* what a snapshot reads; NULL if it takes a sleeping read */
	bool counting; /* between a baseline and a closing snapshot */
	bool gone; /* its CPU is offline */
	bool uncounted; /* it runs, but has lost events that do not come back by themselves */
	bool throttled; /* set without the lock */
	bool recreated; /* its events were made in place of adopted ones */
	bool failed; /* a member of a group that is pinned as a whole has lost the PMU */
	bool tick_due; /* the timer could not take a tick, and has left it to the service */
	u32 flags; /* enum perfgroup_sample_flag, of the last reading */
	u32 breaks;
	u64 time; /* of the last reading */
	u64 queued_time; /* of the last sample or step */
	u64 unqueued_ns; /* for which every member has run since then, while there is a @run */
	u64 seq;
	u64 last_tick;
	u64 missed;
	u64 lost;
	struct pg_reading *readings; /* scratch for snapshots */
	struct pg_spread *spreads; /* for each member, if the group rotates */
	struct pg_strata *strata; /* once a whole CPU is multiplexed */
	u64 allowance_until; /* the end of the time that @allowance is for */
	unsigned int allowance; /* overflow samples that max_overflow_rate still allows */
	struct pg_run *run; /* the last in @queue, if a step can follow it */
	struct pg_queue queue;

	atomic_t dropped; /* overflows that are not yet in @seq and @lost */
	struct pg_tick tick;

	struct pg_common *common;
	struct pg_sources *sources;
	void *split_data;
	struct pg_idleness *idleness; /* only for a CPU of a group with a compact history */
	int cpu; /* -1 for tasks */
	unsigned int nr_members;

	/* Under the group's lock. */
	struct list_head node;
	struct list_head arrays; /* of struct pg_event_array */
	int last_cpu; /* where its events last ran, or -1; the tick sets it too */
	unsigned int epoch; /* of @cpu, when the events were made */
	u64 datagram[PG_NR_FEEDS]; /* that its last sample was in */
	u64 off_time; /* of all members, when rotation was last looked into */
	int package; /* of @cpu, likewise */
	DECLARE_BITMAP(absent, PERFGROUP_MAX_MEMBERS); /* the members that @cpu does not have */
	bool knows_absent; /* @absent is from events, and not only from the members' masks */
	bool came_later; /* @cpu has come online since the group was made */
	bool unannounced; /* it lost its events while the group took no ticks */
	bool used; /* it has had events; a CPU that is possible but never comes has not */
	bool synced;
	struct rcu_head rcu;

	struct pg_counter counters[];
};

#define pg_for_each_source(source, sources) list_for_each_entry(source, &(sources)->list, node)
#define pg_for_each_counter(counter, source)                                                    \
	for (counter = (source)->counters; counter < (source)->counters + (source)->nr_members; \
	     counter++)

void pg_sources_setup(struct pg_sources *sources, struct pg_common *common);
int pg_sources_alloc(struct pg_sources *sources, struct pg_refusal *refusal);
void pg_sources_free(struct pg_sources *sources);
u32 pg_sources_task_flags(const struct pg_sources *sources);
int pg_sources_open_queues(struct pg_sources *sources);
void pg_sources_close_queues(struct pg_sources *sources);

void pg_source_use(struct pg_source *source);
void pg_source_set_error(struct pg_source *source, u32 error_state, bool uncounted);
void pg_source_add_break(struct pg_source *source);

static inline struct pg_source *pg_sources_first(struct pg_sources *sources)
{
	return list_first_entry(&sources->list, struct pg_source, node);
}

#endif
