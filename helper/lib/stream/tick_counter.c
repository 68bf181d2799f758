// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Counts the ticks that have a sample. One that only a lagging CPU has is not
 * counted, so a recording may hold a few more than asked for. Replay drops those.
 */
#include "lib/stream/tick_counter.h"

/* Counts those of the @nr ticks up to the latest sample's that are new. */
static void tick_counter_count(struct tick_counter *counter, uint64_t nr)
{
	uint64_t fresh = min_u64(nr, sub_or_zero(counter->tick, counter->counted));
	uint64_t taken = interval_limit_take(&counter->limit, fresh);

	if (taken)
		counter->counted = counter->tick - (fresh - taken);
}

static void tick_counter_sample(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct tick_counter *counter = data;

	counter->tick = sample->flags & PERFGROUP_SAMPLE_OVERFLOW ? sample->time_ns : sample->tick;
	tick_counter_count(counter, 1);
}

static bool tick_counter_steps(void *data, const void *steps, size_t nr)
{
	struct tick_counter *counter = data;

	counter->tick += nr;
	tick_counter_count(counter, nr);
	return true;
}

static void tick_counter_passed(void *data, uint32_t id, uint64_t tick)
{
	struct tick_counter *counter = data;
	size_t group = description_find_group(counter->desc, id);

	if (group < counter->desc->nr_groups)
		counter->passed[group] = tick;
}

const struct sample_ops tick_counter_ops = {
	.streamed = tick_counter_sample,
	.passed = tick_counter_passed,
	.steps = tick_counter_steps,
};

/**
 * tick_counter_init() - start counting towards @start->limit
 *
 * Return: 0 or a negative errno.
 */
int tick_counter_init(struct context *ctx, struct tick_counter *counter,
		      const struct description *desc, const struct record_start *start)
{
	*counter = (struct tick_counter){
		.desc = desc,
		.limit = interval_limit_of(start->limit, 0),
		.passed = ctx_alloc(ctx, desc->nr_groups * sizeof(*counter->passed)),
		.counted = start->baseline_tick,
	};
	return ctx_error(ctx);
}

/**
 * tick_counter_is_done() - whether the limit is reached, and every group has sent its last
 * tick
 */
bool tick_counter_is_done(const struct tick_counter *counter)
{
	for (size_t i = 0; counter->desc->interval && i < counter->desc->nr_groups; i++) {
		if (counter->passed[i] < counter->counted)
			return false;
	}
	return interval_limit_is_reached(&counter->limit);
}

/**
 * tick_counter_release() - free what a counter has allocated; it may be all zeroes
 */
void tick_counter_release(struct tick_counter *counter)
{
	ctx_release(counter->passed);
}
