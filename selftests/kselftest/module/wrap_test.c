// SPDX-License-Identifier: GPL-2.0-only
/* Totals that pass 64 bits. */
#include "pmus_fixture.h"
#include "socket.h"

#define STEP (3ULL << 60)

static struct stream stream;
static struct link subscriber;

static struct perfgroup_wraps wraps_of(const struct perfgroup_sample *sample, int member)
{
	const struct perfgroup_wraps *end = (void *)((char *)sample + sample->size);

	if (!(sample->flags & PERFGROUP_SAMPLE_WRAPPED))
		return (struct perfgroup_wraps){};
	return end[member - sample->nr_values];
}

/* Energy also rises by one each microsecond, which is far less than 2^32. */
static void check_energy(struct __test_metadata *_metadata, const struct perfgroup_sample *sample,
			 uint64_t steps)
{
	EXPECT_EQ(PERFGROUP_STATE_OK, sample->values[0].state);
	EXPECT_EQ(steps * STEP >> 32, sample->values[0].count >> 32);
	EXPECT_EQ(sample->values[0].count, sample->values[0].scaled);
	EXPECT_EQ(steps * 3 / 16, wraps_of(sample, 0).count);
	EXPECT_EQ(steps * 3 / 16, wraps_of(sample, 0).scaled);
	EXPECT_EQ(0, wraps_of(sample, 0).enabled_ns);
	EXPECT_EQ(0, wraps_of(sample, 1).count);
	EXPECT_TRUE(counted_at(&sample->values[1], 1));
	EXPECT_EQ(0, sample->breaks);
}

static void spec_energy(struct spec *spec)
{
	test_pmu_member(&spec->members[0], "box_0", ENERGY);
	test_pmu_member(&spec->members[1], "box_0", RATE);
	spec_on_cpu(spec, last_cpu);
}

static void check_reads(struct __test_metadata *_metadata, int fd, int id)
{
	for (int step = 1; step <= 12; step++) {
		ASSERT_TRUE(load_write(KNOBS "energy_step", "%llu", STEP));
		check_energy(_metadata, read_cpu(fd, id, last_cpu), step);
	}
}

TEST_F(pmus, reads_say_how_often_a_total_has_wrapped)
{
	spec_energy(&self->spec);
	check_reads(_metadata, self->fd, pg_start(self->fd, &self->spec));
}

TEST_F(pmus, an_adopted_wrap_is_not_taken_for_a_reset)
{
	int fds[2], id;

	spec_energy(&self->spec);
	self->spec.create.flags = PERFGROUP_CREATE_ADOPT;
	id = pg_create(self->fd, &self->spec);
	fds[0] = perf_open(&self->spec.members[0], last_cpu, -1);
	fds[1] = perf_open(&self->spec.members[1], last_cpu, fds[0]);
	ASSERT_EQ(0, pg_adopt(self->fd, id, last_cpu, fds));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	check_reads(_metadata, self->fd, id);
}

TEST_F(pmus, so_do_streams)
{
	int id;

	spec_energy(&self->spec);
	self->spec.create.interval_ns = 10 * MS;
	id = pg_start(self->fd, &self->spec);
	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, link_subscribe(&subscriber, id));
	for (int step = 1; step <= 7; step++) {
		uint64_t after;

		ASSERT_TRUE(load_write(KNOBS "energy_step", "%llu", STEP));
		after = load_now() + 10 * MS;
		while (stream_last(&stream, last_cpu)->time_ns < after)
			ASSERT_TRUE(stream_receive(&stream, &subscriber, 5000));
		check_energy(_metadata, stream_last(&stream, last_cpu), step);
	}
}

TEST_F(pmus, an_estimate_wraps_too)
{
	struct perfgroup_sample *sample;
	int id;

	spec_energy(&self->spec);
	id = pg_start(self->fd, &self->spec);
	/* A rival for the two counters, for a while. */
	self->spec.create.id = 0;
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	ASSERT_TRUE(eventually(read_cpu(self->fd, id, last_cpu)->values[0].state ==
			       PERFGROUP_STATE_SCALED));
	ASSERT_EQ(0, pg_destroy(self->fd, self->spec.create.id));
	usleep(50000);
	for (int step = 1; step <= 7; step++) {
		read_cpu(self->fd, id, last_cpu);
		ASSERT_TRUE(load_write(KNOBS "energy_step", "%llu", STEP));
	}
	sample = read_cpu(self->fd, id, last_cpu);
	EXPECT_EQ(PERFGROUP_STATE_SCALED, sample->values[0].state);
	EXPECT_EQ(7 * STEP >> 32, sample->values[0].count >> 32);
	EXPECT_EQ(1, wraps_of(sample, 0).count);
	EXPECT_EQ(1, wraps_of(sample, 0).scaled);
	EXPECT_GE(sample->values[0].scaled, sample->values[0].count);
}

TEST_HARNESS_MAIN
