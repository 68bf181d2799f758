// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The time that each tick covers, and what it lacks. Every view has its times from here, by one rule:
 *
 * A row has a span, and its value is the count in that span. Spans follow each other without gap
 * or overlap, and leave out the time for which the groups were paused. Whatever sent nothing in a
 * tick that is complete has counted 0; a tick that may not be complete is partial.
 */
#include "rows/timeline.h"

static void timeline_take_start(struct timeline *timeline, const void *data, size_t size)
{
	struct stamped_start stamped = {};

	memcpy(&stamped, data, min_u64(size, sizeof(stamped)));
	if (size <= offsetof(struct stamped_start, boottime_ns)) {
		stamped.monotonic_ns = stamped.start.time_ns;
		if (timeline->clock == ON_BOOTTIME)
			ctx_fail(
				timeline->ctx, -EINVAL,
				"an older perfgroup wrote it, without the boot time: monotonic is the same if the host never slept");
	}
	timeline->zero = (struct record_clocks){ { stamped.start.wall_ns, stamped.monotonic_ns,
						   stamped.boottime_ns } };
	timeline->boottime_shift = stamped.boottime_shift;
	/* Only a dump does not say for how long its groups had been paused before it. */
	timeline->knows_pauses |= !timeline->desc->name || !(stamped.start.flags & START_DELTAS);
	timeline->paused_before = timeline->paused_ns;
}

/**
 * timeline_take_record() - take what any record says about clocks and pauses
 */
void timeline_take_record(struct timeline *timeline, enum record_type type, const void *data,
			  size_t size)
{
	if (type == RECORD_START)
		timeline_take_start(timeline, data, size);
	if (type == RECORD_CLOCKS && size >= sizeof(timeline->zero))
		timeline->zero = *(const struct record_clocks *)data;
	if (type == RECORD_PAUSED && size >= sizeof(uint64_t)) {
		timeline->paused_ns = max_u64(timeline->paused_ns, *(const uint64_t *)data);
		timeline->knows_pauses = true;
	}
}

/**
 * timeline_take_times() - take what the module says about the ticks that are about to pass
 */
void timeline_take_times(struct timeline *timeline, const struct perfgroup_times *times)
{
	uint64_t zero = timeline->start->time_ns;

	timeline->zero.ns[ON_REALTIME - 1] = zero + times->realtime_ns;
	timeline->zero.ns[ON_BOOTTIME - 1] = zero + times->boottime_ns + timeline->boottime_shift;
	timeline->paused_ns = max_u64(timeline->paused_ns, times->paused_ns);
	timeline->closed_ns = times->closed_ns;
	if (!timeline->knows_pauses)
		timeline->paused_before = timeline->paused_ns;
	timeline->knows_pauses = true;
}

/* The flags for a tick's sums, if they lack a CPU. */
static uint32_t timeline_check_cpus(struct timeline *timeline, const struct stream_state *state,
				    const struct tick_batch *batch)
{
	struct cpu_coverage *change = &timeline->change;
	int ticking = state->coverage.ticking + change->ticking;
	int uncounted = state->coverage.uncounted + change->uncounted;

	for (size_t n = 0; n < batch->nr; n++) {
		const struct delta *delta = batch->deltas[n];

		ticking += (delta->change.ticking > 0) - (int)delta->cpus;
		uncounted += delta->change.uncounted > 0;
		change->ticking += delta->change.ticking;
		change->uncounted += delta->change.uncounted;
	}
	ticking = batch->mends_a_loss ? 0 : ticking;
	return (ticking > 0 && timeline->start->flags & START_DELTAS ? ROW_PARTIAL : 0) |
	       (uncounted > 0 ? ROW_UNCOUNTED : 0);
}

/* The time of a tick's last snapshot. With a split, only CPUs take snapshots. */
static uint64_t timeline_find_time(const struct timeline *timeline, const struct tick_batch *batch)
{
	const struct record_start *start = timeline->start;
	const struct description *desc = timeline->desc;
	uint64_t due = start->origin_ns + batch->tick * desc->interval, of_cpus = 0, of_any = 0;

	for (size_t n = 0; n < batch->nr; n++) {
		of_any = max_u64(of_any, batch->deltas[n]->time);
		of_cpus = max_u64(of_cpus, batch->deltas[n]->cpus ? batch->deltas[n]->time : 0);
	}
	if (batch->mends_a_loss)
		return max_u64(timeline->closed_ns ?: due, of_cpus);
	if (desc->split && (of_cpus || start->flags & START_DELTAS))
		of_any = of_cpus;
	return max_u64(of_any ?: due, start->time_ns);
}

/* A kept group's first tick reaches back to the last snapshot before it, which only the deltas show. */
static uint64_t timeline_find_beginning(const struct timeline *timeline,
					const struct tick_batch *batch)
{
	const struct record_start *start = timeline->start;
	const struct description *desc = timeline->desc;
	uint64_t since = 0;

	for (size_t n = 0; n < batch->nr; n++) {
		if (delta_is_timed(batch->deltas[n], desc))
			since = max_u64(since, batch->deltas[n]->time - batch->deltas[n]->span);
	}
	if (batch->mends_a_loss)
		since = start->origin_ns + start->baseline_tick * desc->interval;
	else if (!since || since > batch->time)
		since = sub_or_zero(batch->time, desc->interval);
	return max_u64(since, start->time_ns);
}

/**
 * timeline_place() - complete the next batch, which has only its tick and its deltas
 */
void timeline_place(struct timeline *timeline, const struct stream_state *state,
		    struct tick_batch *batch)
{
	const struct record_start *start = timeline->start;
	bool has_ticks = start->flags & START_DELTAS;

	batch->number = has_ticks ? batch->tick - start->tick : 0;
	batch->time = max_u64(timeline_find_time(timeline, batch), timeline->time);
	batch->since = !has_ticks     ? start->time_ns :
		       timeline->time ?:
					timeline_find_beginning(timeline, batch);
	batch->paused_ns = timeline->paused_ns - timeline->paused_before;
	batch->zero_ns = timeline_zero(timeline);
	batch->flags = state->flags | timeline_check_cpus(timeline, state, batch) |
		       (batch->is_unsure ? ROW_PARTIAL | ROW_UNSURE : 0) |
		       (timeline->desc->split ? ROW_ATTRIBUTED : 0);
	batch->lost = start->lost + state->lost - timeline->lost;
	batch->lost_unwanted = state->lost_unwanted - timeline->lost_unwanted;
	batch->times = state->times;
	batch->is_whole_run = !has_ticks && !batch->tick;
	timeline->time = batch->time;
	if (has_ticks)
		timeline->paused_before = timeline->paused_ns;
	timeline->lost += batch->lost;
	timeline->lost_unwanted += batch->lost_unwanted;
}
