// SPDX-License-Identifier: GPL-2.0-only
/* Events of packages and cores while their CPUs come and go, on the x86 models' RAPL and C-states. */
#include "outage.h"

TEST_F(pmus, a_late_cpu_counts_a_package_of_its_own)
{
	struct subject late = { "late", JOULES };

	ASSERT_TRUE(load_set_online(last_cpu, false));
	ASSERT_EQ(0, subject_start(self->fd, &late));
	ASSERT_TRUE(load_set_online(last_cpu, true));
	EXPECT_TRUE(subject_counts(self->fd, &late, 0));
	EXPECT_TRUE(subject_counts(self->fd, &late, last_cpu));
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, late.id).flags);
}

/*
 * CPU 1 shares CPU 0's package. When it leaves, its energy event moves on. Intel's idle time is
 * a core's, and is dropped: the module takes the package for uncounted until the CPU is back.
 */
TEST_F(pmus, a_package_that_runs_keeps_its_events_or_says_so)
{
	struct subject subject = { "core", is_model("zen4") ? JOULES : IDLE_TIME };
	uint32_t meanwhile = subject.what == IDLE_TIME ? PERFGROUP_STATUS_UNCOUNTED : 0;

	subject_choose_members(&subject);
	spec_on_cpu(&subject.spec, 1);
	subject.id = pg_start(self->fd, &subject.spec);
	ASSERT_GT(subject.id, 0);
	ASSERT_TRUE(load_set_online(1, false));
	usleep(100000);
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED | meanwhile, pg_status(self->fd, subject.id).flags);
	ASSERT_TRUE(load_set_online(1, true));
	EXPECT_TRUE(subject_counts(self->fd, &subject, 1));
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, subject.id).flags);
}

TEST_HARNESS_MAIN
