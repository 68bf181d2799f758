// SPDX-License-Identifier: GPL-2.0-only
/* A PMU that is unregistered under live groups, which perf allows since 6.16. */
#include "awkward_fixture.h"
#include "socket.h"

static struct stream stream;
static struct link subscriber;

static int start_on_card(int fd, struct spec *spec, bool adopt)
{
	int fds[2], id, ret = 0;

	if (!load_write(KNOBS "plugged", "1"))
		return -errno;
	spec_init(spec, 2);
	awkward_member(&spec->members[0], "card", RATE);
	awkward_member(&spec->members[1], "card", RATE);
	spec_on_cpu(spec, 0);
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
	ASSERT_TRUE(load_write(KNOBS "plugged", "0"));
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

TEST_F(awkward, created_members_are_revoked)
{
	check_revoked(_metadata, self->fd, &self->spec, false);
}

TEST_F(awkward, adopted_events_are_revoked)
{
	check_revoked(_metadata, self->fd, &self->spec, true);
}

TEST_F(awkward, revocation_races_with_reads_and_teardown)
{
	ASSERT_EQ(0, link_open(&subscriber, 0));
	for (int round = 0; round < 8; round++) {
		int id = start_on_card(self->fd, &self->spec, round % 2), status = -1;
		pid_t pid;

		ASSERT_GT(id, 0);
		pid = fork();
		if (!pid)
			_exit(!load_write(KNOBS "plugged", "0"));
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

TEST_HARNESS_MAIN
