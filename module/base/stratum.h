/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_STRATUM_H
#define PG_BASE_STRATUM_H

/*
 * Scaling by kind of work. Idle time is no fair sample of busy time, nor one task's of another's.
 * So a member's counts are kept in strata, each of one kind of work, and each stratum's time off
 * the PMU is valued at that stratum's own rate. Pure arithmetic.
 */

#include "base/spread.h"

/* A stratum's rate is taken over this much of its counted time, up to twice as much. */
#define PG_STRATUM_WINDOW_NS 4000000

/* A rate over this much counted time holds enough turns to be fair, whatever the work is like. */
#define PG_STRATUM_FAIR_NS 256000000

/* What a stratum lacks of this much counted time, it borrows at a wider rate. */
#define PG_STRATUM_LEAST_NS 50000

/* A rate says nothing about a member that has been off the PMU for longer. */
#define PG_STRATUM_REACH_NS 250000000

/*
 * Something that happens only once, such as a program's start, is missed by some members without a
 * sign. So margins allow for this much time at the highest rate that any stratum has shown.
 */
#define PG_STRATUM_UNSEEN_NS 2400000

/* A margin is about so many times the root of a mix's squares. */
#define PG_MARGIN_PER_ERROR 8

/*
 * A window of a turn or two follows a change at once, but is unfair to work whose rate goes with its
 * length: one that has met a long, slow piece closes early, and so stands for little time. So what
 * such windows give is held against what fair ones would have, and corrected by that ratio.
 */
struct pg_fairness {
	struct pg_scale_mark start; /* of the open fair window */
	u64 covered; /* the stratum's, then */
	u64 by_fair; /* the values of the closed ones; each weighs half of the next */
	u64 by_recent; /* those of the short windows up to now, likewise */
	u64 given; /* the same after their correction; what that has missed is made up for */
	u32 ratio; /* in 2^-16; 0 for none yet */
};

/* What is remembered of one member's counts in one kind of work. */
struct pg_stratum {
	u64 covered; /* the time off the PMU that has been valued */
	u32 fraction; /* of a count, in 2^-16, that those values have left over */
	struct pg_scale_mark recent, older; /* the starts of the last two rate windows */
	struct pg_fairness fairness;
	struct pg_spread spread;
};

/* When a member was last seen to have run. */
struct pg_last_run {
	u64 running;
	u64 off;
};

/* What the strata of one member add up to. */
struct pg_mix {
	u64 estimate; /* of the counts that were missed */
	struct perfgroup_spread errors; /* only its squares: those of all the strata */
	u64 unseen; /* the counts that those allow for, by PG_STRATUM_UNSEEN_NS */
	struct pg_last_run last_run;
	bool is_up_to_date; /* its scaled count stands for all of its time */
};

static inline u64 pg_count_off(const struct pg_count *count)
{
	return count->enabled > count->running ? count->enabled - count->running : 0;
}

/* Whether a member has counted enough, and lately enough, for its time off the PMU to be valued. */
static inline bool pg_rate_is_known(const struct pg_last_run *last, const struct pg_count *total)
{
	return total->running >= PG_SCALE_YOUNG_NS &&
	       (total->running != last->running ||
		pg_count_off(total) - last->off <= PG_STRATUM_REACH_NS);
}

static inline void pg_last_run_update(struct pg_last_run *last, const struct pg_count *total)
{
	if (total->running != last->running)
		*last = (struct pg_last_run){ total->running, pg_count_off(total) };
}

/* The first stratum takes over all that has been counted before there were any. */
static inline void pg_mix_start(struct pg_mix *mix, struct pg_stratum *first,
				const struct pg_scale *scale, const struct pg_spread *spread)
{
	*mix = (struct pg_mix){ .estimate = scale->estimate, .errors = spread->sums };
	*first = (struct pg_stratum){ .covered = scale->covered,
				      .recent = scale->recent,
				      .older = scale->older,
				      .fairness = { scale->older, scale->covered },
				      .spread = *spread };
}

static inline void pg_mix_add(struct pg_mix *mix, u64 estimate)
{
	mix->estimate = estimate == U64_MAX ? estimate : pg_add_estimate(estimate, mix->estimate);
}

/* pg_estimate(), but the fractions of a rare event add up. */
static inline u64 pg_stratum_estimate(struct pg_stratum *stratum, u64 gap,
				      const struct pg_scale_mark *rate)
{
	u64 whole = pg_estimate(gap, rate->count, rate->running), fine;

	if (whole >> 16 || gap >> 47)
		return whole;
	fine = pg_mul_div(rate->count, gap << 16, rate->running) + stratum->fraction;
	stratum->fraction = fine & 0xffff;
	return fine >> 16;
}

/* At the end of a short window, when all time off the PMU up to @covered has been valued. */
static inline void pg_fairness_update(struct pg_fairness *fairness, const struct pg_count *total,
				      u64 covered)
{
	u64 running = total->running - fairness->start.running, ratio;
	u64 fair = fairness->by_fair + pg_estimate(covered - fairness->covered,
						   total->count - fairness->start.count, running);

	ratio = fairness->by_recent ? pg_mul_div(fair, 1 << 16, fairness->by_recent) : 1 << 16;
	if (fairness->given)
		ratio = pg_mul_div(ratio, fair, fairness->given);
	fairness->ratio = ratio < 1 << 15 ? 1 << 15 : ratio > 1 << 17 ? 1 << 17 : ratio;
	if (running < PG_STRATUM_FAIR_NS)
		return;
	fairness->start = (struct pg_scale_mark){ total->count, total->running };
	fairness->covered = covered;
	fairness->by_fair = fair / 2;
	fairness->given /= 2;
	fairness->by_recent /= 2;
}

/* The correction is rounded towards 0, which leaves a rare event's few counts as they are. */
static inline u64 pg_fairness_correct(const struct pg_fairness *fairness, u64 value)
{
	if (!fairness->ratio || value >> 46)
		return value;
	if (fairness->ratio < 1 << 16)
		return value - (value * ((1 << 16) - fairness->ratio) >> 16);
	return value + (value * (fairness->ratio - (1 << 16)) >> 16);
}

/**
 * pg_stratum_value() - value a stratum's latest time off the PMU
 * @stratum: the stratum
 * @total: its counts
 * @wider: counts to borrow a rate from, which have some running time
 * @doubt: gets the part of the result that is by that rate
 *
 * Return: the counts that it has missed since the last call.
 */
static inline u64 pg_stratum_value(struct pg_stratum *stratum, const struct pg_count *total,
				   const struct pg_count *wider, u64 *doubt)
{
	bool enough = total->running - stratum->recent.running >= PG_STRATUM_WINDOW_NS;
	const struct pg_scale_mark *from = enough ? &stratum->recent : &stratum->older;
	struct pg_scale_mark rate = { total->count - from->count, total->running - from->running };
	s64 gap = pg_count_off(total) - stratum->covered;
	u64 value = 0;

	*doubt = 0;
	if (enough) {
		stratum->older = stratum->recent;
		stratum->recent = (struct pg_scale_mark){ total->count, total->running };
	}
	if (gap > 0 && rate.running < PG_STRATUM_LEAST_NS) {
		u64 borrowed = pg_estimate(PG_STRATUM_LEAST_NS - rate.running, wider->count,
					   wider->running);

		rate.count = pg_add_estimate(rate.count, borrowed);
		rate.running = PG_STRATUM_LEAST_NS;
		*doubt = pg_estimate(gap, borrowed, rate.running);
	}
	if (gap > 0) {
		stratum->covered += gap;
		value = pg_stratum_estimate(stratum, gap, &rate);
		stratum->fairness.by_recent += value;
		value = pg_fairness_correct(&stratum->fairness, value);
		stratum->fairness.given += value;
	}
	if (enough)
		pg_fairness_update(&stratum->fairness, total, stratum->covered);
	return value;
}

/* Leaves a stratum's latest time off the PMU to be valued elsewhere. */
static inline void pg_stratum_skip(struct pg_stratum *stratum, const struct pg_count *total)
{
	stratum->fairness.covered += pg_count_off(total) - stratum->covered;
	stratum->covered = pg_count_off(total);
}

/* Adds a stratum's latest value to its mix. A borrowed rate may be wholly wrong. */
static inline void pg_mix_value(struct pg_mix *mix, struct pg_stratum *stratum,
				const struct pg_count *total, const struct pg_count *wider)
{
	u64 doubt;

	pg_mix_add(mix, pg_stratum_value(stratum, total, wider, &doubt));
	pg_spread_add_square(&mix->errors, doubt / PG_MARGIN_PER_ERROR);
}

/* pg_scale_end_batch() for a stratum, which also adds the batch to the mix's errors. */
static inline void pg_mix_end_batch(struct pg_mix *mix, struct pg_stratum *stratum,
				    const struct pg_count *total, bool restart)
{
	pg_spread_add_square(&mix->errors, pg_spread_observe(&stratum->spread, total, restart));
	if (total->running - stratum->recent.running >= PG_STRATUM_FAIR_NS / 4)
		pg_mix_value(mix, stratum, total, total);
}

/* Allows for what may have gone unseen, if a stratum's @total shows a much higher rate than any so far. */
static inline void pg_mix_doubt(struct pg_mix *mix, const struct pg_count *total)
{
	u64 unseen;

	if (total->running < PG_STRATUM_LEAST_NS || !pg_count_off(total))
		return;
	unseen = pg_estimate(PG_STRATUM_UNSEEN_NS, total->count, total->running);
	if (unseen - unseen / 4 <= mix->unseen)
		return;
	mix->unseen = unseen;
	pg_spread_add_square(&mix->errors, unseen / PG_MARGIN_PER_ERROR);
}

/*
 * The scaled total, as from pg_scale_update(), once all strata have been valued; or if
 * pg_rate_is_known() is false, without that.
 */
static inline u64 pg_mix_update(struct pg_mix *mix, struct pg_scale *scale,
				const struct pg_count *total)
{
	bool is_known = pg_rate_is_known(&mix->last_run, total);

	pg_last_run_update(&mix->last_run, total);
	/* The first estimate, of a member that was young, may have been higher. */
	mix->is_up_to_date = is_known && (mix->estimate == U64_MAX ||
					  (scale->estimate != U64_MAX &&
					   (s64)(mix->estimate - scale->estimate) >= 0));
	if (total->running < PG_SCALE_YOUNG_NS)
		return pg_scale_update(scale, total);
	if (mix->is_up_to_date)
		scale->estimate = mix->estimate;
	if (is_known)
		scale->covered = pg_count_off(total);
	scale->running = total->running;
	scale->is_ahead = false;
	return pg_add_estimate(total->count, scale->estimate);
}

#endif
