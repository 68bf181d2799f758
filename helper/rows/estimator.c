// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a multiplexed source's past says about its latest delta. Other sources never come here. */
#include "rows/estimator.h"
#include "rows/margin.h"

/* An interval with fewer batches than this also uses up to twice as many earlier ones. */
#define RECENT_BATCHES 32

/* When no batch has ended for the time of this many, rotation is no longer random. */
#define OVERDUE_BATCHES 16

struct member_history {
	struct rate recent, older; /* of the last two half windows */
	struct rate previous; /* of the last delta in which it ran */
	double squares, weight_ns; /* like a spread, but between deltas, and fading */
	double off_ns; /* since it last ran */
	struct perfgroup_spread sampled; /* in the latest sample */
	bool was_up_to_date; /* the scaled count of the sample before had no time left to fill in */
	bool has_grown; /* @sampled has, since the sample before */
	struct perfgroup_spread spread; /* the latest that a delta has used */
	struct perfgroup_spread recent_spread, older_spread; /* earlier ones, to subtract */
	double unbatched_ns; /* running time in shared intervals since @spread last grew */
};

struct estimator {
	uint64_t shared_at; /* the last time that a member had been off the PMU */
	struct estimate *estimates; /* those of the latest delta */
	struct member_history members[];
};

/**
 * estimator_new() - make the estimator of a source
 *
 * Return: the estimator, for free(), or NULL with the failure recorded.
 */
struct estimator *estimator_new(struct context *ctx, size_t nr_members)
{
	size_t each = sizeof(struct member_history) + sizeof(struct estimate);
	struct estimator *estimator = calloc(1, sizeof(*estimator) + nr_members * each);

	if (estimator)
		estimator->estimates = (void *)&estimator->members[nr_members];
	else
		ctx_out_of_memory(ctx);
	return estimator;
}

static struct perfgroup_spread sample_spread(const struct perfgroup_sample *sample, size_t member)
{
	const char *end = (const char *)sample + sample->size;

	if (!(sample->flags & PERFGROUP_SAMPLE_SPREADS))
		return (struct perfgroup_spread){};
	if (sample->flags & PERFGROUP_SAMPLE_WRAPPED)
		end -= sample->nr_values * sizeof(struct perfgroup_wraps);
	return ((const struct perfgroup_spread *)end - sample->nr_values)[member];
}

/**
 * estimator_take_spreads() - take those of a source's next sample, for its deltas until the next
 * @by_time: those will be scaled by their times alone, of which the spread of strata says nothing
 */
void estimator_take_spreads(struct estimator *estimator, const struct perfgroup_sample *sample,
			    bool by_time)
{
	for (size_t i = 0; i < sample->nr_values; i++) {
		struct member_history *history = &estimator->members[i];
		struct perfgroup_spread spread = sample_spread(sample, i);

		if (by_time && spread.flags & PERFGROUP_SPREAD_STRATA)
			continue;
		history->was_up_to_date = history->sampled.flags & PERFGROUP_SPREAD_UP_TO_DATE;
		history->has_grown = spread.batches != history->sampled.batches;
		history->sampled = spread;
	}
}

/* The mean running time of a batch, which is twice the weight of a comparison. 0 if unknown. */
static double spread_batch_ns(const struct perfgroup_spread *spread)
{
	return spread->batches ? 2 * (double)spread->weight_ns / spread->batches : 0;
}

static double noise_between(const struct perfgroup_spread *from, const struct perfgroup_spread *to)
{
	struct wide squares = wide_sub_or_zero((struct wide){ to->squares, to->squares_high },
					       (struct wide){ from->squares, from->squares_high });

	return margin_noise(wide_to_double(squares),
			    (double)sub_or_zero(to->weight_ns, from->weight_ns),
			    to->batches - from->batches);
}

/* Returns the noise between the batches of the interval that ends with @spread. */
static double history_take_spread(struct member_history *history,
				  const struct perfgroup_spread *spread, const struct counts *rise)
{
	uint32_t own = spread->batches - history->spread.batches;
	double noise;

	if (!spread->weight_ns)
		return MARGIN_UNKNOWN;
	if (own >= RECENT_BATCHES) {
		history->older_spread = history->spread;
		history->recent_spread = *spread;
	} else if (spread->batches - history->recent_spread.batches >= RECENT_BATCHES) {
		history->older_spread = history->recent_spread;
		history->recent_spread = *spread;
	}
	noise = noise_between(&history->older_spread, spread);
	history->spread = *spread;
	if (own || history->has_grown)
		history->unbatched_ns = 0;
	else if (!counts_ran_all_the_time(rise))
		history->unbatched_ns += wide_to_double(rise->running);
	if (history->unbatched_ns > OVERDUE_BATCHES * spread_batch_ns(spread))
		return MARGIN_UNKNOWN;
	return noise;
}

/* What varies faster than a batch evens out within it, but not within a shorter row. */
static double history_take_fast_noise(struct member_history *history, const struct counts *rise)
{
	struct rate now = counts_rate(rise), then = history->previous;

	if (now.running && then.running) {
		double both = now.running + then.running, fade = 1 - 1.0 / RECENT_BATCHES;
		double difference = (now.count * then.running - then.count * now.running) / both;

		history->squares = fade * history->squares + difference * difference;
		history->weight_ns = fade * history->weight_ns + now.running * then.running / both;
	}
	if (now.running)
		history->previous = now;
	return margin_noise(history->squares, history->weight_ns, RECENT_BATCHES);
}

/* Returns the noise of the interval of @rise. */
static double history_take_noise(struct member_history *history,
				 const struct perfgroup_spread *spread, const struct counts *rise)
{
	double noise = history_take_spread(history, spread, rise), fast;

	if (wide_to_double(rise->running) > spread_batch_ns(spread))
		return noise;
	fast = history_take_fast_noise(history, rise);
	return fast > noise ? fast : noise;
}

/* Adds the time before @rise to @rate, as far as its window has room. */
static void history_lend_rate(struct member_history *history, const struct counts *rise,
			      const struct counts *total, uint64_t interval, struct rate *rate)
{
	double wanted = estimate_shortfall(rise, interval);

	history->off_ns += counts_off_ns(rise);
	if (history->off_ns > ESTIMATE_REACH_NS) {
		history->recent = history->older = (struct rate){};
		return;
	}
	wanted -= rate_add(rate, history->recent, wanted);
	rate_add(rate, history->older, wanted);
	/* The mean of all time is a last resort, so any later rate outweighs it. */
	if (!rate->running)
		rate_add(rate, counts_rate(total), 1);
}

static void history_take_rate(struct member_history *history, const struct counts *rise,
			      uint64_t interval)
{
	double half = estimate_window(interval) / 2;

	rate_add(&history->recent, counts_rate(rise), half);
	if (history->recent.running >= half) {
		history->older = history->recent;
		history->recent = (struct rate){};
	}
}

/* Whether the rise of the module's scaled count is by strata, and of just the time of @rise. */
static bool history_trusts_module(const struct member_history *history, const struct counts *rise,
				  const struct counts *total, uint64_t interval)
{
	if (!interval)
		return history->sampled.flags & PERFGROUP_SPREAD_STRATA &&
		       !wide_is_zero(rise->running);
	return history->sampled.flags & PERFGROUP_SPREAD_UP_TO_DATE &&
	       (history->was_up_to_date || counts_off_ns(total) == counts_off_ns(rise));
}

/* A PMU that is crowded all the time keeps each member waiting for over a tenth of it. */
static float estimate_standstill(const struct perfgroup_spread *spread, const struct counts *total)
{
	double crowded = 10 * counts_off_ns(total) / (wide_to_double(total->enabled) + 1);

	return (float)(spread->standstill / 0x1p16 * (crowded < 1 ? crowded : 1));
}

/**
 * estimator_update() - take a source's next delta, and give it estimates if it needs any
 * @totals: the source's, with @delta
 * @interval: between ticks, or 0 if rows are totals
 * @has_tick: false for a baseline, which spans all time so far: its rate is not recent
 * @delta: borrows its estimates until the next call
 */
void estimator_update(struct estimator *estimator, const struct counts *totals, uint64_t interval,
		      bool has_tick, struct delta *delta)
{
	bool is_calm;

	if (!delta->is_whole)
		estimator->shared_at = delta->time;
	/* The whole deltas that follow a shared one may still have to lend it their rate. */
	is_calm = delta->time - estimator->shared_at > ESTIMATE_REACH_NS;
	for (size_t i = 0; i < delta->nr; i++) {
		struct member_history *history = &estimator->members[i];
		struct perfgroup_spread spread = history->sampled;
		double noise = noise_between(&(struct perfgroup_spread){}, &spread);
		struct estimate *estimate = &estimator->estimates[i];
		const struct counts *rise = &delta->counts[i];

		if (is_calm) {
			history->recent = history->older = (struct rate){};
			continue;
		}
		*estimate = (struct estimate){
			.rate = counts_rate(rise),
			.value = counts_estimate(rise),
			.noise = interval ? history_take_noise(history, &spread, rise) : noise,
			.total_noise = noise,
			.standstill = estimate_standstill(&spread, &totals[i]),
			.is_by_strata = history_trusts_module(history, rise, &totals[i], interval),
		};
		estimate->square = margin_square(estimate->noise, rise, estimate->rate);
		if (interval)
			history_lend_rate(history, rise, &totals[i], interval, &estimate->rate);
		if (estimate->is_by_strata) {
			estimate->value = wide_to_double(rise->scaled);
			estimate->square = margin_square(estimate->noise, rise, estimate->rate);
			estimate->is_filled = true;
		}
		if (!wide_is_zero(rise->running))
			history->off_ns = 0;
		if (interval && has_tick)
			history_take_rate(history, rise, interval);
	}
	if (!is_calm) {
		delta->estimates = estimator->estimates;
		delta->is_whole = false;
	}
}
