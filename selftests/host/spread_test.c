// SPDX-License-Identifier: GPL-2.0-only
/* The module's arithmetic of spreads. Triples are (count, enabled, running). */
#include <kselftest_harness.h>

#include "base/spread.h"
#include "random.h"

static void add_batch(struct pg_spread *spread, struct pg_count *total, struct pg_count batch)
{
	pg_count_add(total, &batch);
	pg_spread_update(spread, total);
}

TEST(squares_are_exact_in_128_bits)
{
	static const u64 edges[] = { 0, 1, 0xffffffff, 1ULL << 32, 1ULL << 63, U64_MAX, U64_MAX };
	struct perfgroup_spread sums = {};
	u128 truth = 0;

	for (size_t i = 0; i < 1000000; i++) {
		u64 difference = i < ARRAY_SIZE(edges) ? edges[i] : random_wide(64);

		pg_spread_add_square(&sums, difference);
		truth += (u128)difference * difference;
		ASSERT_EQ((u64)truth, sums.squares);
		ASSERT_EQ((u64)(truth >> 64), sums.squares_high);
	}
}

TEST(a_steady_rate_has_no_spread_however_the_batches_fall)
{
	struct pg_spread spread = {};
	struct pg_count total = {};

	for (u64 running = 1000; running <= 100000; running += 1000)
		add_batch(&spread, &total, (struct pg_count){ 3 * running, 200000, running });
	EXPECT_EQ(99, spread.sums.batches);
	EXPECT_EQ(0, spread.sums.squares);
	EXPECT_TRUE(pg_spread_is_known(&spread, &total));
}

/* If each nanosecond counts 0 or 10 by the toss of a coin, its variance is 25. */
TEST(squares_over_weight_is_the_variance_of_a_nanosecond)
{
	struct pg_spread spread = {};
	struct pg_count total = {};

	for (int i = 0; i < 20000; i++) {
		struct pg_count batch = { 0, 1000, 50 + random_below(400) };

		for (u64 ns = 0; ns < batch.running; ns++)
			batch.count += 10 * random_below(2);
		add_batch(&spread, &total, batch);
	}
	EXPECT_GE(spread.sums.squares, spread.sums.weight_ns * 23);
	EXPECT_LE(spread.sums.squares, spread.sums.weight_ns * 27);
}

TEST(a_batch_stays_open_until_it_has_been_on_and_off)
{
	struct pg_spread spread = {};
	struct pg_count total = {};

	add_batch(&spread, &total, (struct pg_count){ 10, 20, 10 });
	add_batch(&spread, &total, (struct pg_count){ 0, 10, 0 });
	EXPECT_FALSE(pg_spread_is_known(&spread, &total));
	add_batch(&spread, &total, (struct pg_count){ 30, 10, 10 });
	add_batch(&spread, &total, (struct pg_count){ 10, 10, 10 });
	EXPECT_EQ(1, spread.sums.batches);
	EXPECT_EQ(100, spread.sums.squares);
}

TEST(time_on_the_grid_makes_it_unknown)
{
	struct pg_count total = { 1000, 2000, 1000 };
	struct pg_spread spread = {};

	pg_spread_restart(&spread, &total);
	for (int i = 1; i <= 40; i++) {
		add_batch(&spread, &total, (struct pg_count){ 100, 200, 100 });
		EXPECT_EQ(i >= 30, pg_spread_is_known(&spread, &total));
	}
}

TEST_HARNESS_MAIN
