// SPDX-License-Identifier: GPL-2.0-only
/* Triggers on a PMU like x86's: in NMIs at the worst moments, throttled, or without an interrupt. */
#include "awkward_fixture.h"
#include "socket.h"

#define OVERFLOWS 300
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

static struct stream stream;
static struct link subscriber;

static int start_subscribed(int fd, struct spec *spec)
{
	int id = pg_create(fd, spec);

	if (id < 0)
		return id;
	return link_open(&subscriber, 0)	       ?:
		       link_subscribe(&subscriber, id) ?:
		       pg_enable(fd, id)	       ?:
							 id;
}

/* Each poke is one count and one overflow, so each is a sample or is counted as lost. */
static void check_pokes(struct __test_metadata *_metadata, int fd, struct spec *spec, int places)
{
	long long overflows = -load_read(KNOBS "overflows");
	int id = start_subscribed(fd, spec);
	struct perfgroup_status status;
	uint64_t counted = 0;

	ASSERT_GT(id, 0);
	load_write(KNOBS "poke_in", "%d", places);
	for (int turn = 0; turn < 5000 && load_read(KNOBS "overflows") + overflows < OVERFLOWS;
	     turn++) {
		ASSERT_EQ(0, pg_read(fd, id, &totals));
		ASSERT_TRUE(totals_never_fell(&earlier, &totals));
		earlier = totals;
		load_spin(places == POKE_IN_TIMER ? MS : 0);
		usleep(100);
		stream_drain(&stream, &subscriber);
	}
	load_write(KNOBS "poke_in", "0");
	usleep(20000);
	ASSERT_EQ(0, pg_disable(fd, id));
	overflows += load_read(KNOBS "overflows");
	stream_drain(&stream, &subscriber);
	status = pg_status(fd, id);
	ASSERT_EQ(0, pg_read(fd, id, &totals));
	samples_for_each(sample, &totals) {
		counted += sample->values[0].count;
		EXPECT_TRUE(counted_at(&sample->values[1], 1));
	}
	TH_LOG("%lld overflows, %llu lost", overflows, (unsigned long long)status.lost);
	EXPECT_GE(overflows, OVERFLOWS);
	EXPECT_EQ(overflows, counted);
	EXPECT_EQ(overflows, stream.samples + status.lost);
	EXPECT_EQ(overflows, status.samples);
	EXPECT_EQ(0, stream.faults);
#ifdef __x86_64__
	/* The snapshot that the NMI interrupts holds the source's lock. */
	if (places == POKE_IN_READ) {
		EXPECT_GT(status.lost, 0);
		return;
	}
#endif
	EXPECT_GT(stream.samples, 0);
}

TEST_F(awkward, overflows_out_of_the_blue)
{
	spec_sample_pokes(&self->spec);
	check_pokes(_metadata, self->fd, &self->spec, POKE_IN_TIMER);
}

TEST_F(awkward, overflows_in_a_snapshot)
{
	spec_sample_pokes(&self->spec);
	check_pokes(_metadata, self->fd, &self->spec, POKE_IN_READ);
}

TEST_F(awkward, overflows_in_a_task_switch_beside_a_split)
{
	awkward_member(&self->spec.members[0], "cpu", RATE);
	self->spec.create.split = PERFGROUP_SPLIT_THREADS;
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	spec_sample_pokes(&self->spec);
	check_pokes(_metadata, self->fd, &self->spec, POKE_IN_SWITCH | POKE_IN_READ);
}

#ifdef __x86_64__
/* An IRQ would come only once the events had left. */
TEST_F(awkward, overflows_as_a_thread_is_switched_out)
{
	spec_sample_pokes(&self->spec);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	check_pokes(_metadata, self->fd, &self->spec, POKE_IN_SWITCH);
}
#endif

static bool trigger_is_short(struct perfgroup_sample *sample)
{
	return sample->values[0].count + 50000 < sample->values[1].count;
}

static bool is_throttled(struct perfgroup_sample *sample)
{
	return (sample->flags & (PERFGROUP_SAMPLE_THROTTLED | PERFGROUP_SAMPLE_TOGETHER)) ==
	       PERFGROUP_SAMPLE_THROTTLED;
}

TEST_F(awkward, a_throttled_trigger_is_flagged_for_good)
{
	int id;

	awkward_member(&self->spec.members[0], "cpu", RATE);
	awkward_member(&self->spec.members[1], "cpu", RATE);
	self->spec.members[0].period = 500;
	spec_on_cpu(&self->spec, 0);
	id = start_subscribed(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	ASSERT_TRUE(stream_await(&stream, &subscriber, 20));
	EXPECT_FALSE(stream_last(&stream, 0)->flags & PERFGROUP_SAMPLE_THROTTLED);
	EXPECT_TRUE(counted_at(&read_cpu(self->fd, id, 0)->values[0], 1));

	load_write(KNOBS "throttle", "1");
	ASSERT_TRUE(eventually(trigger_is_short(read_cpu(self->fd, id, 0))));
	load_write(KNOBS "throttle", "0");
	stream_drain(&stream, &subscriber);
	ASSERT_TRUE(stream_await(&stream, &subscriber, stream.samples + 20));
	EXPECT_TRUE(is_throttled(stream_last(&stream, 0)));
	EXPECT_TRUE(is_throttled(read_cpu(self->fd, id, 0)));
}

/* The test PMU only imitates perf's throttling. This is the real one. */
TEST_F(awkward, so_is_one_that_perf_itself_throttles)
{
	long long rate = load_read(SAMPLE_RATE);
	pid_t spinner = start_spinner(0);
	int id;

	self->spec.members[0].period = 200 * US;
	spec_on_cpu(&self->spec, 0);
	EXPECT_TRUE(load_write(SAMPLE_RATE, "100"));
	id = start_subscribed(self->fd, &self->spec);
	EXPECT_TRUE(stream_await(&stream, &subscriber, 20));
	EXPECT_TRUE(is_throttled(read_cpu(self->fd, id, 0)));
	pg_destroy(self->fd, id);
	load_write(SAMPLE_RATE, "%lld", rate);
	stop_child(spinner);
}

TEST_F(awkward, a_period_needs_an_interrupt)
{
	load_write(KNOBS "accept_period", "1");
	awkward_member(&self->spec.members[0], "big", RATE);
	self->spec.members[0].period = 1000;
	spec_on_cpu(&self->spec, 0);
	EXPECT_EQ(-EOPNOTSUPP, pg_create(self->fd, &self->spec));
	EXPECT_EQ(PERFGROUP_REASON_MEMBER, self->spec.create.reason);
	EXPECT_EQ(0, self->spec.create.error.member);
}

TEST_HARNESS_MAIN
