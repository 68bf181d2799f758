// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Longer intervals. Each source's deltas are added up after their time off the PMU has been filled
 * in, so a slice has exactly the counts of the rows that it stands for.
 */
#include "lib/util/strbuf.h"
#include "report/aggregator.h"
#include "report/slicer.h"

/* A member's time off the PMU within a sum. */
struct time_off {
	double noisy_ns; /* weighted by its noise */
	double known_ns; /* whose noise is known */
	bool has_hole; /* some has not been filled in */
};

/* The sum of one source's deltas. Its estimates and time_offs follow its counts. */
static struct estimate *part_estimates(struct delta *part)
{
	return (void *)&part->counts[part->nr];
}

static struct time_off *part_time_offs(struct delta *part)
{
	return (void *)&part_estimates(part)[part->nr];
}

/* The sum of some ticks. */
struct sum {
	struct delta **parts; /* sorted */
	size_t nr;
	uint64_t tick; /* the latest */
	uint64_t since, until; /* the time that they cover */
	uint32_t flags; /* for sums that lack a CPU */
};

struct slicer {
	struct context *ctx;
	const struct description *desc;
	uint64_t phase; /* a tick at which a slice ends */
	uint64_t first_time, time; /* of the first and the latest tick */
	uint64_t nr_slices;
	bool is_done;
	struct census change;
	struct sum slice, total;
	struct slicer_setup setup;
	struct record_start start;
	struct stream_state state; /* as of the latest tick that was wanted */
	struct stream_state before; /* and as of the latest that came too early */
};

static int part_compare(const struct delta *a, const struct delta *b)
{
	int order = aggr_id_compare(&a->aggr, &b->aggr) ?: compare_u64(a->source, b->source);

	order = order ?: compare_u64(a->group, b->group);
	return order ?: compare_u64(a->nr, b->nr);
}

/* NULL with the failure recorded. */
static struct delta *sum_find(struct context *ctx, struct sum *sum, const struct delta *delta)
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
	part = ctx_alloc(ctx, sizeof(*part) + delta->nr * each);
	if (!part || !ctx_grow(ctx, &sum->parts, sum->nr, sizeof(struct delta *)))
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
	struct estimate *estimate = &part_estimates(part)[i];
	struct time_off *time_off = &part_time_offs(part)[i];
	const struct counts *counts = &delta->counts[i];
	struct counts *sum = &part->counts[i];
	double off = counts_off_ns(counts);

	if (level)
		sum->count = sum->scaled = (struct wide){};
	counts_add(sum, counts);
	sum->event = counts->event;
	/* A failure has cost counts, even if it has passed. */
	if (sum->state <= PERFGROUP_STATE_GONE)
		sum->state = counts->state;
	estimate->value += more ? more->value : counts_estimate(counts);
	if (!more)
		return;
	total_margin_add(&estimate->total, more->total);
	if (!off || level)
		return;
	estimate->is_filled |= more->is_filled;
	time_off->has_hole |= !more->is_filled;
	if (more->rate.running > estimate->rate.running)
		estimate->rate = more->rate;
	if (!isnan(more->noise)) {
		time_off->noisy_ns += more->noise * off;
		time_off->known_ns += off;
	}
}

static void slicer_add_delta(struct slicer *slicer, struct sum *sum, const struct delta *delta)
{
	struct delta *part = sum_find(slicer->ctx, sum, delta);
	const struct description *desc = slicer->desc;
	const char *name;

	if (!part)
		return;
	name = part->aggr.name;
	if (!streq(name, delta->aggr.name)) {
		free((char *)name);
		name = delta->aggr.name ? strdup(delta->aggr.name) : NULL;
		if (!name && delta->aggr.name)
			ctx_out_of_memory(slicer->ctx);
	}
	part->aggr = delta->aggr;
	part->aggr.name = name;
	part->tick = sum->tick;
	part->time = max_u64(part->time, delta->time);
	part->span += delta->span;
	part->missed += delta->missed;
	part->lost += delta->lost;
	part->cpus = delta->cpus;
	/* A CPU can come back. */
	part->flags = (part->flags & ~(delta->cpus ? ROW_GONE : 0)) | delta->flags;
	part->is_perf_group &= delta->is_perf_group || delta->is_whole;
	part->is_whole &= delta->is_whole;
	for (size_t i = 0; i < delta->nr; i++) {
		uint32_t event = delta->counts[i].event;

		part_add_member(part, delta, i,
				event < desc->nr_events && desc->events[event].level);
	}
}

/*
 * Short rows borrow their rates from each other, so their errors are not independent, and their
 * margins do not add up. The margin is that of one long interval with their mean noise.
 */
static void slicer_settle_member(const struct slicer *slicer, struct delta *part, size_t i)
{
	const struct time_off *time_off = &part_time_offs(part)[i];
	struct estimate *estimate = &part_estimates(part)[i];
	const struct counts *counts = &part->counts[i];
	struct rate own = counts_rate(counts);
	double noise = 2 * time_off->known_ns > counts_off_ns(counts) ?
			       time_off->noisy_ns / time_off->known_ns :
			       MARGIN_UNKNOWN;

	estimate->square = margin_square(
		noise, counts, own.running > estimate->rate.running ? own : estimate->rate);
	if (time_off->has_hole && !slicer->setup.is_interpolated)
		estimate->value = counts_estimate(counts);
	else if (time_off->has_hole && (own.running || estimate->is_filled))
		part->flags |= ROW_PARTIAL;
}

static void sum_clear(struct sum *sum)
{
	while (sum->nr) {
		free((char *)sum->parts[--sum->nr]->aggr.name);
		ctx_release(sum->parts[sum->nr]);
	}
	sum->flags = 0;
}

static void slicer_pass_on(struct slicer *slicer, struct sum *sum, uint64_t number)
{
	struct stream_state state = slicer->state;
	struct tick_batch batch = { sum->tick, sum->parts, sum->nr, &state };

	/* The census has been taken, tick by tick. */
	state.census = (struct census){};
	state.flags |= sum->flags;
	for (size_t n = 0; n < sum->nr; n++) {
		struct delta *part = sum->parts[n];

		/* CPUs that share their rows may have been added to any one of them. */
		if (part->aggr.kind != AGGR_CPU && part->aggr.kind != AGGR_PLACE)
			part->span = sub_or_zero(part->time, sum->since);
		else if (part->tick != sum->tick && !(part->flags & ROW_GONE))
			part->flags |= ROW_PARTIAL;
		for (size_t i = 0; !part->is_whole && i < part->nr; i++)
			slicer_settle_member(slicer, part, i);
		part->estimates = part->is_whole ? NULL : part_estimates(part);
	}
	if (sum->nr && !ctx_error(slicer->ctx))
		slicer->setup.slice(slicer->setup.data, &batch, number);
	sum_clear(sum);
}

/* Of the slice that has @tick, as the rows print it. */
static uint64_t slicer_number(const struct slicer *slicer, uint64_t tick)
{
	uint64_t every = slicer->setup.config.every;

	return (tick - slicer->phase - 1) / every + 1 -
	       (slicer->start.tick - slicer->phase) / every;
}

/* The stream or the range of time can begin or end within a slice, which a table does not show. */
static void slicer_note_if_short(const struct slicer *slicer, const char *which)
{
	uint64_t every = slicer->setup.config.every, interval = slicer->desc->interval ?: 1;
	uint64_t ticks = (slicer->slice.until - slicer->slice.since + interval / 2) / interval;

	if (slicer->slice.nr && every > 1 && ticks < every && slicer->setup.is_interpolated)
		ctx_note(slicer->ctx, "the %s rows cover only %.12gms", which,
			 (double)(ticks * interval) / 1e6);
}

static void slicer_end_slice(struct slicer *slicer)
{
	if (!slicer->slice.nr)
		return;
	if (!slicer->nr_slices)
		slicer_note_if_short(slicer, "first");
	slicer_pass_on(slicer, &slicer->slice, slicer_number(slicer, slicer->slice.tick));
	slicer->is_done |= ++slicer->nr_slices == slicer->setup.max_intervals;
}

/* With a split, all rows begin with the previous tick. Otherwise each has a span of its own. */
static uint64_t slicer_since(const struct slicer *slicer, const struct tick_batch *batch,
			     uint64_t previous)
{
	uint64_t since = slicer->time;

	if (slicer->desc->split && previous)
		return previous;
	for (size_t n = 0; n < batch->nr; n++) {
		const struct delta *delta = batch->deltas[n];

		if (delta->time && (delta->cpus || !slicer->desc->split))
			since = min_u64(since, delta->time - delta->span);
	}
	return max_u64(since, slicer->start.time_ns);
}

static void slicer_add_tick(struct slicer *slicer, struct sum *sum, const struct tick_batch *batch,
			    uint32_t lacking, uint64_t previous)
{
	if (!sum->nr)
		sum->since = slicer_since(slicer, batch, previous);
	sum->tick = batch->tick;
	sum->until = slicer->time;
	/* A CPU that misses a tick makes up for it in the next, so only the last one matters. */
	sum->flags = (sum->flags & ~ROW_PARTIAL) | lacking;
	for (size_t n = 0; n < batch->nr; n++)
		slicer_add_delta(slicer, sum, batch->deltas[n]);
}

static void slicer_take_tick(void *data, const struct tick_batch *batch)
{
	struct slicer *slicer = data;
	const struct slice_config *config = &slicer->setup.config;
	uint32_t lacking = tick_batch_census(batch, &slicer->change);
	uint64_t previous = slicer->time, shown;
	struct tick_batch as_is = *batch;

	if (slicer->slice.nr &&
	    slicer_number(slicer, batch->tick) != slicer_number(slicer, slicer->slice.tick))
		slicer_end_slice(slicer);
	slicer->time = max_u64(previous, tick_batch_time(batch, slicer->desc, &slicer->start));
	slicer->first_time = slicer->first_time ?: slicer->time;
	shown = slicer->time - slicer->start.time_ns + *slicer->setup.zero_ns;
	if (shown < config->from_ns)
		slicer->before = *batch->state;
	if (slicer->is_done || shown < config->from_ns ||
	    (config->until_ns && shown >= config->until_ns))
		return;
	slicer->state = *batch->state;
	slicer->state.lost -= slicer->before.lost;
	slicer->state.lost_unwanted -= slicer->before.lost_unwanted;
	/* The rows of overflows hold totals, and are never added up. */
	if (!(slicer->start.flags & START_DELTAS)) {
		as_is.state = &slicer->state;
		slicer->setup.slice(slicer->setup.data, &as_is, 0);
		slicer->is_done = ++slicer->nr_slices == slicer->setup.max_intervals;
		return;
	}
	if (config->summary)
		slicer_add_tick(slicer, &slicer->total, batch, lacking, previous);
	slicer_add_tick(slicer, &slicer->slice, batch, lacking, previous);
	if (!((batch->tick - slicer->phase) % config->every))
		slicer_end_slice(slicer);
}

static void slicer_take_start(void *data, const struct record_start *start)
{
	struct slicer *slicer = data;

	slicer->start = *start;
	/* All readers of a kept group agree on its slices, also those that the module serves. */
	slicer->phase = slicer->desc->name ? 0 : start->tick;
	slicer->setup.start(slicer->setup.data, start);
}

const struct tick_ops slicer_ops = { .start = slicer_take_start, .tick = slicer_take_tick };

static const char *slicer_seconds(const struct slicer *slicer, uint64_t time)
{
	struct strbuf text = STRBUF(slicer->ctx);

	strbuf_decimal(&text, (time - slicer->start.time_ns + *slicer->setup.zero_ns) / 1000, 6);
	return strbuf_finish(&text);
}

/**
 * slicer_finish() - after the last tick: pass on a slice that has begun, and the summary
 *
 * Gives a note if all ticks were outside the range of time.
 */
void slicer_finish(struct slicer *slicer)
{
	if (slicer->nr_slices)
		slicer_note_if_short(slicer, "last");
	slicer_end_slice(slicer);
	slicer_pass_on(slicer, &slicer->total, 0);
	if (slicer->nr_slices || !slicer->time)
		return;
	ctx_note(slicer->ctx, "no row is in that time: they run from %s to %s",
		 slicer_seconds(slicer, slicer->first_time), slicer_seconds(slicer, slicer->time));
}

/**
 * slicer_is_done() - whether there have been as many slices as were wanted
 */
bool slicer_is_done(const struct slicer *slicer)
{
	return slicer->is_done;
}

/**
 * slicer_new() - make a slicer; slicer_ops feeds it
 *
 * Return: the slicer, or NULL with the failure recorded.
 */
struct slicer *slicer_new(struct context *ctx, const struct description *desc,
			  const struct slicer_setup *setup)
{
	struct slicer *slicer = ctx_alloc(ctx, sizeof(*slicer));

	if (!slicer)
		return NULL;
	slicer->ctx = ctx;
	slicer->desc = desc;
	slicer->setup = *setup;
	slicer->setup.config.every = setup->config.every ?: 1;
	return slicer;
}

/**
 * slicer_free() - free a slicer, which may be NULL
 */
void slicer_free(struct slicer *slicer)
{
	if (!slicer)
		return;
	sum_clear(&slicer->slice);
	sum_clear(&slicer->total);
	ctx_release(slicer->slice.parts);
	ctx_release(slicer->total.parts);
	ctx_release(slicer);
}
