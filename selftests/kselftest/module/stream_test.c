// SPDX-License-Identifier: GPL-2.0-only
/* Ticks and overflows, as a subscriber gets them. */
#include <linux/hw_breakpoint.h>

#include "fixture.h"
#include "socket.h"

static struct stream stream, second_stream;
static struct link subscriber, second;

/* Subscribes first, so that the stream is whole. */
static int start_streaming(int fd, struct spec *spec)
{
	int id = pg_create(fd, spec);

	if (id < 0 || link_open(&subscriber, 0))
		return -1;
	link_set_buffer(&subscriber, 8 << 20);
	return link_subscribe(&subscriber, id) ?: pg_enable(fd, id) ?: id;
}

TEST_F(device, malformed_requests)
{
	int id = pg_create(self->fd, &self->spec);
	struct link *link = &subscriber;
	long long limit;

	ASSERT_EQ(0, link_open(link, 0));
	link_begin(link, link->family, PERFGROUP_CMD_SUBSCRIBE, 0);
	EXPECT_EQ(-EINVAL, link_finish(link));
	EXPECT_STRNE("", link->refusal);
	mnl_attr_put_u16(link_begin(link, link->family, PERFGROUP_CMD_SUBSCRIBE, 0), PERFGROUP_A_ID,
			 id);
	EXPECT_EQ(-EINVAL, link_finish(link));
	mnl_attr_put_u32(link_begin(link, link->family, PERFGROUP_CMD_SUBSCRIBE, 0),
			 PERFGROUP_A_SEQ, id);
	EXPECT_EQ(-EINVAL, link_finish(link));
	EXPECT_EQ(-EINVAL, link_call(link, PERFGROUP_CMD_GET, id));
	EXPECT_EQ(-EOPNOTSUPP, link_call(link, PERFGROUP_CMD_SAMPLES, id));
	EXPECT_EQ(-ENOENT, link_subscribe(link, id + 1));
	EXPECT_STRNE("", link->refusal);
	EXPECT_EQ(-ENOENT, link_get(link, "selftest"));
	EXPECT_EQ(-ENOTCONN, link_call(link, PERFGROUP_CMD_UNSUBSCRIBE, id));
	limit = set_limit("max_subscribers", 0);
	EXPECT_EQ(-EDQUOT, link_subscribe(link, id));
	EXPECT_TRUE(!!strstr(link->refusal, "max_subscribers"));
	set_limit("max_subscribers", limit);
	EXPECT_EQ(0, pg_status(self->fd, id).subscribers);
	EXPECT_EQ(0, link_subscribe(link, id));
	EXPECT_EQ(-EEXIST, link_subscribe(link, id));
	EXPECT_EQ(1, pg_status(self->fd, id).subscribers);
	EXPECT_EQ(0, link_call(link, PERFGROUP_CMD_UNSUBSCRIBE, id));
}

/* The IPIs that the group sends while @samples more come, or -1 if they do not come. */
static long ipis_during(int fd, int id, int samples)
{
	struct perfgroup_status before = pg_status(fd, id);

	/* Counted from those taken so far, of which some have not arrived yet. */
	if (!before.size || !stream_await(&stream, &subscriber, before.samples + samples))
		return -1;
	return pg_status(fd, id).ipis - before.ipis;
}

TEST_F(device, ticks_send_no_ipis)
{
	int id;

	self->spec.create.interval_ns = MS;
	id = start_streaming(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	/* Starting the other CPUs' timers took some, so the count is alive. */
	EXPECT_GT(pg_status(self->fd, id).ipis, 0);
	EXPECT_EQ(0, ipis_during(self->fd, id, 2000));
	EXPECT_EQ(0, pg_disable(self->fd, id));
	stream_drain(&stream, &subscriber);
	EXPECT_EQ(0, stream.faults);
	EXPECT_GT(stream.passed, 0);
	EXPECT_EQ(pg_status(self->fd, id).samples, stream.samples + stream.lost);
}

TEST_F_TIMEOUT(device, a_threads_timer_follows_it, 180)
{
	pid_t spinner = fork();
	cpu_set_t cpus;
	int id;

	while (!spinner)
		load_spin(1000 * MS);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, spinner, 0);
	self->spec.create.interval_ns = MS;
	id = start_streaming(self->fd, &self->spec);
	EXPECT_GT(id, 0);
	for (int cpu = 1; cpu >= 0; cpu--) {
		uint64_t ran;

		load_pin(!cpu);
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		EXPECT_EQ(0, sched_setaffinity(spinner, sizeof(cpus), &cpus));
		/* The timer moves at the first tick that finds the thread running elsewhere. */
		EXPECT_GE(ipis_during(self->fd, id, 200), 0);
		ran = stream_last(&stream, -1)->values[TASK_CLOCK].count;
		EXPECT_EQ(0, ipis_during(self->fd, id, 1000));
		EXPECT_GT(stream_last(&stream, -1)->values[TASK_CLOCK].count, ran);
	}
	stop_child(spinner);
	EXPECT_EQ(0, stream.faults);
}

/* Otherwise a reader would hold the last rows back for as long as the group is paused. */
TEST_F(device, a_pause_passes_the_last_ticks)
{
	uint64_t tick, samples;
	int id;

	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	self->spec.create.interval_ns = MS;
	id = start_streaming(self->fd, &self->spec);
	ASSERT_TRUE(stream_await(&stream, &subscriber, 10));
	usleep(2000);
	tick = (load_now() - pg_status(self->fd, id).origin_ns) / MS;
	samples = pg_status(self->fd, id).samples;
	while (pg_status(self->fd, id).samples < samples + 3)
		usleep(1000);
	ASSERT_EQ(0, pg_disable(self->fd, id));
	stream_drain(&stream, &subscriber);
	EXPECT_GE(stream.passed, tick);
	EXPECT_EQ(0, stream.faults);
}

TEST_F(device, last_ticks_come_before_any_group_of_a_deleted_name_is_gone)
{
	struct perfgroup_keep keep = { .size = sizeof(keep), .nr_ids = 2, .name = "selftest" };
	uint32_t ids[2];
	pid_t deleter;

	self->spec.create.interval_ns = 3600000 * MS;
	ids[0] = start_streaming(self->fd, &self->spec);
	ids[1] = pg_start(self->fd, &self->spec);
	keep.ids = (uintptr_t)ids;
	ASSERT_EQ(0, link_open(&second, 0));
	ASSERT_EQ(0, link_subscribe(&second, ids[1]));
	ASSERT_EQ(0, pg_call(self->fd, PERFGROUP_IOC_KEEP, &keep));
	deleter = fork();
	if (!deleter)
		_exit(usleep(100000) || pg_delete(self->fd, "selftest"));
	while (!pg_call(self->fd, PERFGROUP_IOC_STATUS,
			&(struct perfgroup_status){ sizeof(struct perfgroup_status), ids[0] }))
		;
	stream_drain(&second_stream, &second);
	stream_drain(&stream, &subscriber);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), second_stream.samples);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), stream.samples);
	EXPECT_GT(second_stream.passed, 0);
	EXPECT_GT(stream.passed, 0);
	waitpid(deleter, NULL, 0);
}

TEST_F(device, no_subscriber_no_timer)
{
	uint64_t samples;
	int id;

	self->spec.create.interval_ns = MS;
	id = pg_start(self->fd, &self->spec);
	usleep(100000);
	EXPECT_EQ(0, pg_status(self->fd, id).samples);
	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, link_subscribe(&subscriber, id));
	EXPECT_TRUE(stream_await(&stream, &subscriber, 10));
	mnl_socket_close(subscriber.socket);
	EXPECT_TRUE(eventually(!pg_status(self->fd, id).subscribers));
	samples = pg_status(self->fd, id).samples;
	usleep(100000);
	EXPECT_EQ(samples, pg_status(self->fd, id).samples);
}

TEST_F(device, a_full_socket_hurts_only_its_owner)
{
	int id;

	self->spec.create.interval_ns = MS;
	id = pg_create(self->fd, &self->spec);
	ASSERT_EQ(0, link_open(&second, 0));
	link_set_buffer(&second, 4096);
	ASSERT_EQ(0, link_subscribe(&second, id));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	ASSERT_EQ(0, link_subscribe(&subscriber, id));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	ASSERT_TRUE(stream_await(&stream, &subscriber, 1500));
	stream_drain(&second_stream, &second);
	ASSERT_TRUE(stream_await(&second_stream, &second, second_stream.samples + 200));
	EXPECT_EQ(0, stream.lost);
	EXPECT_GT(second_stream.lost, 0);
	EXPECT_GE(pg_status(self->fd, id).lost, second_stream.lost);
	EXPECT_EQ(0, stream.faults + second_stream.faults);
}

TEST_F(device, a_reused_port_id_gets_nothing)
{
	struct pollfd wait = { .events = POLLIN };
	struct mnl_socket *heir;
	int id;

	self->spec.create.interval_ns = 200 * US;
	id = start_streaming(self->fd, &self->spec);
	for (int round = 0; round < 10; round++) {
		heir = mnl_socket_open(NETLINK_GENERIC);
		ASSERT_EQ(0, link_open(&second, 0x7e570000 + round));
		ASSERT_EQ(0, link_subscribe(&second, id));
		memset(&second_stream, 0, sizeof(second_stream));
		ASSERT_TRUE(stream_await(&second_stream, &second, 1));
		mnl_socket_close(second.socket);
		ASSERT_EQ(0, mnl_socket_bind(heir, 0, 0x7e570000 + round));
		wait.fd = mnl_socket_get_fd(heir);
		EXPECT_EQ(0, poll(&wait, 1, 60));
		mnl_socket_close(heir);
	}
}

/* Reads each of @ids from @cpu until it is killed. */
static pid_t start_reader(int fd, int cpu, const int *ids, int nr)
{
	static struct totals before[3];
	pid_t pid = fork();

	for (int turn = 0; !pid; turn++) {
		load_pin(cpu);
		if (pg_read(fd, ids[turn % nr], &totals) ||
		    !totals_never_fell(&before[turn % nr], &totals))
			_exit(1);
		memcpy(before[turn % nr].buffer, totals.buffer, totals.size);
		before[turn % nr].size = totals.size;
	}
	return pid;
}

TEST_F_TIMEOUT(device, cpus_read_each_other_through_ticks_migration_and_hotplug, 120)
{
	pid_t spinner = start_spinner(-1), readers[2];
	int ids[3];

	self->spec.create.interval_ns = MS;
	ids[0] = start_streaming(self->fd, &self->spec);
	spec_on_cpu(&self->spec, 1);
	ids[1] = pg_start(self->fd, &self->spec);
	spec_init(&self->spec, NR_USUAL);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, spinner, 0);
	ids[2] = pg_start(self->fd, &self->spec);
	for (int cpu = 0; cpu < 2; cpu++)
		readers[cpu] = start_reader(self->fd, cpu, ids, 3);
	for (int round = 0; round < 8; round++) {
		EXPECT_TRUE(load_set_online(1, round % 2));
		EXPECT_TRUE(stream_await(&stream, &subscriber, stream.samples + 200));
	}
	for (int cpu = 0; cpu < 2; cpu++) {
		EXPECT_EQ(0, waitpid(readers[cpu], NULL, WNOHANG));
		stop_child(readers[cpu]);
	}
	stop_child(spinner);
	EXPECT_EQ(0, stream.faults);
	EXPECT_GT(stream_last(&stream, 1)->breaks, 0);
}

static int signals;

static void count_signal(int number)
{
	__atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
}

TEST_F(device, a_limit_stops_after_exactly_that_many_and_signals)
{
	struct pollfd wait = { self->fd, POLLIN };
	int id;

	signal(SIGIO, count_signal);
	fcntl(self->fd, F_SETOWN, getpid());
	fcntl(self->fd, F_SETFL, O_ASYNC);
	spec_sample_faults(&self->spec, 50, 3);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	id = start_streaming(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	for (int round = 1; round <= 2; round++) {
		EXPECT_EQ(0, poll(&wait, 1, 0));
		load_faults(1000);
		EXPECT_TRUE(eventually(poll(&wait, 1, 0) == 1));
		EXPECT_TRUE(eventually(__atomic_load_n(&signals, __ATOMIC_RELAXED) == round));
		stream_drain(&stream, &subscriber);
		EXPECT_EQ(3 * round, stream.samples);
		EXPECT_EQ(PERFGROUP_STATUS_EXHAUSTED, pg_status(self->fd, id).flags);
		EXPECT_EQ(-EBUSY, pg_enable(self->fd, id));
		if (round == 1) {
			EXPECT_EQ(150, stream_last(&stream, -1)->values[0].count);
			EXPECT_EQ(0, pg_refresh(self->fd, id, 3));
		}
	}
	EXPECT_NE(0, stream_last(&stream, -1)->key);
	EXPECT_TRUE(stream_last(&stream, -1)->flags & PERFGROUP_SAMPLE_OVERFLOW);
	EXPECT_EQ(0, stream.faults + stream.lost);
}

TEST_F(device, period_one_is_limited_and_every_overflow_accounted_for)
{
	long long limit = set_limit("max_overflow_rate", 50);
	struct perfgroup_status status;
	int id;

	spec_sample_faults(&self->spec, 1, 0);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	id = start_streaming(self->fd, &self->spec);
	load_faults(5000);
	EXPECT_EQ(0, pg_disable(self->fd, id));
	set_limit("max_overflow_rate", limit);
	stream_drain(&stream, &subscriber);
	status = pg_status(self->fd, id);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_GT(stream.samples, 0);
	EXPECT_GT(status.lost, 2500);
	EXPECT_EQ(first_sample(&totals)->values[0].count, stream.samples + status.lost);
}

#if defined(__arm__) || defined(__aarch64__)
TEST_F(device, a_breakpoint_trigger_is_refused_on_arm)
{
	self->spec.members[0] = (struct perfgroup_member){ .type = PERF_TYPE_BREAKPOINT,
							   .config1 = (uintptr_t)&signals,
							   .config2 = 4,
							   .period = 1,
							   .bp_type = HW_BREAKPOINT_W };
	EXPECT_EQ(-EOPNOTSUPP, pg_create(self->fd, &self->spec));
	EXPECT_EQ(PERFGROUP_REASON_KERNEL, self->spec.create.reason);
}
#endif

TEST_HARNESS_MAIN
