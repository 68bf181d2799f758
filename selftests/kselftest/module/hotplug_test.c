// SPDX-License-Identifier: GPL-2.0-only
/* Groups of every kind while a CPU leaves and returns. */
#include "outage.h"

static bool cycle_last_cpu(void)
{
	return load_set_online(last_cpu, false) && load_set_online(last_cpu, true);
}

static const char *last_core_type(void)
{
	return last_cpu % 2 ? "little" : "big";
}

TEST_F_TIMEOUT(pmus, groups_resume_or_say_that_they_cannot, 120)
{
	check_outage(_metadata, self->fd, lots[0], cycle_last_cpu, false);
}

TEST_F_TIMEOUT(pmus, so_do_splits_and_adopted_packages, 120)
{
	check_outage(_metadata, self->fd, lots[1], cycle_last_cpu, false);
}

TEST_F(pmus, recreated_members_that_part_are_not_together)
{
	struct subject pair = { "pair",		 TEST_PMU,	   last_core_type(),
				.adopted = true, .recreate = true, .only_last = true };
	struct perfgroup_sample *sample;

	ASSERT_EQ(0, subject_start(self->fd, &pair));
	EXPECT_TRUE(read_cpu(self->fd, pair.id, last_cpu)->flags & PERFGROUP_SAMPLE_TOGETHER);
	ASSERT_TRUE(cycle_last_cpu());
	ASSERT_TRUE(subject_counts(self->fd, &pair, last_cpu));

	/* It takes one of the two counters, where a real group would leave both. */
	spec_init(&self->spec, 1);
	test_pmu_member(&self->spec.members[0], pair.pmu, RATE);
	spec_on_cpu(&self->spec, last_cpu);
	self->spec.create.flags = PERFGROUP_CREATE_PINNED;
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	usleep(100000);
	sample = read_cpu(self->fd, pair.id, last_cpu);
	EXPECT_LT(sample->values[0].running_ns + sample->values[1].running_ns,
		  sample->values[0].enabled_ns + sample->values[1].enabled_ns - 50 * MS);
	EXPECT_FALSE(sample->flags & PERFGROUP_SAMPLE_TOGETHER);
}

TEST_F(pmus, a_cpu_that_refuses_is_uncounted_until_it_accepts)
{
	struct subject subject = { "refused", TEST_PMU, last_core_type(), .only_last = true };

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

TEST_F(pmus, an_offline_cpu_is_not_uncounted)
{
	subjects_for_each(subject, lots[0])
		ASSERT_EQ(0, subject_start(self->fd, subject));
	ASSERT_TRUE(load_set_online(last_cpu, false));
	subjects_for_each(subject, lots[0]) {
		CHECK(subject,
		      eventually(first_value(read_cpu(self->fd, subject->id, last_cpu))->state ==
				 PERFGROUP_STATE_GONE));
		CHECK(subject, eventually(pg_status(self->fd, subject->id).flags ==
					  PERFGROUP_STATUS_ENABLED));
	}
}

/* A box would move the late CPU's events to CPU 0, and count there twice. */
TEST_F(pmus, a_late_cpu_does_not_count_a_package_again)
{
	ASSERT_TRUE(load_set_online(1, false));
	spec_on_box(&self->spec, 1, 0);
	spec_on_cpu(&self->spec, 1);
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	ASSERT_TRUE(load_set_online(1, true));
	usleep(300000);
	EXPECT_GT(read_cpu(self->fd, self->spec.create.id, 0)->values[0].count, 0);
	EXPECT_EQ(0, read_cpu(self->fd, self->spec.create.id, 1)->values[0].count);
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, self->spec.create.id).flags);
}

/* Perf stops the count and both times while it moves the events. */
TEST_F(pmus, a_box_that_moves_has_a_break)
{
	int id;

	/* The boxes start on the last CPU, and other tests have moved them. */
	ASSERT_TRUE(test_pmus_unload() && test_pmus_load());
	spec_on_box(&self->spec, 1, 0);
	id = pg_start(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	EXPECT_EQ(0, read_cpu(self->fd, id, 0)->breaks);
	ASSERT_TRUE(load_set_online(last_cpu, false));
	EXPECT_EQ(1, read_cpu(self->fd, id, 0)->breaks);
	ASSERT_TRUE(load_set_online(last_cpu, true));
	EXPECT_EQ(1, read_cpu(self->fd, id, 0)->breaks);
}

static void check_pause_by_opener(struct __test_metadata *_metadata, int fd, struct spec *spec)
{
	int event = perf_open(&spec->members[0], 0, -1), id;

	spec->create.flags = PERFGROUP_CREATE_ADOPT;
	id = pg_create(fd, spec);
	ASSERT_EQ(0, pg_adopt(fd, id, 0, &event));
	ASSERT_EQ(0, pg_enable(fd, id));
	/* A pause of the group's own is no break. */
	ASSERT_EQ(0, pg_disable(fd, id));
	ASSERT_EQ(0, pg_enable(fd, id));
	EXPECT_EQ(0, read_cpu(fd, id, 0)->breaks);
	ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_ENABLE, 0));
	EXPECT_EQ(1, read_cpu(fd, id, 0)->breaks);
	EXPECT_EQ(1, read_cpu(fd, id, 0)->breaks);
	close(event);
}

TEST_F(pmus, an_event_that_its_opener_pauses_between_reads_has_a_break)
{
	spec_init(&self->spec, 1);
	spec_on_cpu(&self->spec, 0);
	check_pause_by_opener(_metadata, self->fd, &self->spec);
	spec_on_box(&self->spec, 1, 0);
	check_pause_by_opener(_metadata, self->fd, &self->spec);
}

/* Sysfs does not say what type an offline CPU has, so it is in the masks of both. */
TEST_F(pmus, a_late_cpu_counts_its_own_type)
{
	uint32_t own[8] = { 1U << last_cpu }, other[8] = { 1U << last_cpu | 1U << (last_cpu - 1) };
	struct subject late = { "late", TEST_PMU };
	struct perfgroup_sample *sample;

	ASSERT_TRUE(load_set_online(last_cpu, false));
	test_pmu_member(&self->spec.members[0], last_core_type(), RATE);
	test_pmu_member(&self->spec.members[1], last_cpu % 2 ? "big" : "little", RATE);
	self->spec.members[0].cpus = (uintptr_t)own;
	self->spec.members[1].cpus = (uintptr_t)other;
	self->spec.create.cpus_size = sizeof(own);
	late.id = pg_start(self->fd, &self->spec);
	ASSERT_GT(late.id, 0);
	ASSERT_TRUE(load_set_online(last_cpu, true));
	EXPECT_TRUE(subject_counts(self->fd, &late, last_cpu));
	sample = read_cpu(self->fd, late.id, last_cpu);
	EXPECT_EQ(PERFGROUP_STATE_ABSENT, sample->values[1].state);
}

TEST_HARNESS_MAIN
