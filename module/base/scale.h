/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_SCALE_H
#define PG_BASE_SCALE_H

/* The arithmetic of multiplexing. Pure, so that it can be tested anywhere. */

#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/types.h>

/*
 * A rate is taken over at least this much counted time, where there is as much:
 * several of perf's rotations, in each of which the PMU stands still for a moment.
 */
#define PG_SCALE_WINDOW_NS 16000000

/* Until a counter has run this long it has no history, and its first estimate may still rise. */
#define PG_SCALE_YOUNG_NS 500000

/* The three figures that perf keeps for an event; the times are in ns. */
struct pg_count {
	u64 count;
	u64 enabled;
	u64 running;
};

static inline void pg_count_add(struct pg_count *sum, const struct pg_count *more)
{
	sum->count += more->count;
	sum->enabled += more->enabled;
	sum->running += more->running;
}

static inline void pg_count_subtract(struct pg_count *sum, const struct pg_count *less)
{
	sum->count -= less->count;
	sum->enabled -= less->enabled;
	sum->running -= less->running;
}

struct pg_scale_mark {
	u64 count;
	u64 running;
};

/* What scaling remembers of one member between updates. */
struct pg_scale {
	u64 estimate; /* of the counts that were missed while off the PMU */
	u64 covered; /* the time off the PMU that @estimate stands for */
	u64 running; /* at the last update */
	struct pg_scale_mark recent, older; /* the starts of the last two rate windows */
	bool is_ahead; /* of the last sample, since a batch has ended */
};

/* a * b / c. Saturates from about 2^62, since x86 traps on a quotient that overflows. */
static inline u64 pg_mul_div(u64 a, u64 b, u64 c)
{
	if (!a || !b)
		return 0;
	if (fls64(a) + fls64(b) - fls64(c) >= 64)
		return U64_MAX;
	return mul_u64_u64_div_u64(a, b, c);
}

/* What would have been counted in @gap. One too large to tell from a wrap saturates. */
static inline u64 pg_estimate(u64 gap, u64 count, u64 running)
{
	u64 estimate = pg_mul_div(gap, count, running);

	return estimate >> 62 ? U64_MAX : estimate;
}

/* A sum modulo 2^64, in which an estimate that has saturated stays so. */
static inline u64 pg_add_estimate(u64 a, u64 estimate)
{
	return estimate == U64_MAX ? U64_MAX : a + estimate;
}

/*
 * The scaled total modulo 2^64, which never falls. Time off the PMU waits for the next
 * update in which the counter ran, and is then valued at the recent rate. That
 * update alone will not do: it may hold a microsecond of running time, part of
 * it before the hardware started, to be stretched over many milliseconds.
 */
static inline u64 pg_scale_update(struct pg_scale *scale, const struct pg_count *total)
{
	bool enough = total->running - scale->recent.running >= PG_SCALE_WINDOW_NS;
	s64 gap = total->enabled - total->running - scale->covered;
	bool ran = total->running != scale->running || scale->is_ahead;

	if (ran && scale->running < PG_SCALE_YOUNG_NS && total->enabled > total->running) {
		u64 all =
			pg_estimate(total->enabled - total->running, total->count, total->running);

		scale->estimate = all > scale->estimate ? all : scale->estimate;
		scale->covered = total->enabled - total->running;
	} else if (ran && gap > 0) {
		const struct pg_scale_mark *from = enough ? &scale->recent : &scale->older;
		u64 more = pg_estimate(gap, total->count - from->count,
				       total->running - from->running);

		scale->estimate = more == U64_MAX ? more : pg_add_estimate(more, scale->estimate);
		scale->covered += gap;
	}
	scale->running = total->running;
	scale->is_ahead = false;
	if (enough) {
		scale->older = scale->recent;
		scale->recent.count = total->count;
		scale->recent.running = total->running;
	}
	return pg_add_estimate(total->count, scale->estimate);
}

/*
 * Values a batch of turns at its own rate, however rarely there are samples. If a total were scaled
 * as a whole, the phase of a program that an event's turns happened to favour would stand for others.
 */
static inline void pg_scale_end_batch(struct pg_scale *scale, const struct pg_count *total)
{
	if (total->running - scale->recent.running < PG_SCALE_WINDOW_NS ||
	    (s64)(total->enabled - total->running - scale->covered) <= 0)
		return;
	pg_scale_update(scale, total);
	scale->is_ahead = true;
}

/*
 * Whether pg_scale_update() would only return the count. Leaving it out can make
 * the first gap be valued one update sooner, from what is known by then.
 */
static inline bool pg_scale_can_skip(const struct pg_scale *scale, const struct pg_count *total)
{
	return total->enabled == total->running && !scale->estimate &&
	       total->running - scale->recent.running < PG_SCALE_WINDOW_NS;
}

/* Whether the estimate stays as it is for as long as the counter stays on the PMU. */
static inline bool pg_scale_is_settled(const struct pg_scale *scale, const struct pg_count *total)
{
	return total->enabled - total->running == scale->covered && !scale->is_ahead &&
	       (!scale->covered || scale->running >= PG_SCALE_YOUNG_NS);
}

/*
 * How long a task's counter was enabled on its own type of core: enabled * @here / @anywhere.
 * @here is the task's time on that type, and @anywhere its time on any. They come from another
 * clock than the counter's, and are read a moment earlier, so only their ratio is taken.
 */
static inline u64 pg_enabled_on_core_type(const struct pg_count *counter, u64 here, u64 anywhere)
{
	u64 enabled;

	if (here && here >= anywhere)
		return counter->enabled;
	if (here <= counter->running)
		return counter->running;
	enabled = pg_mul_div(counter->enabled, here, anywhere);
	return enabled > counter->running ? enabled : counter->running;
}

#endif
