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

/* What is remembered of one member's counts in one kind of work. */
struct pg_stratum {
	u64 covered; /* the time off the PMU that has been valued */
	u32 fraction; /* of a count, in 2^-16, that those values have left over */
	struct pg_scale_mark recent, older; /* the starts of the last two rate windows */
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

	*doubt = 0;
	if (enough) {
		stratum->older = stratum->recent;
		stratum->recent = (struct pg_scale_mark){ total->count, total->running };
	}
	if (gap <= 0)
		return 0;
	if (rate.running < PG_STRATUM_LEAST_NS) {
		u64 borrowed = pg_estimate(PG_STRATUM_LEAST_NS - rate.running, wider->count,
					   wider->running);

		rate.count = pg_add_estimate(rate.count, borrowed);
		rate.running = PG_STRATUM_LEAST_NS;
		*doubt = pg_estimate(gap, borrowed, rate.running);
	}
	stratum->covered += gap;
	return pg_stratum_estimate(stratum, gap, &rate);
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
	if (total->running - stratum->recent.running >= PG_STRATUM_WINDOW_NS)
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
