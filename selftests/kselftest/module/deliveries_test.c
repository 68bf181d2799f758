// SPDX-License-Identifier: GPL-2.0-only
/* Who pays for a subscriber's deliveries, and what it gets after a rest. Needs icount and one CPU. */
#include <linux/filter.h>

#include "tenants.h"

#define OPTMEM_MAX "/proc/sys/net/core/optmem_max"

static void *yielding_thread(void *unused)
{
	for (;;)
		sched_yield();
	return NULL;
}

/* 100 threads that all run in each tick, and give way to everything else. */
static void start_idle_crowd(void)
{
	in_child(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}) &&
		 start_threads(100, yielding_thread) && pause());
}

/* Each of the reader's 28 tables takes 100 samples at each tick. */
TEST_F_TIMEOUT(host, a_readers_subscriptions_leave_the_group_its_ticks, 100)
{
	struct perfgroup_status before, after;

	spec_of_kind(&self->spec, BY_THREAD, 0, MS);
	self->spec.create.history_ns = 100 * MS;
	self->spec.create.options |= PERFGROUP_OPTION_COMPACT_HISTORY;
	group = start_for_readers(device_fd, &self->spec);
	ASSERT_EQ(0, act_as_reader(1000));
	ASSERT_EQ(14, subscribe_many(&subscriber, group, 2, 14));
	ASSERT_EQ(14, subscribe_many(&subscriber, group, 3, 14));
	act_as_root();
	in_child(start_threads(100, yielding_thread) && pause());
	sleep(2);
	before = pg_status(device_fd, group);
	sleep(1);
	after = pg_status(device_fd, group);
	TH_LOG("busy for %llu ms, and %llu ticks missed", (after.busy_ns - before.busy_ns) / MS,
	       after.missed - before.missed);
	EXPECT_LT(after.busy_ns - before.busy_ns, 400 * MS);
	EXPECT_GT(after.samples - before.samples, 950);
}

static bool ask_for_status(int times)
{
	while (times && pg_status(device_fd, group).size)
		times--;
	return !times;
}

TEST_F_TIMEOUT(host, deliveries_beyond_its_share_leave_a_user_its_requests, 100)
{
	pid_t asker;

	spec_of_kind(&self->spec, BY_THREAD, 0, MS);
	for (size_t i = 0; i < ARRAY_SIZE(kept_names); i++) {
		group = pg_start(device_fd, &self->spec);
		ASSERT_EQ(0, pg_keep(device_fd, group, kept_names[i], READERS));
		ASSERT_EQ(0, act_as_reader(1000));
		ASSERT_EQ(20, subscribe_many(&subscriber, group, 2, 20));
		act_as_root();
	}
	/* These must not keep a flush, and so the group's lock, waiting for the CPU. */
	start_idle_crowd();
	sleep(1);
	asker = in_child(!act_as_reader(1000) && ask_for_status(100));
	sleep(1);
	EXPECT_TRUE(has_succeeded(asker));
}

static int start_crowded_split(struct spec *spec)
{
	start_idle_crowd();
	spec_of_kind(spec, BY_THREAD, 0, 10 * MS);
	return start_for_readers(device_fd, spec);
}

/* Sockets of uid 1000, whose filter searches a datagram 2,000 times and then keeps @bytes of it. */
static bool subscribe_with_costly_filters(int *fds, int nr, uint32_t bytes)
{
	static struct sock_filter code[4001];
	struct sock_fprog program = { ARRAY_SIZE(code), code };
	long long optmem = load_read(OPTMEM_MAX);
	static struct link link;
	bool ok = true;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(code); i += 2) {
		code[i] =
			(struct sock_filter)BPF_STMT(BPF_LD | BPF_IMM, NLMSG_HDRLEN + GENL_HDRLEN);
		code[i + 1] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
							   SKF_AD_OFF + SKF_AD_NLATTR);
	}
	/* X, the type to search for, is 0 at the start, and no attribute has that. */
	code[ARRAY_SIZE(code) - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, bytes);
	load_write(OPTMEM_MAX, "%d", 1 << 20);
	for (int i = 0; i < nr && ok; i++) {
		ok = !act_as_reader(1000) && subscribe_many(&link, group, 1, 1);
		act_as_root();
		link_set_buffer(&link, 32 << 20);
		fds[i] = mnl_socket_get_fd(link.socket);
		ok &= !setsockopt(fds[i], SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
	}
	load_write(OPTMEM_MAX, "%lld", optmem);
	return ok;
}

/* Opens the test's own subscriber, with room for all that it is sent. */
static bool subscribe_as(uid_t uid, int id, uint32_t every)
{
	if (link_open(&subscriber, 0))
		return false;
	link_set_buffer(&subscriber, 32 << 20);
	return !act_as_reader(uid) && !link_subscribe_every(&subscriber, id, every) &&
	       !act_as_root();
}

TEST_F_TIMEOUT(host, a_costly_filter_is_not_charged_to_other_readers, 100)
{
	int fds[2];

	group = start_crowded_split(&self->spec);
	ASSERT_EQ(0, act_as_reader(1001));
	ASSERT_EQ(20, subscribe_many(&subscriber, group, 1, 20));
	act_as_root();
	ASSERT_TRUE(subscribe_as(1001, group, 1));
	ASSERT_TRUE(subscribe_with_costly_filters(fds, ARRAY_SIZE(fds), UINT32_MAX));
	sleep(4);
	pg_disable(device_fd, group);
	stream_drain(&stream, &subscriber);
	EXPECT_GT(stream.samples, 390);
	/* The CPU's seq started with the first subscriber, and not with this one. */
	EXPECT_LT(stream.lost, 10);
}

/* What such a filter refuses stays in the backlog, and is offered again at each flush. */
TEST_F_TIMEOUT(host, a_filter_that_refuses_everything_is_charged_too, 100)
{
	uint64_t busy;
	int fds[40];

	group = start_crowded_split(&self->spec);
	ASSERT_TRUE(subscribe_with_costly_filters(fds, ARRAY_SIZE(fds), 0));
	sleep(3);
	busy = pg_status(device_fd, group).busy_ns;
	sleep(4);
	busy = pg_status(device_fd, group).busy_ns - busy;
	TH_LOG("busy for %llu ms a second", busy / 4 / MS);
	EXPECT_LT(busy / 4, 400 * MS);
}

static int reads_in_two_seconds(void)
{
	uint64_t end = load_now() + 2000 * MS;
	int nr = 0;

	act_as_reader(1001);
	while (load_now() < end && !pg_read(device_fd, group, &totals))
		nr++;
	act_as_root();
	return nr;
}

/* A read of a split runs the flush, and with it the filters of other users' sockets. */
TEST_F_TIMEOUT(host, a_costly_filter_is_not_charged_to_other_users_reads, 100)
{
	int fds[8], alone, beside;

	group = start_crowded_split(&self->spec);
	usleep(100000);
	alone = reads_in_two_seconds();
	ASSERT_TRUE(subscribe_with_costly_filters(fds, ARRAY_SIZE(fds), 0));
	sleep(2);
	beside = reads_in_two_seconds();
	TH_LOG("%d reads alone, and %d beside the filters", alone, beside);
	EXPECT_GT(alone, 100);
	EXPECT_GT(beside, alone / 3);
}

/* The filters make their user rest again and again, also within the ticks of its slow socket. */
TEST_F_TIMEOUT(host, a_tick_that_a_rest_cut_short_is_not_sent, 100)
{
	struct perfgroup_sample *last = stream_last(&stream, 0), first = {};
	/* Out of step with the split's 10 ms, so that some ticks fall into the user's rests. */
	const uint64_t interval_ns = 103 * MS / 10;
	int fds[8], plain, early = 0;

	self->spec.create.interval_ns = interval_ns;
	self->spec.create.history_ns = 10 * interval_ns;
	plain = pg_start(device_fd, &self->spec);
	ASSERT_EQ(0, pg_keep(device_fd, plain, kept_names[1], READERS));
	group = start_crowded_split(&self->spec);
	ASSERT_TRUE(subscribe_as(1000, plain, 10));
	ASSERT_TRUE(subscribe_with_costly_filters(fds, ARRAY_SIZE(fds), 0));
	for (uint64_t end = load_now() + 8000 * MS; load_now() < end;) {
		if (!stream_receive(&stream, &subscriber, 100) || !last->seq)
			continue;
		if (!first.seq)
			first = *last;
		early += last->time_ns + 5 * MS <
			 first.time_ns + (last->tick - first.tick) * 10 * interval_ns;
	}
	TH_LOG("%llu ticks came, and %llu were lost", (unsigned long long)stream.samples,
	       (unsigned long long)stream.lost);
	EXPECT_EQ(0, early);
	EXPECT_GT(stream.samples, 15);
	EXPECT_GT(stream.lost, 5);
	EXPECT_EQ(last->tick - first.tick, last->seq - first.seq);
}

/* Its first tick is 100 s away, so all that it gets is the catching up. */
TEST_F_TIMEOUT(host, a_slow_reader_catches_up_on_every_account_after_a_rest, 100)
{
	int fds[2];

	group = start_crowded_split(&self->spec);
	ASSERT_TRUE(subscribe_as(1000, group, 10000));
	ASSERT_TRUE(subscribe_with_costly_filters(fds, ARRAY_SIZE(fds), UINT32_MAX));
	sleep(3);
	close(fds[0]);
	close(fds[1]);
	sleep(4);
	EXPECT_FALSE(pg_status(device_fd, group).flags & PERFGROUP_STATUS_BACKLOG);
	stream_drain(&stream, &subscriber);
	EXPECT_GE(stream.accounts, 100);
}

TEST_HARNESS_MAIN
