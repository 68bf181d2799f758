// SPDX-License-Identifier: GPL-2.0-only
/* Groups of every kind across suspend, which resets the x86 models' counters. */
#include "outage.h"

/* The model wakes by itself. */
static bool sleep_deeply(void)
{
	return load_write("/sys/power/mem_sleep", "deep") && load_write("/sys/power/state", "mem");
}

TEST_F_TIMEOUT(pmus, groups_outlast_suspend, 120)
{
	check_outage(_metadata, self->fd, lots[0], sleep_deeply, true);
}

TEST_F_TIMEOUT(pmus, so_do_splits_and_adopted_packages, 120)
{
	check_outage(_metadata, self->fd, lots[1], sleep_deeply, true);
}

/* Perf's own event shows that the reset happened. The task's is on the boot CPU then, too. */
TEST_F(pmus, the_reset_makes_no_total_jump)
{
	struct subject on_cpu = { "CPU" };
	uint64_t perf[4];
	int fd, on_task;

	ASSERT_EQ(0, load_pin(0));
	clock_member(&self->spec.members[0], 0);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	fd = perf_open(&self->spec.members[0], 0, -1);
	on_task = pg_start(self->fd, &self->spec);
	ASSERT_GT(on_task, 0);
	ASSERT_EQ(0, subject_start(self->fd, &on_cpu));
	ASSERT_TRUE(sleep_deeply());
	ASSERT_EQ(sizeof(perf), read(fd, perf, sizeof(perf)));
	ASSERT_GT(perf[3], 1ULL << 46);
	EXPECT_TRUE(subject_counts(self->fd, &on_cpu, 0));
	load_spin(100 * MS);
	EXPECT_GT(read_cpu(self->fd, on_task, -1)->values[0].count, 0);
	EXPECT_TRUE(counted_at(&read_cpu(self->fd, on_task, -1)->values[0], 1000));
}

TEST_F(pmus, suspend_does_not_enable_a_disabled_group)
{
	struct subject subject = { "disabled" };
	uint64_t count;

	ASSERT_EQ(0, subject_start(self->fd, &subject));
	ASSERT_EQ(0, pg_disable(self->fd, subject.id));
	count = read_cpu(self->fd, subject.id, 0)->values[0].count;
	ASSERT_TRUE(sleep_deeply());
	usleep(50000);
	EXPECT_EQ(count, read_cpu(self->fd, subject.id, 0)->values[0].count);
	ASSERT_EQ(0, pg_enable(self->fd, subject.id));
	EXPECT_TRUE(subject_counts(self->fd, &subject, 0));
	EXPECT_TRUE(subject_counts(self->fd, &subject, last_cpu));
}

TEST_HARNESS_MAIN
