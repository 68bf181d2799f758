/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_H
#define PG_BASE_PERF_H

#include <linux/perf_event.h>

#include "base/scale.h"

/* An event's lifetime figures, as perf has them. */
struct pg_reading {
	struct pg_count raw;
	enum {
		PG_EVENT_ON, /* enabled, whether or not it is on the PMU */
		PG_EVENT_OFF,
		PG_EVENT_ERROR, /* pinned, and lost the PMU */
		PG_EVENT_ENDED, /* its task has exited, or hotplug has taken it off its CPU */
		PG_EVENT_REVOKED, /* its PMU is gone */
		PG_EVENT_NONE /* there is no such event here */
	} state;
	bool may_be_short; /* @raw may lack an exiting child; only a sleeping read sets this */
	u64 clock; /* local_clock() of @raw, if pg_perf_count_running() may follow; else 0 */
	u64 tstamp; /* for that call */
	u64 disabled; /* only to compare: it changes when perf pauses the event, or moves it */
};

/* What kind of PMU an event turned out to be on. */
struct pg_traits {
	const struct pmu *pmu; /* to compare, and for the calls below that take one */
	u32 name_hash; /* never 0 */
	bool software;
	bool uncore;
	bool probe; /* of the kprobe or uprobe PMU */
	bool can_interrupt;
	bool topdown; /* a metric of Intel's, which is the more exact the more often it is read */
	bool recounts; /* its driver adds all since the event started at each read: see pg_perf_peek() */
	bool plain; /* an event made from its attributes alone would count the same */
};

int pg_perf_snapshot(struct perf_event *const *events, unsigned int nr, struct pg_reading *out,
		     int *elsewhere);
int pg_perf_snapshot_overflow(struct perf_event *const *events, unsigned int nr,
			      struct pg_reading *out);
int pg_perf_peek(struct perf_event *event, struct pg_reading *out, int *elsewhere);
void pg_perf_read_sleeping(struct perf_event *event, struct pg_reading *out);
int pg_perf_traits(struct perf_event *event, struct pg_traits *traits);
void pg_perf_start_period(struct perf_event *event);
bool pg_perf_is_attached(const struct perf_event *event);
bool pg_perf_is_revoked(const struct perf_event *event);
bool pg_perf_is_throttled(const struct perf_event *event);
bool pg_perf_has_own_clock(const struct pmu *pmu);

bool pg_perf_walk_task(struct task_struct *task, void (*visit)(struct perf_event *, void *),
		       void *data);

/* Whether a PMU counts for a package or a device, and never for a task. */
static inline bool pg_pmu_is_uncore(const struct pmu *pmu)
{
	return pmu->task_ctx_nr == perf_invalid_context;
}

/**
 * pg_perf_count_running() - read an event that has been on this CPU's PMU since a snapshot
 * @event: the event
 * @tstamp: from that snapshot's reading
 * @cpu: this CPU
 * @is_fresh: its driver has just read the counter
 * @count: the result
 *
 * Perf stamps an event whenever it changes its state. So with the same stamp, the
 * event has run all along, and both its times have risen as local_clock() has. As
 * in perf's own local read, no lock is needed: only this CPU can take it off the PMU.
 *
 * Context: IRQs off.
 * Return: false if that is not so, and it takes another snapshot.
 */
static __always_inline bool pg_perf_count_running(struct perf_event *event, u64 tstamp, int cpu,
						  bool is_fresh, u64 *count)
{
	if (unlikely(READ_ONCE(event->oncpu) != cpu || event->tstamp != tstamp))
		return false;
	if (!is_fresh)
		event->pmu->read(event);
	*count = local64_read(&event->count);
	return true;
}

/*
 * Whether the context of any of these events is locked. An NMI may then have interrupted perf as it
 * moves events among counters, or updates the context's clock. Any of @events may be NULL.
 */
static inline bool pg_perf_is_changing(struct perf_event *const *events, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		if (events[i] && raw_spin_is_locked(&READ_ONCE(events[i]->ctx)->lock))
			return true;
	}
	return false;
}

#endif
