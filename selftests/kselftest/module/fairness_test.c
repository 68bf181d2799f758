// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a group, its target or its readers leave to everybody else. Needs icount, one CPU, memory
 * cgroups, userfaultfd, BPF and the test module.
 */
#include <linux/bpf.h>
#include <linux/userfaultfd.h>

#include "tenants.h"

#define RCU "/sys/kernel/rcu_"
#define MIB (1 << 20)

static char *withheld;

static bool enter_cgroup(void)
{
	return load_write(CGROUP "/cgroup.procs", "0");
}

/* Makes memory that nobody provides, so that a copy to it lasts until the process is killed. */
static bool withhold_memory(void)
{
	int fd = syscall(SYS_userfaultfd, 0);
	struct uffdio_register range = { .range.len = 4 * MIB,
					 .mode = UFFDIO_REGISTER_MODE_MISSING };

	withheld = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	range.range.start = (uintptr_t)withheld;
	return !ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) &&
	       !ioctl(fd, UFFDIO_REGISTER, &range);
}

static void *idle_thread(void *unused)
{
	pause();
	return NULL;
}

/* Perf copies a count to its reader under the mutex of that task's events. */
static bool hold_own_events(const struct perfgroup_member *member)
{
	raise(SIGSTOP);
	return withhold_memory() && read(perf_open(member, -1, -1), withheld, 4096) > 0;
}

/* Returns the target of a kept group, whose lock is held until that target is killed. */
static pid_t stall_a_group(struct spec *spec)
{
	pid_t target = in_child(hold_own_events(spec->members));

	waitpid(target, NULL, WUNTRACED);
	spec_of_kind(spec, ON_PROCESS, target, 0);
	group = start_for_readers(device_fd, spec);
	kill(target, SIGCONT);
	usleep(100000);
	in_child(pg_read(device_fd, group, &totals));
	usleep(100000);
	return target;
}

/* Without waiting for the acknowledgement, which must be there once the request is sent. */
static int subscribe_at_once(uid_t uid)
{
	struct nlmsghdr *header;
	uint32_t seq;

	if (act_as_reader(uid) || link_open(&subscriber, 0))
		return -EIO;
	header = link_begin(&subscriber, subscriber.family, PERFGROUP_CMD_SUBSCRIBE, 0);
	mnl_attr_put_u32(header, PERFGROUP_A_ID, group);
	mnl_socket_sendto(subscriber.socket, header, header->nlmsg_len);
	return link_take_ack(&subscriber, &seq);
}

TEST_F(host, a_stalled_group_keeps_no_other_user_of_netlink_waiting)
{
	pid_t target, waiter, driver, other;

	ASSERT_EQ(0, system("insmod ${TEST_MODULE:-/lib/modules/perfgroup_test.ko}"));
	target = stall_a_group(&self->spec);
	waiter = in_child(!subscribe_at_once(1000));
	usleep(100000);
	driver = in_child(load_write("/sys/module/perfgroup_test/parameters/visit_netlink", "1"));
	usleep(100000);
	other = in_child(!link_open(&subscriber, 0) && !link_get(&subscriber, "selftest") &&
			 !link_get(&subscriber, NULL));
	usleep(100000);
	EXPECT_TRUE(has_succeeded(driver));
	EXPECT_TRUE(has_succeeded(other));
	EXPECT_EQ(0, waitpid(waiter, NULL, WNOHANG));
	stop_child(target);
	EXPECT_TRUE(eventually(has_succeeded(waiter)));
	EXPECT_EQ(0, system("sleep 0.1; rmmod perfgroup_test"));
}

TEST_F(host, a_request_is_answered_when_its_group_dies_meanwhile)
{
	pid_t target = stall_a_group(&self->spec), killed, waiter;

	killed = in_child(subscribe_at_once(1001));
	usleep(100000);
	waiter = in_child(subscribe_at_once(1000) == -ENOENT);
	usleep(100000);
	in_child(pg_delete(device_fd, "selftest"));
	usleep(100000);
	stop_child(killed);
	usleep(100000);
	stop_child(target);
	EXPECT_TRUE(eventually(has_succeeded(waiter)));
}

/* As a container runtime does, unless it is told to hand the device on. */
static bool forbid_devices(void)
{
	struct bpf_insn refuse[] = { { BPF_ALU64 | BPF_MOV | BPF_K }, { BPF_JMP | BPF_EXIT } };
	union bpf_attr load = {}, attach = {};

	load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	load.insns = (uintptr_t)refuse;
	load.insn_cnt = ARRAY_SIZE(refuse);
	load.license = (uintptr_t) "GPL";
	attach.attach_bpf_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	attach.target_fd = open(CGROUP, O_RDONLY);
	attach.attach_type = BPF_CGROUP_DEVICE;
	return !syscall(SYS_bpf, BPF_PROG_ATTACH, &attach, sizeof(attach));
}

TEST_F(host, a_container_in_the_hosts_namespaces_needs_the_device_too)
{
	pid_t child;

	group = start_for_readers(device_fd, &self->spec);
	ASSERT_TRUE(forbid_devices());
	child = in_child(enter_cgroup() && !close(device_fd) && subscribe_at_once(1000) == -EPERM);
	EXPECT_TRUE(eventually(has_succeeded(child)));
}

/* A split by thread, with 2.6 KB for each. */
static int start_wide_split(struct spec *spec, uint64_t interval)
{
	spec_init(spec, PERFGROUP_MAX_MEMBERS);
	spec->create.split = PERFGROUP_SPLIT_THREADS;
	spec->create.interval_ns = interval;
	return start_for_readers(device_fd, spec);
}

static void *read_into_withheld(void *unused)
{
	struct perfgroup_read request = { sizeof(request), group, (uintptr_t)withheld, 4 * MIB };

	pg_call(device_fd, PERFGROUP_IOC_READ, &request);
	return NULL;
}

TEST_F(host, stalled_reads_are_charged_to_the_reader_and_bounded)
{
	pid_t other;

	group = start_wide_split(&self->spec, 0);
	ASSERT_TRUE(start_threads(300, idle_thread));
	in_child(enter_cgroup() && withhold_memory() && !act_as_reader(1000) &&
		 start_threads(100, read_into_withheld) && pause());
	sleep(3);
	EXPECT_GT(load_read(CGROUP "/memory.current"), 16 * MIB);
	EXPECT_LT(load_read(CGROUP "/memory.current"), 32 * MIB);
	other = in_child(!act_as_reader(1001) && pg_read(device_fd, group, &totals) == -ENOSPC);
	EXPECT_TRUE(eventually(has_succeeded(other)));
}

#define LOOP_THREADS 20

struct loop {
	int command; /* an ioctl, or PERFGROUP_CMD_SUBSCRIBE */
	long rounds;
};

static struct loop *loop;

static bool do_one_round(struct link *link)
{
	struct perfgroup_history history = { .size = sizeof(history), .id = group };

	if (loop->command == PERFGROUP_IOC_READ)
		return !pg_read(device_fd, group, &totals);
	if (loop->command == PERFGROUP_IOC_STATUS)
		return pg_status(device_fd, group).size;
	if (loop->command == PERFGROUP_IOC_HISTORY)
		return pg_call(device_fd, PERFGROUP_IOC_HISTORY, &history) == -ENOSPC;
	return !link_subscribe_every(link, group, 1000) &&
	       !link_call(link, PERFGROUP_CMD_UNSUBSCRIBE, group);
}

static void *loop_thread(void *unused)
{
	struct link link;

	link_open(&link, 0);
	while (do_one_round(&link))
		__atomic_add_fetch(&loop->rounds, 1, __ATOMIC_RELAXED);
	_exit(1);
}

static double cpu_seconds(pid_t pid)
{
	struct timespec time = {};
	clockid_t clock;

	clock_getcpuclockid(pid, &clock);
	clock_gettime(clock, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* The share includes what the loop spends outside the group's lock, such as a read's copy. */
TEST_F_TIMEOUT(host, a_loop_of_requests_takes_a_part_of_the_time, 100)
{
	static const int commands[] = { PERFGROUP_IOC_READ, PERFGROUP_IOC_STATUS,
					PERFGROUP_IOC_HISTORY, PERFGROUP_CMD_SUBSCRIBE };

	loop = mmap(NULL, sizeof(*loop), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	spec_of_kind(&self->spec, BY_THREAD, 0, 100 * MS);
	self->spec.create.history_ns = 1000 * MS;
	group = start_for_readers(device_fd, &self->spec);
	ASSERT_TRUE(start_threads(100, idle_thread));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		uint64_t start;
		double percent;
		pid_t child;

		loop->command = commands[i];
		child = in_child(!act_as_reader(1000 + i) &&
				 start_threads(LOOP_THREADS, loop_thread) && pause());
		usleep(300000);
		percent = cpu_seconds(child);
		loop->rounds = 0;
		usleep(300000);
		percent = (cpu_seconds(child) - percent) / 0.003;
		TH_LOG("loop %zu takes %.1f%% for %ld rounds", i, percent, loop->rounds);
		EXPECT_TRUE(percent < 50);
		EXPECT_GT(loop->rounds, 100);
		EXPECT_LT(loop->rounds, 300 * MS / (40 * US));
		EXPECT_EQ(0, act_as_reader(2000));
		start = load_now();
		EXPECT_EQ(0, pg_read(device_fd, group, &totals));
		EXPECT_LT(load_now() - start, 20 * MS);
		act_as_root();
		EXPECT_EQ(0, waitpid(child, NULL, WNOHANG));
		stop_child(child);
	}
}

static void *brief_thread(void *unused)
{
	pthread_detach(pthread_self());
	return NULL;
}

TEST_F_TIMEOUT(host, idle_sockets_take_nothing_from_other_groups, 100)
{
	struct perfgroup_status status;
	int recorder;

	set_limit("max_memory_mb", 32);
	self->spec.create.interval_ns = MS;
	self->spec.create.history_ns = 60000 * MS;
	recorder = pg_start(device_fd, &self->spec);
	group = start_wide_split(&self->spec, 100 * MS);
	ASSERT_EQ(0, act_as_reader(1000));
	EXPECT_GE(subscribe_many(&subscriber, group, 1, 32), 32);
	act_as_root();
	for (int i = 0; i < 60; i++) {
		ASSERT_TRUE(start_threads(10, brief_thread));
		usleep(20000);
	}
	sleep(2);
	EXPECT_TRUE(pg_status(device_fd, group).flags & PERFGROUP_STATUS_BACKLOG);
	status = pg_status(device_fd, recorder);
	EXPECT_FALSE(status.flags & PERFGROUP_STATUS_HISTORY_CUT);
	EXPECT_GT(status.history_held_ns, 3000 * MS);
	EXPECT_GT(pg_create(device_fd, &self->spec), 0);
	ASSERT_EQ(0, act_as_reader(1001));
	EXPECT_EQ(1, subscribe_many(&subscriber, group, 2, 1));
}

TEST_F(host, the_maker_pays_for_the_queues)
{
	self->spec.create.interval_ns = 100 * US;
	group = start_for_readers(device_fd, &self->spec);
	ASSERT_TRUE(enter_cgroup());
	ASSERT_EQ(0, subscribe_at_once(1000));
	EXPECT_TRUE(stream_await(&stream, &subscriber, 1));
	EXPECT_LT(load_read(CGROUP "/memory.current"), MIB / 2);
}

TEST_F(host, a_slow_reader_pays_for_its_table)
{
	group = start_wide_split(&self->spec, 1000 * MS);
	ASSERT_EQ(1, subscribe_many(&subscriber, group, 1, 1));
	ASSERT_TRUE(start_threads(500, idle_thread));
	/* A thread has a sample once it has run, and a tick or a read has passed that on. */
	sleep(2);
	in_child(enter_cgroup() && !act_as_reader(1000) &&
		 subscribe_many(&subscriber, group, 100, 1) && pause());
	usleep(500000);
	EXPECT_EQ(2, pg_status(device_fd, group).subscribers);
	EXPECT_GT(load_read(CGROUP "/memory.current"), 3 * MIB / 2);
}

/* On PREEMPT_RT perf waits for a grace period as it frees each event. */
static void destroy_quickly(const int *ids, size_t nr)
{
	long long normal = load_read(RCU "normal"), expedited = load_read(RCU "expedited");

	load_write(RCU "normal", "0");
	load_write(RCU "expedited", "1");
	for (size_t i = 0; i < nr; i++)
		pg_destroy(device_fd, ids[i]);
	load_write(RCU "normal", "%lld", normal);
	load_write(RCU "expedited", "%lld", expedited);
}

/* Each tick of the heavy groups is a sleeping read of 12,800 events. */
TEST_F_TIMEOUT(host, heavy_groups_stop_no_ticks_but_their_own, 100)
{
	pid_t target = in_child(start_threads(200, idle_thread) && pause());
	struct perfgroup_status before, after;
	int light, heavy[3];

	self->spec.create.interval_ns = MS;
	self->spec.create.history_ns = 100 * MS;
	usleep(100000);
	light = pg_create(device_fd, &self->spec);
	spec_init(&self->spec, PERFGROUP_MAX_MEMBERS);
	spec_on_task(&self->spec, PERFGROUP_TARGET_PROCESSES, target, PERFGROUP_CREATE_INHERIT);
	self->spec.create.interval_ns = MS;
	self->spec.create.history_ns = 100 * MS;
	for (size_t i = 0; i < ARRAY_SIZE(heavy); i++)
		heavy[i] = pg_create(device_fd, &self->spec);
	for (size_t i = 0; i < ARRAY_SIZE(heavy); i++)
		ASSERT_EQ(0, pg_enable(device_fd, heavy[i]));
	ASSERT_EQ(0, pg_enable(device_fd, light));
	before = pg_status(device_fd, *heavy);
	sleep(2);
	after = pg_status(device_fd, *heavy);
	TH_LOG("a heavy group was busy for %llu ms", (after.busy_ns - before.busy_ns) / MS);
	EXPECT_GT(after.busy_ns - before.busy_ns, 150 * MS);
	EXPECT_LT(after.busy_ns - before.busy_ns, 400 * MS);
	after = pg_status(device_fd, light);
	EXPECT_GT(after.samples, 1980);
	EXPECT_LT(after.missed, 20);
	destroy_quickly(heavy, ARRAY_SIZE(heavy));
}

TEST_HARNESS_MAIN
