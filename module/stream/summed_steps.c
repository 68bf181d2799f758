// SPDX-License-Identifier: GPL-2.0-only
/*
 * Steps of which the compact feed has only the sums. An idle CPU's differ only by how late their
 * timer was: any member but a clock must count the same in each, and is therefore still exact.
 * A split's CPU has its counts in the charges, so only its times are kept for each step.
 */
#include <net/netlink.h>

#include "source/idle.h"
#include "stream/latest.h"
#include "stream/summed_steps.h"

/* From this many on, a sum is shorter than its steps, with the headers that it brings. */
#define FEWEST_STEPS 4

static bool steps_are_alike(const struct pg_spec *spec, const struct perfgroup_step *a,
			    const struct perfgroup_step *b)
{
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (a->counts[i] != b->counts[i] && !pg_spec_is_clock(spec, i))
			return false;
	}
	return true;
}

/* How many idle steps that are alike begin with @first, of @tick; up to @most. */
static u32 steps_count_idle(const struct pg_source *source, const void *first, u64 tick, u32 most)
{
	size_t size = pg_step_size(source->nr_members);
	u32 nr = 0;

	while (nr < most && pg_source_was_idle(source, tick + nr) &&
	       steps_are_alike(&source->common->spec, first, first + nr * size))
		nr++;
	return nr;
}

/* A struct perfgroup_summed_steps with its step. */
struct sum {
	u32 nr;
	u32 words[sizeof(struct perfgroup_step) / sizeof(u32) + PERFGROUP_MAX_MEMBERS];
};

/* Returns false if the sums would not fit, or would save nothing. */
static bool steps_sum(struct sum *sum, const u32 *steps, size_t size, u32 nr)
{
	unsigned int words = size / sizeof(u32);

	if (nr < FEWEST_STEPS)
		return false;
	sum->nr = nr;
	for (unsigned int i = 0; i < words; i++) {
		u64 word = pg_steps_sum(steps + i, words, nr);

		if (word > U32_MAX)
			return false;
		sum->words[i] = word;
	}
	return true;
}

static void steps_put_busy(struct sk_buff *skb, const struct pg_source *source, const void *steps,
			   u32 nr)
{
	size_t size = pg_step_size(source->nr_members), sum_size = sizeof(u32) + size;
	struct sum sum;
	void *payload;

	if (!nr)
		return;
	if (!source->common->spec.split || !steps_sum(&sum, steps, size, nr)) {
		__nla_put(skb, PERFGROUP_A_STEPS, nr * size, steps);
		return;
	}
	payload =
		nla_data(__nla_reserve(skb, PERFGROUP_A_SUMMED_STEPS, sum_size + nr * sizeof(u32)));
	memcpy(payload, &sum, sum_size);
	for (u32 *time = payload + sum_size, *end = time + nr; time < end; time++, steps += size)
		*time = ((const struct perfgroup_step *)steps)->time_ns;
}

/**
 * pg_summed_steps_add() - add a sample and its steps to a batch, with sums where those will do
 * @batch: that of the compact feed
 * @source: the source
 * @run: from its queue
 */
void pg_summed_steps_add(struct pg_batch *batch, const struct pg_source *source,
			 const struct pg_run *run)
{
	const struct perfgroup_sample *sample = &run->sample;
	const void *steps = (void *)sample + sample->size;
	size_t size = pg_step_size(source->nr_members);
	u32 nr_steps = (u32)run->steps_size / size, sent = 0;
	struct sk_buff *skb = pg_batch_make_room(batch, nla_total_size(sample->size) +
								nla_total_size(run->steps_size));

	pg_batch_count(batch, 1 + nr_steps, sample->tick + nr_steps);
	if (!skb)
		return;
	__nla_put(skb, PERFGROUP_A_SAMPLE, sample->size, sample);
	for (u32 n = 0, idle; n < nr_steps && pg_source_may_have_idled(source, sample->tick + n);
	     n += idle ?: 1) {
		const void *first = steps + n * size;
		struct sum sum;

		idle = steps_count_idle(source, first, sample->tick + n + 1,
					min_t(u32, nr_steps - n, PERFGROUP_MAX_IDLE_TICKS));
		if (!steps_sum(&sum, first, size, idle))
			continue;
		steps_put_busy(skb, source, steps + sent * size, n - sent);
		__nla_put(skb, PERFGROUP_A_SUMMED_STEPS, sizeof(u32) + size, &sum);
		sent = n + idle;
	}
	steps_put_busy(skb, source, steps + sent * size, nr_steps - sent);
}
