// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The one place where counts are added up over time: for a longer interval, a summary, and the
 * totals of Prometheus. Deltas are added after their time off the PMU has been filled in, so a
 * sum has exactly the counts of the rows that it stands for.
 */
#include "rows/margin.h"
#include "rows/sum.h"

/* A member's time off the PMU within a sum. */
struct time_off {
	double noisy_ns; /* weighted by its noise */
	double known_ns; /* whose noise is known */
	bool has_hole; /* some has not been filled in */
};

/* A part is the sum of one source's deltas. Its counts are followed by its estimates, and this. */
struct part_state {
	uint32_t flags; /* of its deltas; sum_view() adds those that may pass */
	uint64_t tick_time; /* of the latest tick that had one */
	struct time_off time_offs[];
};

static struct estimate *part_estimates(struct delta *part)
{
	return (void *)&part->counts[part->nr];
}

static struct part_state *part_state(struct delta *part)
{
	return (void *)&part_estimates(part)[part->nr];
}

static int part_compare(const struct delta *a, const struct delta *b)
{
	int order = aggr_id_compare(&a->aggr, &b->aggr) ?: compare_u64(a->source, b->source);

	order = order ?: compare_u64(a->group, b->group);
	return order ?: compare_u64(a->nr, b->nr);
}

static void part_free(struct delta *part)
{
	ctx_release(part->aggr.name);
	ctx_release(part);
}

/* NULL with the failure recorded. */
static struct delta *sum_find(struct sum *sum, const struct delta *delta)
{
	size_t each = sizeof(struct counts) + sizeof(struct estimate) + sizeof(struct time_off);
	size_t low = 0, high = sum->nr;
	struct delta *part;

	while (low < high) {
		size_t middle = (low + high) / 2;
		int order = part_compare(delta, sum->parts[middle]);

		if (!order)
			return sum->parts[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	part = ctx_alloc(sum->ctx, sizeof(*part) + sizeof(struct part_state) + delta->nr * each);
	if (!part || !ctx_grow(sum->ctx, &sum->parts, sum->nr, sizeof(struct delta *)))
		return NULL;
	memmove(&sum->parts[low + 1], &sum->parts[low], (sum->nr++ - low) * sizeof(struct delta *));
	sum->parts[low] = part;
	part->source = delta->source;
	part->group = delta->group;
	part->nr = delta->nr;
	part->is_perf_group = true;
	part->is_whole = true;
	return part;
}

static void part_add_member(struct delta *part, const struct delta *delta, size_t i, bool level)
{
	const struct estimate *more = delta->estimates ? &delta->estimates[i] : NULL;
	struct time_off *time_off = &part_state(part)->time_offs[i];
	struct estimate *estimate = &part_estimates(part)[i];
	const struct counts *counts = &delta->counts[i];
	struct counts *sum = &part->counts[i];
	double off = counts_off_ns(counts);

	/* A level that could not be read is not 0, and the next one makes up for it. */
	if (level && (wide_is_zero(sum->running) || (off && wide_is_zero(counts->running))))
		*sum = (struct counts){ .state = sum->state };
	if (level)
		sum->count = sum->scaled = (struct wide){};
	counts_add(sum, counts);
	sum->event = counts->event;
	/* A failure has cost counts, even if it has passed. */
	if (sum->state > PERFGROUP_STATE_GONE && counts->state <= PERFGROUP_STATE_GONE)
		part_state(part)->flags |= ROW_CUT;
	sum->state = counts->state;
	estimate->value += more ? more->value : counts_estimate(counts);
	if (level && wide_is_zero(sum->running))
		*estimate = more ? *more : (struct estimate){ .total_noise = MARGIN_UNKNOWN };
	if (!more || !off || level)
		return;
	estimate->total_noise = more->total_noise;
	estimate->standstill = more->standstill;
	estimate->is_filled |= more->is_filled;
	estimate->is_by_strata |= more->is_by_strata;
	time_off->has_hole |= !more->is_filled;
	if (more->rate.running > estimate->rate.running)
		estimate->rate = more->rate;
	if (!isnan(more->noise)) {
		time_off->noisy_ns += more->noise * off;
		time_off->known_ns += off;
	}
}

static void sum_add_delta(struct sum *sum, const struct delta *delta)
{
	const struct description *desc = sum->desc;
	struct delta *part = sum_find(sum, delta);
	struct part_state *state;

	if (!part)
		return;
	aggr_id_keep(sum->ctx, &part->aggr, &delta->aggr, delta->aggr.name);
	part->tick = sum->batch.tick;
	part->time = max_u64(part->time, delta->time);
	part->span += delta->span;
	part->missed += delta->missed;
	part->lost += delta->lost;
	part->cpus = delta->cpus;
	part->is_perf_group &= delta->is_perf_group || delta->is_whole;
	part->is_whole &= delta->is_whole;
	state = part_state(part);
	state->tick_time = sum->batch.time;
	/* A CPU can come back. */
	state->flags = (state->flags & ~(delta->cpus ? ROW_GONE : 0)) | delta->flags;
	for (size_t i = 0; i < delta->nr; i++) {
		uint32_t event = delta->counts[i].event;

		part_add_member(part, delta, i,
				event < desc->nr_events && desc->events[event].level);
	}
}

/* When the first of a tick's spans began. With a split, all begin with the previous tick. */
static uint64_t tick_batch_earliest(const struct tick_batch *batch, const struct description *desc)
{
	uint64_t earliest = desc->split ? batch->since : batch->time;

	for (size_t n = 0; !desc->split && n < batch->nr; n++) {
		if (delta_is_timed(batch->deltas[n], desc))
			earliest =
				min_u64(earliest, batch->deltas[n]->time - batch->deltas[n]->span);
	}
	return earliest;
}

/**
 * sum_add() - add the next tick
 * @with_baseline: also what it has of the time before the reader came
 */
void sum_add(struct sum *sum, const struct tick_batch *batch, bool with_baseline)
{
	struct tick_batch before = sum->batch;

	sum->batch = *batch;
	if (sum->nr_ticks++) {
		sum->batch.since = before.since;
		sum->batch.paused_ns += batch->tick ? before.paused_ns : 0;
		/* A CPU that misses a tick makes up for it in the next, so only the last one matters. */
		sum->batch.flags |= before.flags & ~(ROW_PARTIAL | ROW_UNSURE);
		sum->batch.lost += before.lost;
		sum->batch.lost_unwanted += before.lost_unwanted;
	} else {
		sum->earliest = tick_batch_earliest(batch, sum->desc);
	}
	for (size_t n = 0; n < batch->nr; n++) {
		if (with_baseline || !(batch->deltas[n]->flags & ROW_BASELINE))
			sum_add_delta(sum, batch->deltas[n]);
	}
}

/*
 * Short rows borrow their rates from each other, so their errors are not independent, and their
 * margins do not add up. The margin is that of one long interval with their mean noise.
 */
static void sum_settle_member(const struct sum *sum, struct delta *part, size_t i)
{
	const struct time_off *time_off = &part_state(part)->time_offs[i];
	struct estimate *estimate = &part_estimates(part)[i];
	const struct counts *counts = &part->counts[i];
	struct rate own = counts_rate(counts);
	double noise = 2 * time_off->known_ns > counts_off_ns(counts) ?
			       time_off->noisy_ns / time_off->known_ns :
			       MARGIN_UNKNOWN;

	if (sum->is_since_creation)
		noise = estimate->total_noise;
	estimate->square = margin_square(
		noise, counts, own.running > estimate->rate.running ? own : estimate->rate);
	if (estimate->is_by_strata && !sum->is_interpolated)
		estimate->value = wide_to_double(counts->scaled);
	else if (time_off->has_hole && !sum->is_interpolated)
		estimate->value = counts_estimate(counts);
	else if (time_off->has_hole && (own.running || estimate->is_filled))
		part->flags |= ROW_PARTIAL;
}

/**
 * sum_view() - the sum as one tick, which is valid until the sum is changed
 */
struct tick_batch sum_view(struct sum *sum)
{
	for (size_t n = 0; n < sum->nr; n++) {
		struct delta *part = sum->parts[n];

		part->flags = part_state(part)->flags;
		/* CPUs that share their rows may have been added to any one of them. */
		if (part->aggr.kind != AGGR_CPU && part->aggr.kind != AGGR_PLACE)
			part->span = sub_or_zero(part->time, sum->earliest);
		else if (part->tick != sum->batch.tick && !(part->flags & ROW_GONE))
			part->flags |= ROW_PARTIAL;
		for (size_t i = 0; !part->is_whole && i < part->nr; i++)
			sum_settle_member(sum, part, i);
		part->estimates = part->is_whole ? NULL : part_estimates(part);
	}
	sum->batch.deltas = sum->parts;
	sum->batch.nr = sum->nr;
	return sum->batch;
}

/* The end of the parts that share the aggr_id of part @first, and when that was gone, or 0. */
static size_t sum_find_end(const struct sum *sum, size_t first, uint64_t *gone_at)
{
	const struct aggr_id *aggr = &sum->parts[first]->aggr;
	size_t end = first;

	*gone_at = 0;
	for (; end < sum->nr && !aggr_id_compare(aggr, &sum->parts[end]->aggr); end++) {
		const struct part_state *state = part_state(sum->parts[end]);

		if (aggr->name && state->flags & ROW_GONE)
			*gone_at = max_u64(*gone_at, state->tick_time);
	}
	return end;
}

/**
 * sum_forget_gone() - drop the threads and cgroups that were gone @before a time
 * @most: of the others that are gone, keep only so many, with the highest keys
 */
void sum_forget_gone(struct sum *sum, uint64_t before, size_t most)
{
	size_t nr = 0, nr_gone = 0;
	uint64_t gone_at;

	for (size_t first = 0; first < sum->nr; nr_gone += !!gone_at)
		first = sum_find_end(sum, first, &gone_at);
	for (size_t first = 0; first < sum->nr;) {
		size_t end = sum_find_end(sum, first, &gone_at);
		bool is_over = gone_at && (nr_gone-- > most || gone_at < before);

		for (; first < end; first++) {
			if (is_over)
				part_free(sum->parts[first]);
			else
				sum->parts[nr++] = sum->parts[first];
		}
	}
	sum->nr = nr;
}

/**
 * sum_clear() - start again from nothing
 */
void sum_clear(struct sum *sum)
{
	while (sum->nr)
		part_free(sum->parts[--sum->nr]);
	sum->nr_ticks = 0;
}

/**
 * sum_release() - free what a sum has allocated
 */
void sum_release(struct sum *sum)
{
	sum_clear(sum);
	ctx_release(sum->parts);
}
