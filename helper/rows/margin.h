/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_MARGIN_H
#define ROWS_MARGIN_H

/*
 * The arithmetic of margins: half the width of a 95% interval. Margins travel as their squares,
 * which add up over sources. An unknown one is a NaN, so any sum that has it is unknown too.
 */

#include <math.h>

#include "rows/counts.h"

#define MARGIN_UNKNOWN ((double)NAN)

/* Fewer comparisons between batches than this say too little. */
#define MARGIN_MIN_BATCHES 4

/*
 * The least margin, as a share of what was filled in. The PMU stands still for some microseconds
 * at each rotation, and perf books that as running time. This shifts all batches alike, so
 * their spread does not show it.
 */
#define MARGIN_FLOOR 0.02

/* The same with strata, whose spreads are so low that the first would hide them. */
#define MARGIN_STRATA_FLOOR 0.005

/*
 * Only the time off the PMU is in doubt if a load varies at random. But a periodic load puts the
 * same into each batch, so all of its spread is error. Samples do not tell the two apart, so all
 * the enabled time is held in doubt, up to this many times the time off the PMU.
 */
#define MARGIN_MAX_DOUBT 6

/* The 97.5% point of Student's t, to within 1% from three degrees of freedom on. */
static inline double student_t(double freedom)
{
	return 1.96 + (2.372 + (2.823 + 2.556 / freedom) / freedom) / freedom;
}

/* The variance of a nanosecond's count, times t squared. See struct perfgroup_spread. */
static inline double margin_noise(double squares, double weight_ns, double batches)
{
	double t;

	if (batches < MARGIN_MIN_BATCHES || weight_ns <= 0)
		return MARGIN_UNKNOWN;
	/* Neighbouring comparisons share a batch, so three are worth about two. */
	t = student_t(2 * batches * batches / (3 * batches - 1));
	return t * t * squares / weight_ns;
}

/* The squared margin of @counts, if their time off the PMU is filled in at @rate. */
static inline double margin_square(double noise, const struct counts *counts, struct rate rate)
{
	double off = counts_off_ns(counts), least, doubt;

	if (!off)
		return 0;
	if (!rate.running)
		return MARGIN_UNKNOWN;
	/* Batches of a rare event can agree by chance, so take it to be as noisy as random arrivals. */
	least = 4 * (rate.count + 1) / rate.running;
	doubt = wide_to_double(counts->enabled);
	if (doubt > MARGIN_MAX_DOUBT * off)
		doubt = MARGIN_MAX_DOUBT * off;
	return (noise < least ? least : noise) * doubt * (off + rate.running) / rate.running;
}

/* The margin of an estimate of @value, which is no less than @least. */
static inline double margin_of(double square, double value, double least)
{
	/* A sample with nothing in it does not say how large the bursts are that it missed. */
	return value > 0 ? sqrt(square + least * least) : MARGIN_UNKNOWN;
}

#endif
