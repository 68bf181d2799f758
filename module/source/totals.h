/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_TOTALS_H
#define PG_SOURCE_TOTALS_H

#include <linux/sched/clock.h>

#include "source/source.h"

void pg_totals_update(struct pg_source *source, struct pg_reading *readings);

/**
 * pg_totals_update_fast() - read and add up members that have all been running since the last
 * reading, with one look at the clock and no lock of perf's
 * @source: the source, locked
 * @overflow: the first member has just overflowed, and its driver has brought it up to date
 *
 * Context: IRQs off.
 * Return: false if pg_totals_update() has to follow. Members that were already
 * added up are right as far as they go, so that it adds only the rest.
 */
static __always_inline bool pg_totals_update_fast(struct pg_source *source, bool overflow)
{
	struct pg_counter *counter = source->counters, *end = counter + source->nr_members;
	struct pg_count *sink = source->sink;
	int cpu = smp_processor_id();
	u64 elapsed, count;

	if (unlikely(!source->clock))
		return false;
	elapsed = local_clock() - source->clock;
	/* A thread's events can have moved to this CPU, whose clock may be behind. */
	if (unlikely((s64)elapsed < 0))
		return false;
	for (; counter < end; counter++) {
		struct pg_count more = { .enabled = elapsed, .running = elapsed };

		if (likely(counter->event)) {
			if (!pg_perf_count_running(counter->event, counter->tstamp, cpu,
						   overflow && counter == source->counters, &count))
				goto slow;
			more.count = count - counter->offset.count - counter->value.total.count;
			if (unlikely((s64)more.count < 0))
				goto slow;
			pg_count_add(&counter->value.total, &more);
			if (sink)
				pg_count_add(sink, &more);
		}
		if (sink)
			sink++;
	}
	source->clock += elapsed;
	source->unqueued_ns += elapsed;
	return true;
slow:
	source->clock = 0;
	if (counter != source->counters)
		source->run = NULL;
	return false;
}

#endif
