// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counting distinct ticks without making rows. The time of an overflow stands for its tick. */
#include "record/tick_counter.h"

struct tick_run {
	uint64_t first, last;
};

/* Ticks mostly rise, so the runs are searched from the end. */
static void tick_counter_mark(struct tick_counter *counter, struct tick_run new)
{
	size_t end = counter->nr_runs, first;

	new.first = max_u64(new.first, counter->taken + 1);
	if (new.last < new.first)
		return;
	while (end && counter->runs[end - 1].first - 1 > new.last)
		end--;
	for (first = end; first && counter->runs[first - 1].last >= new.first - 1; first--) {
		new.first = min_u64(new.first, counter->runs[first - 1].first);
		new.last = max_u64(new.last, counter->runs[first - 1].last);
	}
	if (first == end && !ctx_grow(counter->ctx, &counter->runs, counter->nr_runs, sizeof(new)))
		return;
	memmove(counter->runs + first + 1, counter->runs + end,
		(counter->nr_runs - end) * sizeof(new));
	counter->runs[first] = new;
	counter->nr_runs += first + 1 - end;
}

/**
 * tick_counter_add() - take a RECORD_DATAGRAM
 *
 * Return: the highest tick in it, or 0.
 */
uint64_t tick_counter_add(struct tick_counter *counter, const void *datagram, size_t size)
{
	struct decoder *decoder = &counter->decoder;
	uint64_t newest = 0, tick = 0, *passed;
	struct charge charge;
	enum decoded found;

	decoder_open(decoder, RECORD_DATAGRAM, datagram, size);
	while ((found = decoder_next(decoder))) {
		if (found == DECODED_SAMPLE) {
			tick = sample_tick(decoder->sample);
			tick_counter_mark(counter, (struct tick_run){ tick, tick });
		} else if (found == DECODED_STEPS) {
			tick_counter_mark(counter,
					  (struct tick_run){ tick + 1, tick + decoder->nr_steps });
			tick += decoder->nr_steps;
			decoder->nr_steps = 0;
		} else if (found == DECODED_PASSED) {
			passed = &counter->passed[description_find_group(counter->desc,
									 decoder->id)];
			*passed = max_u64(*passed, decoder->number);
		}
		while (found == DECODED_CHARGES && charges_next(&decoder->charges, &charge)) {
			tick_counter_mark(counter, (struct tick_run){ charge.tick, charge.tick });
			newest = max_u64(newest, charge.tick);
		}
		newest = max_u64(newest, tick);
	}
	return newest;
}

/**
 * tick_counter_passed() - the latest tick of which all groups have sent everything
 */
uint64_t tick_counter_passed(const struct tick_counter *counter)
{
	uint64_t passed = UINT64_MAX;

	for (size_t i = 0; i < counter->desc->nr_groups; i++)
		passed = min_u64(passed, counter->passed[i]);
	return passed;
}

/**
 * tick_counter_count() - how many of the ticks after @after, up to @last, have a sample
 */
uint64_t tick_counter_count(const struct tick_counter *counter, uint64_t after, uint64_t last)
{
	uint64_t nr = 0;

	for (size_t i = 0; i < counter->nr_runs; i++)
		nr += sub_or_zero(min_u64(counter->runs[i].last, last),
				  max_u64(counter->runs[i].first - 1, after));
	return nr;
}

/**
 * tick_counter_take() - forget the ticks up to @last, and return how many of them had a sample
 */
uint64_t tick_counter_take(struct tick_counter *counter, uint64_t last)
{
	uint64_t nr = tick_counter_count(counter, counter->taken, last);
	size_t over = 0;

	counter->taken = max_u64(counter->taken, last);
	while (over < counter->nr_runs && counter->runs[over].last <= last)
		over++;
	counter->nr_runs -= over;
	if (over)
		memmove(counter->runs, counter->runs + over,
			counter->nr_runs * sizeof(*counter->runs));
	return nr;
}

/**
 * tick_counter_init() - start counting the ticks of the groups of @desc
 *
 * Return: 0 or a negative errno.
 */
int tick_counter_init(struct context *ctx, struct tick_counter *counter,
		      const struct description *desc)
{
	/* The last entry is for unknown ids. */
	*counter = (struct tick_counter){
		.ctx = ctx,
		.desc = desc,
		.passed = ctx_alloc(ctx, (desc->nr_groups + 1) * sizeof(*counter->passed)),
	};
	decoder_init(ctx, &counter->decoder);
	return ctx_error(ctx);
}

/**
 * tick_counter_release() - free what a counter has allocated; it may be all zeroes
 */
void tick_counter_release(struct tick_counter *counter)
{
	decoder_release(&counter->decoder);
	ctx_release(counter->passed);
	ctx_release(counter->runs);
}
