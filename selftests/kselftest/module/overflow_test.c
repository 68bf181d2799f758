// SPDX-License-Identifier: GPL-2.0-only
/*
 * Triggers on a real driver, under icount: NMIs on the x86 models, and IRQs on arm64. The period is
 * a prime, so that overflows come at every point of what the CPU is doing.
 */
#include <sys/prctl.h>

#include "pmus_fixture.h"
#include "socket.h"

#define PERIOD 100003
#define OVERFLOWS 3000
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define CYCLES_PER_INSTRUCTION (IS_ARM ? 1 : 2)

static struct stream stream;
static struct link subscriber;

static int start_subscribed(int fd, struct spec *spec)
{
	int id = load_pin(0) ?: pg_create(fd, spec);

	if (id < 0)
		return id;
	link_open(&subscriber, 0);
	link_set_buffer(&subscriber, 4 << 20);
	return link_subscribe_to_steps(&subscriber, id) ?: pg_enable(fd, id) ?: id;
}

static void compute(int fd, int id)
{
	load_spin(100 * US);
}

static void take_snapshots(int fd, int id)
{
	for (int i = 0; i < 50; i++)
		pg_read(fd, id, &totals);
}

static void switch_tasks(int fd, int id)
{
	for (int i = 0; i < 20; i++)
		sched_yield();
}

static pid_t start_yielder(void)
{
	pid_t pid = load_pin(0) ?: fork();

	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!pid)
		sched_yield();
	return pid;
}

/* Those of CPU 0. */
static int64_t arm_pmu_interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	int64_t nr = 0;
	char line[512];

	while (fgets(line, sizeof(line), file)) {
		if (strstr(line, "arm-pmu"))
			nr += atoll(strchr(line, ':') + 1);
	}
	fclose(file);
	return nr;
}

/* Each overflow is a sample, or is counted as lost. Returns how many were lost. */
static uint64_t check_overflows(struct __test_metadata *_metadata, int fd, struct spec *spec,
				void (*work)(int fd, int id))
{
	int64_t interrupts = arm_pmu_interrupts(), overflows;
	int id = start_subscribed(fd, spec);
	struct perfgroup_status status;
	struct perfgroup_value *values;

	EXPECT_GT(id, 0);
	for (int turn = 0; turn < 100000 && stream.samples + stream.lost < OVERFLOWS; turn++) {
		work(fd, id);
		stream_drain(&stream, &subscriber);
	}
	EXPECT_EQ(0, pg_disable(fd, id));
	stream_drain(&stream, &subscriber);
	status = pg_status(fd, id);
	EXPECT_EQ(0, pg_read(fd, id, &totals));
	values = first_sample(&totals)->values;
	TH_LOG("%llu periods: %llu samples, %llu of them steps, and %llu lost",
	       values[0].count / PERIOD, status.samples, (unsigned long long)stream.overflow_steps,
	       status.lost);
	EXPECT_GE(status.samples, OVERFLOWS);
	/* Arm's overflow is no NMI: while the kernel has interrupts off, several periods become one. */
	overflows = IS_ARM ? arm_pmu_interrupts() - interrupts : values[0].count / PERIOD;
	/* The trigger starts a moment before the baseline, and stops a moment after the end. */
	EXPECT_LE(llabs(overflows - (int64_t)status.samples), 1);
	EXPECT_LE(status.samples, values[0].count / PERIOD + 1);
	EXPECT_EQ(status.samples, stream.samples + status.lost);
	EXPECT_GT(stream.overflow_steps, 0);
	EXPECT_EQ(0, stream.faults);
	EXPECT_LT(llabs((int64_t)(values[1].count * CYCLES_PER_INSTRUCTION - values[0].count)),
		  values[0].count / 100);
	return status.lost;
}

TEST_F(pmus, overflows_out_of_the_blue)
{
	spec_sample_cycles(&self->spec, PERIOD);
	spec_on_cpu(&self->spec, 0);
	check_overflows(_metadata, self->fd, &self->spec, compute);
}

TEST_F(pmus, overflows_in_a_snapshot)
{
	uint64_t lost;

	spec_sample_cycles(&self->spec, PERIOD);
	spec_on_cpu(&self->spec, 0);
	lost = check_overflows(_metadata, self->fd, &self->spec, take_snapshots);
	/* The snapshot that an NMI interrupts holds the source's lock. An IRQ waits for its end. */
	EXPECT_EQ(!IS_ARM, lost > 0);
}

TEST_F(pmus, overflows_in_a_task_switch_beside_a_split)
{
	pid_t rival = start_yielder();

	clock_member(&self->spec.members[0], 0);
	spec_on_cpu(&self->spec, 0);
	self->spec.create.split = PERFGROUP_SPLIT_THREADS;
	ASSERT_GT(pg_start(self->fd, &self->spec), 0);
	spec_sample_cycles(&self->spec, PERIOD);
	spec_on_cpu(&self->spec, 0);
	check_overflows(_metadata, self->fd, &self->spec, switch_tasks);
	stop_child(rival);
}

/* The driver itself drops an overflow that falls as it takes the event off the PMU. */
TEST_F(pmus, overflows_as_a_thread_is_switched_out)
{
	pid_t rival = start_yielder();
	struct perfgroup_status status;
	int id;

	spec_sample_cycles(&self->spec, PERIOD / 10);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	id = start_subscribed(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	for (int turn = 0; turn < 100000 && stream.samples < OVERFLOWS; turn++) {
		switch_tasks(self->fd, id);
		stream_drain(&stream, &subscriber);
	}
	stop_child(rival);
	ASSERT_EQ(0, pg_disable(self->fd, id));
	stream_drain(&stream, &subscriber);
	status = pg_status(self->fd, id);
	EXPECT_GE(stream.samples, OVERFLOWS);
	EXPECT_EQ(status.samples, stream.samples + status.lost);
	EXPECT_EQ(0, stream.faults);
}

/* Steps wait in the queue when the second subscriber comes, and none of them may reach it. */
TEST_F(pmus, steps_are_sent_only_while_all_accept_them)
{
	static struct stream whole;
	static struct link plain;
	uint64_t steps;
	int id;

	spec_sample_cycles(&self->spec, PERIOD);
	spec_on_cpu(&self->spec, 0);
	id = start_subscribed(self->fd, &self->spec);
	ASSERT_EQ(0, link_open(&plain, 0));
	link_set_buffer(&plain, 4 << 20);
	load_spin(5 * MS);
	ASSERT_EQ(0, link_subscribe(&plain, id));
	load_spin(100 * MS);
	ASSERT_EQ(0, pg_disable(self->fd, id));
	stream_drain(&stream, &subscriber);
	stream_drain(&whole, &plain);
	steps = stream.overflow_steps;
	EXPECT_GT(steps, 0);
	EXPECT_GT(whole.samples, 900);
	EXPECT_EQ(0, whole.overflow_steps);
	EXPECT_EQ(0, memcmp(stream_last(&stream, 0), stream_last(&whole, 0),
			    stream_last(&whole, 0)->size));

	ASSERT_EQ(0, link_call(&plain, PERFGROUP_CMD_UNSUBSCRIBE, id));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	load_spin(100 * MS);
	stream_drain(&stream, &subscriber);
	EXPECT_GT(stream.overflow_steps, steps + 100);
}

static bool is_in(uint64_t key, void (*function)(void))
{
	return key - (uintptr_t)function < 64;
}

static __attribute__((__noinline__)) void loop_here(void)
{
	for (long i = 0; i < 5000000; i++)
		__asm__ __volatile__("");
}

static __attribute__((__noinline__, __aligned__(256))) void loop_there(void)
{
	for (long i = 0; i < 5000001; i++)
		__asm__ __volatile__("");
}

TEST_F(pmus, a_step_has_its_own_address)
{
	void (*const loops[])(void) = { loop_here, loop_there };
	int id;

	spec_sample_cycles(&self->spec, 10 * PERIOD);
	self->spec.members[0].flags = PERFGROUP_MEMBER_EXCLUDE_KERNEL;
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	id = start_subscribed(self->fd, &self->spec);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, pg_enable(self->fd, id));
		loops[!i]();
		loops[i]();
		ASSERT_EQ(0, pg_disable(self->fd, id));
		stream_drain(&stream, &subscriber);
		EXPECT_TRUE(is_in(stream_last(&stream, -1)->key, loops[i]));
	}
	EXPECT_GT(stream.overflow_steps, stream.samples / 2);
}

TEST_F(pmus, a_trigger_reads_adopted_members)
{
	struct perfgroup_value *values = stream_last(&stream, 0)->values;
	int fds[2] = { -1 }, id;

	spec_sample_cycles(&self->spec, PERIOD);
	spec_on_cpu(&self->spec, 0);
	self->spec.create.flags = PERFGROUP_CREATE_ADOPT;
	id = pg_create(self->fd, &self->spec);
	fds[1] = perf_open(&self->spec.members[1], 0, -1);
	EXPECT_EQ(-EINVAL, pg_adopt(self->fd, id, 0, (int[]){ fds[1], fds[1] }));
	ASSERT_EQ(0, pg_adopt(self->fd, id, 0, fds));
	ASSERT_EQ(0, link_open(&subscriber, 0) ?: link_subscribe_to_steps(&subscriber, id));
	ASSERT_EQ(0, load_pin(0) ?: pg_enable(self->fd, id));
	load_spin(50 * MS);
	ASSERT_TRUE(stream_await(&stream, &subscriber, 400));
	EXPECT_LT(llabs((int64_t)(values[1].count * CYCLES_PER_INSTRUCTION - values[0].count)),
		  values[0].count / 100);
}

static bool is_throttled(struct perfgroup_sample *sample)
{
	return (sample->flags & (PERFGROUP_SAMPLE_THROTTLED | PERFGROUP_SAMPLE_TOGETHER)) ==
	       PERFGROUP_SAMPLE_THROTTLED;
}

TEST_F(pmus, a_throttled_trigger_is_flagged_for_good)
{
	long long rate = load_read(SAMPLE_RATE);
	struct perfgroup_sample *sample;
	int id;

	spec_sample_cycles(&self->spec, PERIOD);
	spec_on_cpu(&self->spec, 0);
	id = start_subscribed(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	load_spin(10 * MS);
	ASSERT_TRUE(stream_await(&stream, &subscriber, 20));
	EXPECT_FALSE(stream_last(&stream, 0)->flags & PERFGROUP_SAMPLE_THROTTLED);

	EXPECT_TRUE(load_write(SAMPLE_RATE, "1000"));
	load_spin(50 * MS);
	EXPECT_TRUE(load_write(SAMPLE_RATE, "%lld", rate));
	load_spin(60 * MS);
	stream_drain(&stream, &subscriber);
	sample = read_cpu(self->fd, id, 0);
	EXPECT_LT(sample->values[0].count, sample->values[1].count * CYCLES_PER_INSTRUCTION * 0.9);
	EXPECT_TRUE(is_throttled(sample));
	EXPECT_TRUE(is_throttled(stream_last(&stream, 0)));
}

#ifdef __x86_64__
/* The driver loads a counter with half its range, and carries on from its overflow. */
TEST_F(pmus, a_48_bit_counter_wraps_unseen)
{
	struct perfgroup_sample *sample;
	int id;

	clock_member(&self->spec.members[0], 0);
	self->spec.members[0].config = MODEL_EVENT_FAST;
	spec_on_cpu(&self->spec, 0);
	id = pg_start(self->fd, &self->spec);
	sleep(2);
	sample = read_cpu(self->fd, id, 0);
	EXPECT_GT(sample->values[0].count, 4ULL << 48);
	EXPECT_TRUE(counted_at(&sample->values[0], 1000ULL * MODEL_FAST_RATE));
	EXPECT_EQ(0, sample->breaks);
}
#endif

TEST_F(pmus, a_period_needs_an_interrupt)
{
	load_write(KNOBS "accept_period", "1");
	test_pmu_member(&self->spec.members[0], "big", RATE);
	self->spec.members[0].period = 1000;
	spec_on_cpu(&self->spec, 0);
	EXPECT_EQ(-EOPNOTSUPP, pg_create(self->fd, &self->spec));
	EXPECT_EQ(PERFGROUP_REASON_MEMBER, self->spec.create.reason);
	EXPECT_EQ(0, self->spec.create.error.member);
}

TEST_HARNESS_MAIN
