// SPDX-License-Identifier: GPL-2.0-only
/* Rotation at random times: when it happens, who may forbid it, and what others see of it. */
#include "rotate.h"

TEST_F(rotation, is_random_while_multiplexed)
{
	static const uint32_t means[] = { MS, PERFGROUP_ROTATE_AS_PERF };

	for (size_t i = 0; i < ARRAY_SIZE(means); i++) {
		int id;

		spec_on_box(&self->spec, 2 * BOX_COUNTERS, means[i]);
		id = pg_start(self->fd, &self->spec);
		ASSERT_TRUE(eventually(has_spread(self->fd, id, PERFGROUP_SOURCE_CPU)));
		EXPECT_TRUE(is_rotating(self->fd, id));
		EXPECT_GE(steps_off_the_grid(5), 4);
		EXPECT_EQ(0, pg_disable(self->fd, id));
		EXPECT_FALSE(is_rotating(self->fd, id));
	}
}

TEST_F(rotation, is_on_the_grid_unless_asked_for)
{
	int id;

	spec_on_box(&self->spec, 2 * BOX_COUNTERS, 0);
	id = pg_start(self->fd, &self->spec);
	usleep(200000);
	EXPECT_EQ(0, steps_off_the_grid(5));
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, id).flags);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_EQ(PERFGROUP_STATE_SCALED, first_sample(&totals)->values[0].state);
	EXPECT_FALSE(first_sample(&totals)->flags & PERFGROUP_SAMPLE_SPREADS);
}

TEST_F(rotation, waits_for_a_rival_and_ends_after_it)
{
	int id, rival;

	spec_on_box(&self->spec, BOX_COUNTERS, MS);
	id = pg_start(self->fd, &self->spec);
	usleep(200000);
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, id).flags);
	EXPECT_EQ(0, pg_status(self->fd, id).ipis);
	EXPECT_EQ(0, next_rotation());

	rival = perf_open(&self->spec.members[0], 0, -1);
	EXPECT_TRUE(eventually(is_rotating(self->fd, id)));
	close(rival);
	EXPECT_TRUE(eventually(!is_rotating(self->fd, id)));
	EXPECT_EQ(0, next_rotation());
}

TEST_F(rotation, leaves_the_multiplexing_of_others_alone)
{
	int id;

	spec_on_box(&self->spec, 2 * BOX_COUNTERS, 0);
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	spec_on_box(&self->spec, 1, MS);
	test_pmu_member(&self->spec.members[0], "box_1", RATE);
	id = pg_start(self->fd, &self->spec);
	usleep(200000);
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(self->fd, id).flags);
	EXPECT_EQ(0, pg_status(self->fd, id).ipis);
	EXPECT_EQ(0, steps_off_the_grid(5));
}

/* Whether perf rotates two PMUs, and just one of them so long after a whole millisecond. */
static bool one_of_two_has_phase(unsigned long long phase)
{
	unsigned long long expiries[2];

	return list_rotations(expiries, 2) == 2 &&
	       (expiries[0] % MS == phase) != (expiries[1] % MS == phase);
}

TEST_F(rotation, leaves_other_pmus_of_its_cpu_on_the_grid)
{
	unsigned long long next;
	int id;

	spec_on_box(&self->spec, 2 * BOX_COUNTERS, 0);
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	ASSERT_TRUE(eventually(next = next_rotation()));
	spec_on_box(&self->spec, 2 * BOX_COUNTERS, MS);
	for (int i = 0; i < 2 * BOX_COUNTERS; i++)
		test_pmu_member(&self->spec.members[i], "box_1", RATE);
	id = pg_start(self->fd, &self->spec);
	ASSERT_TRUE(eventually(has_spread(self->fd, id, PERFGROUP_SOURCE_CPU)));
	EXPECT_TRUE(eventually(one_of_two_has_phase(next % MS)));
}

TEST_F(rotation, gives_the_grid_back)
{
	int id;

	spec_on_box(&self->spec, 2 * BOX_COUNTERS, 0);
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	spec_on_box(&self->spec, 1, MS);
	id = pg_start(self->fd, &self->spec);
	ASSERT_TRUE(eventually(is_rotating(self->fd, id)));
	EXPECT_GE(steps_off_the_grid(5), 4);
	EXPECT_EQ(0, pg_destroy(self->fd, id));
	EXPECT_EQ(0, steps_off_the_grid(5));
}

TEST_F(rotation, can_be_forbidden_at_any_time)
{
	const uint32_t forbidden = PERFGROUP_STATUS_ENABLED | PERFGROUP_STATUS_CANNOT_ROTATE;
	int id;

	set_limit("allow_rotation", 0);
	spec_on_box(&self->spec, 2 * BOX_COUNTERS, MS);
	id = pg_start(self->fd, &self->spec);
	usleep(100000);
	EXPECT_EQ(forbidden, pg_status(self->fd, id).flags);
	EXPECT_EQ(0, steps_off_the_grid(5));
	EXPECT_FALSE(has_spread(self->fd, id, PERFGROUP_SOURCE_CPU));

	set_limit("allow_rotation", 1);
	EXPECT_TRUE(eventually(has_spread(self->fd, id, PERFGROUP_SOURCE_CPU)));

	set_limit("allow_rotation", 0);
	EXPECT_TRUE(eventually(pg_status(self->fd, id).flags == forbidden));
	EXPECT_EQ(0, steps_off_the_grid(5));
	/* Once much of the time has been on the grid, the spread no longer speaks for it. */
	EXPECT_TRUE(eventually(!has_spread(self->fd, id, PERFGROUP_SOURCE_CPU)));
}

TEST_F(rotation, has_a_range)
{
	static const uint32_t bad[] = { 1, PERFGROUP_MIN_ROTATE_NS - 1, PERFGROUP_MAX_ROTATE_NS + 1,
					PERFGROUP_ROTATE_AS_PERF - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		spec_on_box(&self->spec, 1, bad[i]);
		EXPECT_EQ(-ERANGE, pg_create(self->fd, &self->spec));
		EXPECT_EQ(PERFGROUP_REASON_RANGE, self->spec.create.reason);
	}
	spec_on_box(&self->spec, 1, PERFGROUP_MIN_ROTATE_NS);
	EXPECT_GT(pg_create(self->fd, &self->spec), 0);
	spec_on_box(&self->spec, 1, PERFGROUP_MAX_ROTATE_NS);
	EXPECT_GT(pg_create(self->fd, &self->spec), 0);
	self->spec.create.pad2 = 1;
	EXPECT_EQ(-EINVAL, pg_create(self->fd, &self->spec));
}

TEST_F(rotation, counts_against_max_rate)
{
	long long max_rate = set_limit("max_rate", 1500);
	int id;

	spec_on_box(&self->spec, 1, MS);
	id = pg_create(self->fd, &self->spec);
	EXPECT_GT(id, 0);
	spec_on_box(&self->spec, 1, MS);
	EXPECT_EQ(-EDQUOT, pg_create(self->fd, &self->spec));
	EXPECT_EQ(PERFGROUP_REASON_MAX_RATE, self->spec.create.reason);

	/* Software events are never multiplexed. */
	spec_init(&self->spec, NR_USUAL);
	self->spec.create.rotate_ns = MS;
	EXPECT_GT(pg_create(self->fd, &self->spec), 0);

	pg_destroy(self->fd, id);
	spec_on_box(&self->spec, 1, MS);
	EXPECT_GT(pg_create(self->fd, &self->spec), 0);
	set_limit("max_rate", max_rate);
}

TEST_HARNESS_MAIN
