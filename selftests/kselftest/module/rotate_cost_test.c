// SPDX-License-Identifier: GPL-2.0-only
/* What rotation takes from the CPU and from other users of perf. Needs icount, and one CPU. */
#include "rotate.h"

/* Times that the CPU has been interrupted while this thread slept for @ms. */
static long interrupts_during(long ms)
{
	long counts[2] = {};

	for (int i = 0; i < 2; i++) {
		FILE *file = fopen("/proc/stat", "r");
		char line[256];

		while (fgets(line, sizeof(line), file) && sscanf(line, "intr %ld", &counts[i]) != 1)
			;
		fclose(file);
		usleep(i ? 0 : ms * 1000);
	}
	return counts[1] - counts[0];
}

/* The interrupts of ten idle seconds, with a group of @nr members. */
static long idle_interrupts(int fd, int nr, uint32_t rotate_ns)
{
	struct spec spec;
	long count;
	int id;

	spec_on_box(&spec, nr, rotate_ns);
	id = pg_start(fd, &spec);
	sleep(6);
	count = interrupts_during(10000);
	if (is_rotating(fd, id) != (rotate_ns && nr > BOX_COUNTERS))
		count = -1;
	return pg_destroy(fd, id) ?: count;
}

TEST_F_TIMEOUT(rotation, hardly_wakes_a_cpu_that_has_enough_counters, 60)
{
	long perfs = idle_interrupts(self->fd, BOX_COUNTERS, 0);
	long ours = idle_interrupts(self->fd, BOX_COUNTERS, MS);

	TH_LOG("%ld interrupts, and %ld by perf alone", ours, perfs);
	EXPECT_GE(ours, 0);
	/* The group looks for multiplexing every two seconds, by a timer that takes a few. */
	EXPECT_LE(ours, perfs + 5 * 4);
}

TEST_F_TIMEOUT(rotation, wakes_an_idle_cpu_as_often_as_perf, 60)
{
	long perfs = idle_interrupts(self->fd, 2 * BOX_COUNTERS, 0);
	long ours = idle_interrupts(self->fd, 2 * BOX_COUNTERS, MS);

	TH_LOG("%ld interrupts, and %ld by perf alone", ours, perfs);
	EXPECT_GT(ours, 0);
	/* The number of random rotations has a deviation of 2%, and the looks add 3%. */
	EXPECT_LE(ours, perfs * 112 / 100);
}

static unsigned long long time_of_some_work(void)
{
	unsigned long long start = load_now();

	for (long i = 0; i < 10000000; i++)
		__asm__ __volatile__("");
	return load_now() - start;
}

TEST_F(rotation, leaves_half_of_the_cpu_with_a_slow_pmu)
{
	unsigned long long calm = time_of_some_work(), took;
	int id;

	spec_on_box(&self->spec, 2 * BOX_COUNTERS, PERFGROUP_MIN_ROTATE_NS);
	id = pg_start(self->fd, &self->spec);
	ASSERT_TRUE(eventually(is_rotating(self->fd, id)));
	ASSERT_TRUE(load_write(KNOBS "slow_add", "100"));
	took = time_of_some_work();
	load_write(KNOBS "slow_add", "0");
	TH_LOG("the work had %llu%% of the CPU", 100 * calm / took);
	EXPECT_GE(100 * calm / took, 48);
	EXPECT_LE(100 * calm / took, 70);
}

static unsigned long long time_of_much_work(void)
{
	unsigned long long took = 0;

	usleep(300000);
	for (int i = 0; i < 25; i++)
		took += time_of_some_work();
	return took;
}

/* The hundredths of a percent of the CPU that a multiplexed group takes. */
static long share_taken(int fd, unsigned long long calm, uint32_t rotate_ns, uint32_t options)
{
	unsigned long long took;
	struct spec spec;
	int id;

	spec_on_box(&spec, 2 * BOX_COUNTERS, rotate_ns);
	spec.create.options |= options;
	load_write(KNOBS "slow_add", "10");
	id = pg_start(fd, &spec);
	usleep(700000);
	took = time_of_much_work();
	load_write(KNOBS "slow_add", "0");
	return pg_destroy(fd, id) ?: 10000 - 10000 * calm / took;
}

TEST_F_TIMEOUT(rotation, costs_little_more_than_perfs_unless_it_is_told_to, 60)
{
	unsigned long long calm = time_of_much_work();
	long perfs = share_taken(self->fd, calm, 0, 0);
	long thrifty = share_taken(self->fd, calm, MS, PERFGROUP_OPTION_ROTATE_THRIFTILY);
	long told = share_taken(self->fd, calm, MS, 0);

	TH_LOG("perf takes %ld, a thrifty rotor %ld, and another %ld", perfs, thrifty, told);
	EXPECT_GT(perfs, 0);
	EXPECT_LE(thrifty, perfs + 50);
	EXPECT_GE(told, 3 * perfs);
}

/* Its event is one of five on two counters, and counts microseconds. */
TEST_F(rotation, leaves_another_user_right_counts_and_its_share)
{
	static const uint32_t means[] = { PERFGROUP_MIN_ROTATE_NS, MS, PERFGROUP_MAX_ROTATE_NS };

	for (size_t i = 0; i < ARRAY_SIZE(means); i++) {
		struct {
			uint64_t nr, enabled, running, count;
		} before, after;
		int id, rival;

		spec_on_box(&self->spec, 2 * BOX_COUNTERS, means[i]);
		id = pg_start(self->fd, &self->spec);
		rival = perf_open(&self->spec.members[0], 0, -1);
		ASSERT_TRUE(eventually(is_rotating(self->fd, id)));
		ASSERT_EQ(sizeof(before), read(rival, &before, sizeof(before)));
		usleep(900000);
		ASSERT_EQ(sizeof(after), read(rival, &after, sizeof(after)));
		after.count -= before.count;
		after.running -= before.running;
		after.enabled -= before.enabled;
		EXPECT_GE(after.count * US, after.running * 99 / 100);
		EXPECT_LE(after.count * US, after.running * 101 / 100);
		EXPECT_GE(after.running, after.enabled * 34 / 100);
		EXPECT_LE(after.running, after.enabled * 46 / 100);
		close(rival);
		pg_destroy(self->fd, id);
	}
}

TEST_HARNESS_MAIN
