// SPDX-License-Identifier: GPL-2.0-only
/* A device that is unbound while groups count on its PMU. */
#include "pmus_fixture.h"
#include "socket.h"

static struct stream stream;
static struct link subscriber;

static bool card_bind(void)
{
	return pmu_type("pgtest_", "card") >= 0 || load_write(CARD_DRIVER "bind", "pgtest_card");
}

/* Returns false too if any event has outlived the PMU. */
static bool card_unbind(void)
{
	return load_write(CARD_DRIVER "unbind", "pgtest_card") && !load_read(KNOBS "orphans");
}

static void spec_on_card(struct spec *spec, int nr)
{
	spec_init(spec, nr);
	for (int i = 0; i < nr; i++)
		test_pmu_member(&spec->members[i], "card", RATE);
	spec_on_cpu(spec, 0);
}

static int start_on_card(int fd, struct spec *spec, bool adopt)
{
	int fds[2], id, ret = 0;

	if (!card_bind())
		return -errno;
	spec_on_card(spec, 2);
	spec->create.interval_ns = 2 * MS;
	spec->create.flags = adopt ? PERFGROUP_CREATE_ADOPT : 0;
	id = pg_create(fd, spec);
	if (adopt) {
		fds[0] = perf_open(&spec->members[0], 0, -1);
		fds[1] = perf_open(&spec->members[1], 0, fds[0]);
		ret = pg_adopt(fd, id, 0, fds);
		close(fds[0]);
		close(fds[1]);
	}
	return id < 0 ? id : ret ?: pg_enable(fd, id) ?: link_subscribe(&subscriber, id) ?: id;
}

static void check_revoked(struct __test_metadata *_metadata, int fd, struct spec *spec, bool adopt)
{
	struct perfgroup_sample *sample;
	uint64_t count;
	int id;

	ASSERT_EQ(0, link_open(&subscriber, 0));
	id = start_on_card(fd, spec, adopt);
	ASSERT_GT(id, 0);
	ASSERT_TRUE(stream_await(&stream, &subscriber, 20));
	count = read_cpu(fd, id, 0)->values[0].count;
	ASSERT_TRUE(card_unbind());
	EXPECT_TRUE(eventually((stream_drain(&stream, &subscriber),
				stream_last(&stream, 0)->flags & PERFGROUP_SAMPLE_UNCOUNTED)));
	EXPECT_EQ(0, stream.faults);
	EXPECT_TRUE(pg_status(fd, id).flags & PERFGROUP_STATUS_UNCOUNTED);
	/* Every call that reaches the events must bear their having no PMU. */
	EXPECT_EQ(0, pg_disable(fd, id));
	EXPECT_EQ(0, pg_enable(fd, id));
	sample = read_cpu(fd, id, 0);
	EXPECT_TRUE(sample->flags & PERFGROUP_SAMPLE_UNCOUNTED);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(PERFGROUP_STATE_GONE, sample->values[i].state);
		EXPECT_TRUE(counted_at(&sample->values[i], 1));
	}
	EXPECT_GE(sample->values[0].count, count);
	EXPECT_EQ(0, pg_destroy(fd, id));
}

TEST_F(pmus, created_members_are_revoked)
{
	check_revoked(_metadata, self->fd, &self->spec, false);
}

TEST_F(pmus, adopted_events_are_revoked)
{
	check_revoked(_metadata, self->fd, &self->spec, true);
}

TEST_F(pmus, the_last_counts_stay_and_other_pmus_go_on)
{
	struct perfgroup_sample *sample;
	struct perfgroup_value box;
	int id;

	ASSERT_TRUE(card_bind());
	spec_on_card(&self->spec, 2);
	test_pmu_member(&self->spec.members[1], "box_0", RATE);
	id = pg_start(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	usleep(100000);
	ASSERT_TRUE(card_unbind());
	/* Nothing has read the group so far. */
	EXPECT_TRUE(pg_status(self->fd, id).flags & PERFGROUP_STATUS_UNCOUNTED);
	sample = read_cpu(self->fd, id, 0);
	EXPECT_GT(sample->breaks, 0);
	EXPECT_EQ(PERFGROUP_STATE_GONE, sample->values[0].state);
	EXPECT_GE(sample->values[0].count, 100000);
	box = sample->values[1];
	usleep(100000);
	sample = read_cpu(self->fd, id, 0);
	EXPECT_EQ(PERFGROUP_STATE_OK, sample->values[1].state);
	EXPECT_GE(sample->values[1].count, box.count + 100000);
}

TEST_F(pmus, a_group_that_is_being_made_is_left_no_event)
{
	int id, status = -1;
	pid_t pid;

	ASSERT_TRUE(card_bind());
	spec_on_card(&self->spec, 2);
	test_pmu_member(&self->spec.members[1], "box_0", RATE);
	ASSERT_TRUE(load_write(KNOBS "slow_init", "500"));
	pid = fork();
	if (!pid) {
		usleep(200000);
		_exit(!card_unbind());
	}
	id = pg_start(self->fd, &self->spec);
	waitpid(pid, &status, 0);
	EXPECT_EQ(0, status);
	/* Perf may have waited for both events before it went on with the unbinding. */
	EXPECT_TRUE(id < 0 || pg_status(self->fd, id).flags & PERFGROUP_STATUS_UNCOUNTED);
}

/* The timer is in memory that goes with the PMU. */
static void check_no_rotation_left(struct __test_metadata *_metadata, int fd, struct spec *spec,
				   bool group_ends_first)
{
	int id;

	ASSERT_TRUE(card_bind());
	/* A 32-bit kernel takes this in nanoseconds as a long. */
	ASSERT_TRUE(load_write(
		"/sys/bus/event_source/devices/pgtest_card/perf_event_mux_interval_ms", "2000"));
	spec_on_card(spec, 4);
	id = pg_start(fd, spec);
	ASSERT_GT(id, 0);
	ASSERT_TRUE(eventually(next_rotation() > load_now() + 1500 * MS));
	if (group_ends_first) {
		ASSERT_EQ(0, pg_destroy(fd, id));
		usleep(200000);
		ASSERT_GT(next_rotation(), load_now());
	}
	ASSERT_TRUE(card_unbind());
	EXPECT_EQ(0, next_rotation());
}

TEST_F(pmus, no_rotation_is_left_due)
{
	check_no_rotation_left(_metadata, self->fd, &self->spec, false);
}

TEST_F(pmus, no_rotation_is_left_due_by_a_group_that_has_ended)
{
	check_no_rotation_left(_metadata, self->fd, &self->spec, true);
}

TEST_F(pmus, revocation_races_with_reads_and_teardown)
{
	ASSERT_EQ(0, link_open(&subscriber, 0));
	for (int round = 0; round < 8; round++) {
		int id = start_on_card(self->fd, &self->spec, round % 2), status = -1;
		pid_t pid;

		ASSERT_GT(id, 0);
		pid = fork();
		if (!pid)
			_exit(!card_unbind());
		earlier.size = 0;
		/* Half the rounds read until the PMU is gone, and the others leave early. */
		for (int reads = 0; round < 4 ? !waitpid(pid, &status, WNOHANG) : reads < round;
		     reads++) {
			ASSERT_EQ(0, pg_read(self->fd, id, &totals));
			ASSERT_TRUE(totals_never_fell(&earlier, &totals));
			earlier = totals;
		}
		ASSERT_EQ(0, pg_destroy(self->fd, id));
		waitpid(pid, &status, 0);
		ASSERT_EQ(0, status);
		stream_drain(&stream, &subscriber);
	}
}

static void cycle_last_cpu(int fd, struct spec *spec)
{
	load_set_online(last_cpu, false);
	load_set_online(last_cpu, true);
}

/* It is refused only after both events have been made. */
static void make_mixed_group(int fd, struct spec *spec)
{
	spec_init(spec, 2);
	test_pmu_member(&spec->members[1], "card", RATE);
	spec_on_cpu(spec, 0);
	pg_create(fd, spec);
}

static pid_t start_repeating(void (*step)(int, struct spec *), int fd, struct spec *spec)
{
	pid_t pid = fork();

	while (!pid)
		step(fd, spec);
	return pid;
}

/* Linux 6.1 unregisters a PMU under a lock that hotplug and software events take too. */
TEST_F_TIMEOUT(pmus, revocation_races_with_hotplug_and_software_events, 120)
{
	pid_t cycler = start_repeating(cycle_last_cpu, self->fd, &self->spec);

	EXPECT_TRUE(load_write(KNOBS "slow_init", "10"));
	EXPECT_EQ(0, link_open(&subscriber, 0));
	for (int round = 0; round < 12; round++) {
		int id = start_on_card(self->fd, &self->spec, round % 2);
		/* Not sooner: 6.1 lets events be made on a PMU that is only half registered. */
		pid_t maker = start_repeating(make_mixed_group, self->fd, &self->spec);

		EXPECT_GT(id, 0);
		EXPECT_TRUE(card_unbind());
		stop_child(maker);
		EXPECT_TRUE(pg_status(self->fd, id).flags & PERFGROUP_STATUS_UNCOUNTED);
		EXPECT_EQ(0, pg_destroy(self->fd, id));
	}
	stop_child(cycler);
}

TEST_HARNESS_MAIN
