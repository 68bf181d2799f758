// SPDX-License-Identifier: GPL-2.0-only
/* The module's scaling arithmetic. Triples are (count, enabled, running). */
#include <kselftest_harness.h>

#include "random.h"
#include "scale.h"

#define US 1000ULL
#define MS 1000000ULL

static u64 update(struct pg_scale *scale, u64 count, u64 enabled, u64 running)
{
	return pg_scale_update(scale, &(struct pg_count){ count, enabled, running });
}

static u64 once(u64 count, u64 enabled, u64 running)
{
	return update(&(struct pg_scale){}, count, enabled, running);
}

TEST(never_ran_has_no_estimate_and_no_spike)
{
	struct pg_scale scale = {};

	EXPECT_EQ(0, once(0, 0, 0));
	EXPECT_EQ(0, update(&scale, 0, 5000, 0));
	EXPECT_EQ(200, update(&scale, 100, 10000, 5000));
	EXPECT_EQ(300, update(&scale, 200, 15000, 10000));
}

TEST(total_does_not_fall_when_the_share_rises)
{
	struct pg_scale scale = {};

	EXPECT_EQ(200, update(&scale, 100, 2, 1));
	EXPECT_EQ(200, update(&scale, 100, 3, 2));
}

TEST(product_is_wider_than_64_bits)
{
	EXPECT_EQ(20000000000ULL, once(10000000000ULL, 10000000000ULL, 5000000000ULL));
}

TEST(each_member_has_its_own_share)
{
	EXPECT_EQ(2000, once(1000, 8 * MS, 4 * MS));
	EXPECT_EQ(4000, once(1000, 8 * MS, 2 * MS));
}

TEST(time_off_is_valued_at_the_recent_rate)
{
	struct pg_scale scale = {};

	EXPECT_EQ(1000000, update(&scale, 1000000, 100 * MS, 100 * MS));
	EXPECT_EQ(1000200, update(&scale, 1000100, 300 * MS, 200 * MS));
}

TEST(a_first_sliver_is_corrected_once_more_is_known)
{
	struct pg_scale scale = {};

	EXPECT_EQ(0, update(&scale, 0, 20 * MS, 0));
	/* The hardware started 4 us after the clock, at a count each nanosecond. */
	update(&scale, 1000, 20 * MS + 5000, 5000);
	EXPECT_GT(update(&scale, MS - 4000, 21 * MS, MS), 21 * MS * 99 / 100);
}

TEST(a_sliver_of_running_time_is_not_stretched)
{
	struct pg_scale scale = {};

	update(&scale, 4 * MS, 4 * MS, 4 * MS);
	update(&scale, 4 * MS, 8 * MS, 4 * MS);
	/* The hardware had not yet started in this microsecond. */
	EXPECT_GT(update(&scale, 4 * MS, 8 * MS + US, 4 * MS + US), 8 * MS - 10 * US);
}

TEST(running_ahead_of_enabled_adds_nothing)
{
	EXPECT_EQ(100, once(100, 999, 1000));
}

TEST(time_on_another_core_type_is_not_extrapolated)
{
	struct pg_count counter = { .enabled = 1000, .running = 300 }, unused = { .enabled = 1000 };

	EXPECT_EQ(300, pg_enabled_on_core_type(&counter, 300, 1000));
	EXPECT_EQ(0, pg_enabled_on_core_type(&unused, 0, 1000));
	EXPECT_EQ(0, pg_enabled_on_core_type(&unused, 0, 0));
	/* Time on its own type for which it did not run is multiplexing. */
	EXPECT_EQ(600, pg_enabled_on_core_type(&counter, 600, 1000));
	EXPECT_EQ(600, pg_enabled_on_core_type(&unused, 600, 1000));
	EXPECT_EQ(1000, pg_enabled_on_core_type(&counter, 1000, 1000));
}

TEST(a_reference_clock_that_is_fast_or_slow_is_not_multiplexing)
{
	struct pg_count counter = { .enabled = 1000, .running = 300 };

	EXPECT_EQ(300, pg_enabled_on_core_type(&counter, 330, 1100));
	EXPECT_EQ(300, pg_enabled_on_core_type(&counter, 290, 900));
	EXPECT_EQ(600, pg_enabled_on_core_type(&counter, 540, 900));
}

TEST(saturates)
{
	struct pg_scale scale = {};

	/* Totals wrap, and only an estimate that is out of all range saturates. */
	EXPECT_EQ(1, pg_add_estimate(U64_MAX - 1, 3));
	EXPECT_EQ(U64_MAX, pg_add_estimate(5, U64_MAX));
	EXPECT_EQ(U64_MAX, update(&scale, 1ULL << 60, 1ULL << 40, 1));
	EXPECT_EQ(U64_MAX, update(&scale, 1ULL << 61, 1ULL << 41, 2));
}

TEST(mul_div_is_exact_below_2_to_the_62)
{
	for (int i = 0; i < 300000; i++) {
		u64 a = random_wide(64), b = random_wide(64), c = random_wide(64) ?: 1;
		u64 got = pg_mul_div(a, b, c);
		u128 exact = (u128)a * b / c;

		ASSERT_TRUE(got == exact || (got == U64_MAX && exact >> 62));
	}
}

TEST(never_falls_and_is_exact_without_multiplexing)
{
	for (int round = 0; round < 2000; round++) {
		struct pg_scale scale = {};
		struct pg_count total = {};
		bool wrapped = false;
		u64 last = 0;

		for (int i = 0; i < 200; i++) {
			u64 running = random_below(3) ? random_wide(1 + round % 40) : 0, scaled;

			total.count += running ? random_wide(1 + round % 53) : 0;
			total.running += running;
			total.enabled += running + (round % 4 ? random_wide(1 + round % 43) : 0);
			scaled = pg_scale_update(&scale, &total);
			/* A total passes 2^64 in rises that are too small to be taken for falls. */
			ASSERT_TRUE(scaled == U64_MAX ||
				    (last != U64_MAX && scaled - last < 1ULL << 63));
			wrapped |= scaled < last;
			ASSERT_TRUE(wrapped || scaled >= total.count);
			if (total.enabled == total.running)
				ASSERT_EQ(total.count, scaled);
			last = scaled;
		}
	}
}

/* Four seconds of a noisy load, on the PMU for one turn in @turns. Returns scaled / true. */
static double rotate(u64 interval, u64 turn, unsigned int turns)
{
	u64 truth = 0, scaled = 0, phase = random_below(turn * turns), step = 20 * US;
	struct pg_scale scale = {};
	struct pg_count total = {};

	while (total.enabled < 4000 * MS) {
		u64 count = 1600 + random_below(800);

		truth += count;
		if (!((total.enabled + phase) / turn % turns)) {
			total.count += count;
			total.running += step;
		}
		total.enabled += step;
		if (!(total.enabled % interval))
			scaled = pg_scale_update(&scale, &total);
	}
	return (double)scaled / (double)truth;
}

TEST(rotation_sums_to_the_truth)
{
	static const u64 intervals[] = { 20 * US, 100 * US, MS, 100 * MS, 4000 * MS };

	for (size_t i = 0; i < ARRAY_SIZE(intervals); i++) {
		for (unsigned int turns = 2; turns <= 5; turns++) {
			double ratio = rotate(intervals[i], (1 + random_below(4)) * MS, turns);

			if (ratio <= 0.99 || ratio >= 1.01)
				TH_LOG("%llu ns, 1 turn in %u: %f", intervals[i], turns, ratio);
			EXPECT_TRUE(ratio > 0.99 && ratio < 1.01);
		}
	}
}

TEST_HARNESS_MAIN
