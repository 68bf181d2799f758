// SPDX-License-Identifier: GPL-2.0-only
/* Groups of every kind while a CPU leaves and returns, on the test PMUs. */
#include "outage.h"

static bool cycle_last_cpu(void)
{
	return load_set_online(last_cpu, false) && load_set_online(last_cpu, true);
}

TEST_F_TIMEOUT(awkward, groups_resume_or_say_that_they_cannot, 120)
{
	check_outage(_metadata, self->fd, lots[0], cycle_last_cpu, false);
}

TEST_F_TIMEOUT(awkward, so_do_splits_and_adopted_packages, 120)
{
	check_outage(_metadata, self->fd, lots[1], cycle_last_cpu, false);
}

TEST_F(awkward, recreated_members_that_part_are_not_together)
{
	struct subject pair = { "pair",		  "little",	     .adopted = true,
				.recreate = true, .only_last = true, .both = true };
	struct perfgroup_sample *sample;

	ASSERT_EQ(0, subject_start(self->fd, &pair));
	EXPECT_TRUE(read_cpu(self->fd, pair.id, last_cpu)->flags & PERFGROUP_SAMPLE_TOGETHER);
	ASSERT_TRUE(cycle_last_cpu());
	ASSERT_TRUE(subject_counts(self->fd, &pair, last_cpu));

	/* It takes one of the two counters, where a real group would leave both. */
	spec_init(&self->spec, 1);
	awkward_member(&self->spec.members[0], "little", RATE);
	spec_on_cpu(&self->spec, last_cpu);
	self->spec.create.flags = PERFGROUP_CREATE_PINNED;
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	usleep(100000);
	sample = read_cpu(self->fd, pair.id, last_cpu);
	EXPECT_LT(sample->values[0].running_ns + sample->values[1].running_ns,
		  sample->values[0].enabled_ns + sample->values[1].enabled_ns - 50 * MS);
	EXPECT_FALSE(sample->flags & PERFGROUP_SAMPLE_TOGETHER);
}

TEST_F(awkward, a_cpu_that_refuses_is_uncounted_until_it_accepts)
{
	struct subject subject = { "refused", "cpu" };

	ASSERT_EQ(0, subject_start(self->fd, &subject));
	load_write(KNOBS "fail_init", "%d", EBUSY);
	ASSERT_TRUE(cycle_last_cpu());
	EXPECT_TRUE(eventually(read_cpu(self->fd, subject.id, last_cpu)->flags &
			       PERFGROUP_SAMPLE_UNCOUNTED));
	EXPECT_TRUE(pg_status(self->fd, subject.id).flags & PERFGROUP_STATUS_UNCOUNTED);
	load_write(KNOBS "fail_init", "0");
	ASSERT_TRUE(cycle_last_cpu());
	EXPECT_TRUE(subject_counts(self->fd, &subject, last_cpu));
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, subject.id).flags);
}

static long long package_of(int cpu)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/physical_package_id",
		 cpu);
	return load_read(path);
}

/* But a package whose driver drops its events is, if it has other CPUs that run. */
TEST_F(awkward, an_offline_cpu_is_not_uncounted)
{
	bool package_runs = package_of(last_cpu) == package_of(last_cpu - 1);

	for (struct subject *subject = lots[0]; subject < lots[0] + LOT; subject++)
		ASSERT_EQ(0, subject_start(self->fd, subject));
	ASSERT_TRUE(load_set_online(last_cpu, false));
	for (struct subject *subject = lots[0]; subject < lots[0] + LOT; subject++) {
		uint32_t flags = package_runs && !strcmp(subject->pmu, "power") ?
					 PERFGROUP_STATUS_UNCOUNTED :
					 0;

		CHECK(subject,
		      eventually(read_cpu(self->fd, subject->id, last_cpu)->values[0].state ==
				 PERFGROUP_STATE_GONE));
		CHECK(subject, eventually(pg_status(self->fd, subject->id).flags ==
					  (PERFGROUP_STATUS_ENABLED | flags)));
	}
}

/* A box would move the late CPU's events to CPU 0, and count there twice. */
TEST_F(awkward, a_late_cpu_counts_only_a_package_of_its_own)
{
	bool own = package_of(last_cpu) != package_of(0);
	struct subject late = { "late", own ? "power" : "box_0", .both = true };

	ASSERT_TRUE(load_set_online(last_cpu, false));
	ASSERT_EQ(0, subject_start(self->fd, &late));
	ASSERT_TRUE(load_set_online(last_cpu, true));
	usleep(300000);
	EXPECT_TRUE(subject_counts(self->fd, &late, 0));
	EXPECT_TRUE(own ? subject_counts(self->fd, &late, last_cpu) :
			  !read_cpu(self->fd, late.id, last_cpu)->values[0].count);
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, late.id).flags);
}

/* Sysfs does not say what type an offline CPU has, so it is in the masks of both. */
TEST_F(awkward, a_late_cpu_counts_its_own_type)
{
	uint32_t big[8] = { 0x55555555 | 1U << last_cpu }, little[8] = { 0xaaaaaaaa };
	struct subject late = { "late" };
	struct perfgroup_sample *sample;

	ASSERT_TRUE(load_set_online(last_cpu, false));
	big[0] &= (2U << last_cpu) - 1;
	little[0] &= (2U << last_cpu) - 1;
	awkward_member(&self->spec.members[0], "little", RATE);
	awkward_member(&self->spec.members[1], "big", RATE);
	self->spec.members[0].cpus = (uintptr_t)little;
	self->spec.members[1].cpus = (uintptr_t)big;
	self->spec.create.cpus_size = sizeof(big);
	late.id = pg_start(self->fd, &self->spec);
	ASSERT_GT(late.id, 0);
	ASSERT_TRUE(load_set_online(last_cpu, true));
	EXPECT_TRUE(subject_counts(self->fd, &late, last_cpu));
	sample = read_cpu(self->fd, late.id, last_cpu);
	EXPECT_EQ(PERFGROUP_STATE_ABSENT, sample->values[1].state);
}

TEST_HARNESS_MAIN
