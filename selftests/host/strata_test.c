// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's strata and the helper's margins, on a simulated CPU: twelve events take turns of
 * random lengths on five counters, as under the module's rotor. Rates are counts per ns.
 */
/* The harness gives way to the helper's ARRAY_SIZE(), but not the other way round. */
#include "rows/margin.h"

#include <kselftest_harness.h>

#include "base/stratum.h"
#include "random.h"

#define US 1000ULL
#define MS (1000 * US)
#define EVENTS 12
#define COUNTERS 5
#define TURN_NS (5 * MS / 2)
#define KINDS 3 /* idleness, and two tasks */

/* In each period both tasks work, one after the other. Each burst's rate varies by @noise. */
struct load {
	u64 period, bursts[KINDS];
	double rates[KINDS], noise;
	u64 length;
	u64 interval; /* between samples; 0 for one at the end */
	double drop; /* the part of its rate that the first task loses, half way through */
};

struct member {
	struct pg_count total, totals[KINDS];
	struct pg_stratum strata[KINDS];
	struct pg_mix mix;
	struct pg_scale scale, without_strata;
	struct pg_spread spread;
	u64 scaled;
};

struct cpu {
	struct member members[EVENTS];
	unsigned int rotations;
	u64 now, turn, turn_end, batch_end, sample_at;
	double truth;
};

/* In percent of the truth, but for @covered. */
struct errors {
	double mean, without_strata, by_time, bias, covered;
};

static void member_sample(struct member *member)
{
	for (int n = 0; n < KINDS && pg_rate_is_known(&member->mix.last_run, &member->total); n++)
		pg_mix_value(&member->mix, &member->strata[n], &member->totals[n], &member->total);
	member->scaled = pg_mix_update(&member->mix, &member->scale, &member->total);
}

static void member_end_batch(struct member *member)
{
	pg_spread_update(&member->spread, &member->total);
	pg_scale_end_batch(&member->without_strata, &member->total);
	for (int n = 0; n < KINDS; n++)
		pg_mix_end_batch(&member->mix, &member->strata[n], &member->totals[n], false);
}

static double member_margin(const struct member *member)
{
	const struct pg_count *total = &member->total;
	struct counts counts = { .count.low = total->count,
				 .enabled.low = total->enabled,
				 .running.low = total->running };
	double noise = margin_noise(member->mix.errors.squares, member->spread.sums.weight_ns,
				    member->spread.sums.batches);

	return margin_of(margin_square(noise, &counts, counts_rate(&counts)), member->scaled,
			 MARGIN_STRATA_FLOOR * (member->scaled - total->count));
}

static void cpu_run(struct cpu *cpu, const struct load *load, int kind, u64 length)
{
	double rate = load->rates[kind] * (1 + load->noise * (random_below(2001) / 1000.0 - 1));

	if (kind == 1 && cpu->now >= load->length / 2)
		rate *= 1 - load->drop;
	for (u64 end = cpu->now + length; cpu->now < end;) {
		u64 step = min_u64(end, cpu->turn_end) - cpu->now;
		u64 count = (u64)(cpu->truth + rate * step) - (u64)cpu->truth;

		cpu->truth += rate * step;
		cpu->now += step;
		for (unsigned int i = 0; i < EVENTS; i++) {
			struct member *member = &cpu->members[i];
			bool is_on = (i + cpu->rotations) % EVENTS < COUNTERS;
			struct pg_count more = { is_on * count, step, is_on * step };

			pg_count_add(&member->total, &more);
			pg_count_add(&member->totals[kind], &more);
			if (cpu->now >= cpu->batch_end)
				member_end_batch(member);
			if (load->interval && cpu->now >= cpu->sample_at)
				member_sample(member);
		}
		if (cpu->now >= cpu->batch_end)
			cpu->batch_end = cpu->now + 16 * TURN_NS;
		if (cpu->now >= cpu->sample_at)
			cpu->sample_at = cpu->now + load->interval;
		if (cpu->now < cpu->turn_end)
			continue;
		if (!(cpu->rotations++ % 4))
			cpu->turn = TURN_NS / 10 + random_below(TURN_NS * 9 / 5);
		cpu->turn_end += cpu->turn;
	}
}

static struct errors simulate(struct load load)
{
	const int runs = 10;
	double share = 100.0 / runs / EVENTS;
	struct errors errors = {};

	load.bursts[0] = load.period - load.bursts[1] - load.bursts[2];
	for (int run = 0; run < runs; run++) {
		struct cpu cpu = {};

		for (int kind = 0; cpu.now < load.length; kind = (kind + 1) % KINDS)
			cpu_run(&cpu, &load, kind, load.bursts[kind]);
		for (struct member *member = cpu.members; member < cpu.members + EVENTS; member++) {
			const struct pg_count *total = &member->total;
			double by_time = (double)total->count * total->enabled / total->running;
			double without_strata = pg_scale_update(&member->without_strata, total);

			member_sample(member);
			errors.mean += share * fabs(member->scaled / cpu.truth - 1);
			errors.without_strata += share * fabs(without_strata / cpu.truth - 1);
			errors.bias += share * (member->scaled / cpu.truth - 1);
			errors.by_time += share * fabs(by_time / cpu.truth - 1);
			errors.covered +=
				share * (fabs(member->scaled - cpu.truth) <= member_margin(member));
		}
	}
	return errors;
}

TEST(idle_time_is_no_sample_of_work)
{
	for (u64 period = 8 * MS; period < 60 * MS; period += 7 * MS) {
		for (u64 interval = 0; interval <= 1000 * MS; interval = 1000 * interval ?: MS) {
			struct errors errors = simulate((struct load){
				period, { 0, period / 32 }, { 0, 1 }, 0.05, 10000 * MS, interval });

			EXPECT_TRUE(errors.mean < errors.by_time / 3);
			EXPECT_TRUE(errors.mean < (interval == MS ? 1 : 0.5))
			TH_LOG("%g%% at a period of %llu ns", errors.mean, period);
		}
	}
}

TEST(what_counts_while_idle_is_not_taken_for_zero)
{
	struct load load = { 16 * MS, { 0, MS / 2 }, { 0.03, 1 }, 0.05, 10000 * MS };

	EXPECT_TRUE(simulate(load).mean < 0.3);
	load.rates[0] = 3;
	EXPECT_TRUE(simulate(load).mean < 0.3);
}

TEST(unlike_tasks_have_their_own_rates)
{
	struct errors errors = simulate(
		(struct load){ 20 * MS, { 0, MS, 19 * MS }, { 0, 2, 0.01 }, 0.05, 10000 * MS });

	EXPECT_TRUE(errors.by_time > 2);
	EXPECT_TRUE(errors.mean < 0.3);
}

TEST(no_phase_of_a_task_stands_for_another)
{
	for (u64 length = 600 * MS; length < 10000 * MS; length *= 3) {
		struct errors errors =
			simulate((struct load){ MS, { 0, MS }, { 0, 1 }, 0.05, length, 0, 0.75 });

		EXPECT_TRUE(errors.mean < errors.by_time * 2 / 3);
		EXPECT_TRUE(errors.without_strata < errors.by_time * 2 / 3);
		EXPECT_TRUE(errors.covered >= 93);
	}
}

/* A task's requests are in turn long and slow, and brief and fast. */
TEST(work_whose_rate_goes_with_its_length_is_not_overrated)
{
	for (u64 interval = 0; interval <= 100 * MS; interval = 100 * interval ?: MS) {
		struct load slow = { .rates = { 0, 0.03 }, .interval = interval }, fast = slow;
		double bias = 0;

		fast.rates[1] = 1;
		for (int run = 0; run < 10; run++) {
			struct cpu cpu = {};

			for (int request = 0; request < 300; request++) {
				cpu_run(&cpu, &slow, 1, random_below(3) ? 0 : 8 * MS);
				cpu_run(&cpu, &fast, 0, random_below(50 * MS));
				cpu_run(&cpu, &fast, 1, MS);
				cpu_run(&cpu, &fast, 0, random_below(50 * MS));
			}
			for (int i = 0; i < EVENTS; i++) {
				member_sample(&cpu.members[i]);
				bias += 10.0 / EVENTS * (cpu.members[i].scaled / cpu.truth - 1);
			}
		}
		EXPECT_TRUE(fabs(bias) < 3)
		TH_LOG("%g%% at an interval of %llu ns", bias, interval);
	}
}

TEST(a_rare_event_is_not_rounded_away_at_short_intervals)
{
	struct errors errors =
		simulate((struct load){ MS, { 0, MS }, { 0, 3e-7 }, 1, 10000 * MS, MS });

	EXPECT_TRUE(fabs(errors.bias) < 1) TH_LOG("%g%%", errors.bias);
}

TEST(margins_cover_what_strata_leave_unexplained)
{
	for (double noise = 0.1; noise <= 1; noise *= 3) {
		struct errors errors = simulate((struct load){
			16 * MS, { 0, MS / 2, MS }, { 0, 1, 0.2 }, noise, 10000 * MS });

		EXPECT_TRUE(errors.covered >= 93) TH_LOG("%g%%", errors.covered);
	}
}

TEST(a_member_that_is_starved_gets_no_more_values)
{
	struct member member = { .total = { 1000, MS, MS } };
	u64 last = 0;

	for (u64 off = 0; off <= 400 * MS; off += 10 * MS) {
		member.total.enabled = MS + off;
		member.totals[0] = member.total;
		member_sample(&member);
		EXPECT_EQ(off <= PG_STRATUM_REACH_NS, member.mix.is_up_to_date);
		last = member.mix.is_up_to_date ? 1000 + off / US : last;
		EXPECT_EQ(last, member.scaled);
	}
}

TEST_HARNESS_MAIN
