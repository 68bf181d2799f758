// SPDX-License-Identifier: GPL-2.0-only
/* Streams, as an agent reads them. It needs root, the module, the command and two CPUs. */
#include <linux/netlink.h>
#include <malloc.h>
#include <math.h>
#include <perfgroup.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "check.h"
#include "no_memory.h"

#define CGROUP "/sys/fs/cgroup/library"

#define CONFIG(...)                                                                         \
	(&(struct perfgroup_stream_config){ .size = sizeof(struct perfgroup_stream_config), \
					    __VA_ARGS__ })

/* An event loop, and what it has seen. */
struct agent {
	struct perfgroup_stream *stream;
	int epoll_fd;
	uint64_t time_ns, intervals, lost;
	uint64_t total; /* of the first event */
	void (*on_row)(const struct perfgroup_row *row);
};

static uint64_t sums[4];

/* If set, the module seems to refuse every group with this errno. */
static int create_errno;

/* The group that this thread has enabled last. */
static __thread int enabled_fd;
static __thread uint32_t enabled_id;

__typeof__(ioctl) __real_ioctl;

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	if (request == PERFGROUP_IOC_ENABLE) {
		enabled_fd = fd;
		enabled_id = ((struct perfgroup_enable *)argument)->id;
	}
	if (!create_errno || request != PERFGROUP_IOC_CREATE)
		return __real_ioctl(fd, request, argument);
	errno = create_errno;
	return -1;
}

static struct agent agent_of(int error, struct perfgroup_stream *stream)
{
	struct agent agent = { .stream = stream, .epoll_fd = epoll_create1(0) };

	if (error)
		printf("# %s\n", perfgroup_stream_error(stream));
	CHECK_IS(error, 0);
	/* By edges, which is the harder way. */
	CHECK(!epoll_ctl(agent.epoll_fd, EPOLL_CTL_ADD, perfgroup_stream_fd(stream),
			 &(struct epoll_event){ .events = EPOLLIN | EPOLLET }));
	return agent;
}

static struct agent agent_create(const struct perfgroup_stream_config *config)
{
	struct perfgroup_stream *stream;
	int error = perfgroup_stream_create(&stream, config);

	return agent_of(error, stream);
}

/* Takes @nr intervals, and returns 1; or what has ended the stream. */
static int agent_take(struct agent *agent, uint64_t nr)
{
	while (nr) {
		const struct perfgroup_interval *interval;
		int result = perfgroup_stream_next(agent->stream, &interval);

		if (result == -EAGAIN) {
			CHECK_IS(epoll_wait(agent->epoll_fd, &(struct epoll_event){}, 1, 100000),
				 1);
			continue;
		}
		if (result != 1)
			return result;
		CHECK(interval->time_ns >= agent->time_ns);
		CHECK_WITHIN(interval->monotonic_ns, 1, load_now());
		CHECK_WITHIN(interval->realtime_ns / 1e9, time(NULL) - 300, time(NULL) + 2);
		agent->time_ns = interval->time_ns;
		agent->lost += interval->lost;
		agent->intervals++;
		nr--;
		for (size_t i = 0; i < interval->nr_rows; i++) {
			const struct perfgroup_row *row = interval->rows[i];

			CHECK(row->event == perfgroup_stream_event(agent->stream, row->index));
			if (row->index)
				continue;
			agent->total += row->count.count;
			if (agent->on_row)
				agent->on_row(row);
		}
	}
	return 1;
}

static void agent_finish(struct agent *agent)
{
	CHECK_IS(perfgroup_stream_stop(agent->stream), 0);
	CHECK_IS(agent_take(agent, UINT64_MAX), 0);
	CHECK_IS(agent_take(agent, 1), 0);
	perfgroup_stream_close(agent->stream);
	close(agent->epoll_fd);
}

static void sum_by_cpu(const struct perfgroup_row *row)
{
	CHECK(row->cpu == 0 || row->cpu == 1);
	CHECK(row->count.state == PERFGROUP_COUNT_OK && row->value == row->count.count);
	CHECK(!row->margin && !row->tid && !row->comm && !row->cgroup);
	sums[row->cpu] += row->count.scaled;
}

static void cpus_after_dropping_privileges(void)
{
	struct agent agent =
		agent_create(CONFIG(.events = WORK ",cpu-clock", .cpus = "0-1",
				    .interval_ns = 10 * MS, .flags = PERFGROUP_STREAM_PER_CPU));

	CHECK(!seteuid(NOBODY));
	agent.on_row = sum_by_cpu;
	for (int i = 0; i < 6; i++) {
		load_pin(i % 2);
		check_work(i % 2 ? 100 : 10);
		CHECK_IS(agent_take(&agent, 2), 1);
	}
	CHECK_HAS(perfgroup_stream_event(agent.stream, 1)->unit, "msec");
	CHECK(!perfgroup_stream_event(agent.stream, 2));
	while (agent.total < 330)
		CHECK_IS(agent_take(&agent, 1), 1);
	CHECK_IS(perfgroup_stream_stop(agent.stream), -EPERM);
	CHECK_HAS(perfgroup_stream_error(agent.stream), "CAP_PERFMON");
	CHECK_IS(agent_take(&agent, UINT64_MAX), -EPERM);
	perfgroup_stream_close(agent.stream);
	CHECK(sums[0] == 30 && sums[1] == 300);
	CHECK(!seteuid(0));
}

static void *work_in_thread(void *unused)
{
	prctl(PR_SET_NAME, "second");
	check_work(200);
	return NULL;
}

/* A child that waits for SIGCONT, and then works in two threads: 100 and 200. */
static int32_t start_child(const char *cgroup)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_NAME, "first");
		raise(SIGSTOP);
		CHECK(!cgroup || load_write(cgroup, "0"));
		check_work(100);
		usleep(30000);
		check_threads(work_in_thread, NULL, 0, 1);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

static int32_t child;

static void sum_by_task(const struct perfgroup_row *row)
{
	if (row->count.count && row->pid == child && row->comm)
		sums[!row->tid ? 0 : row->tid == child ? 1 : 2] += row->count.count;
	if (row->count.count && row->tid && row->tid != child)
		CHECK_HAS(row->comm, "second");
}

static void follow_child(unsigned int flags, uint64_t total)
{
	struct agent agent;

	child = start_child(NULL);
	agent = agent_create(CONFIG(.events = WORK, .pids = &child, .nr_pids = 1,
				    .interval_ns = 10 * MS, .flags = flags));
	agent.on_row = sum_by_task;
	kill(child, SIGCONT);
	CHECK_IS(agent_take(&agent, UINT64_MAX), 0);
	check_reap(child);
	agent_finish(&agent);
	CHECK_IS(agent.total, total);
}

static void a_process_until_it_ends(void)
{
	follow_child(0, 300);
	follow_child(PERFGROUP_STREAM_TIDS, 100);
}

static void rows_for_threads(void)
{
	follow_child(PERFGROUP_STREAM_PER_THREAD, 300);
	CHECK(sums[0] == 0 && sums[1] == 100 && sums[2] == 200);
}

static void rows_for_processes(void)
{
	follow_child(PERFGROUP_STREAM_PER_PROCESS, 300);
	CHECK_IS(sums[0], 300);
}

static void sum_in_cgroup(const struct perfgroup_row *row)
{
	if (row->cgroup && !strcmp(row->cgroup, "library"))
		sums[0] += row->count.count;
}

static void rows_for_cgroups(void)
{
	static const char *const names[] = { "/library/" };
	struct agent agents[2];

	/* A pattern also finds cgroups that come later. */
	agents[0] = agent_create(
		CONFIG(.events = WORK, .cgroup_pattern = "lib.*", .interval_ns = 10 * MS));
	CHECK(!mkdir(CGROUP, 0755));
	agents[1] = agent_create(
		CONFIG(.events = WORK, .cgroups = names, .nr_cgroups = 1, .interval_ns = 10 * MS));
	child = start_child(CGROUP "/cgroup.procs");
	kill(child, SIGCONT);
	check_work(1);
	check_reap(child);
	rmdir(CGROUP);
	for (int i = 0; i < 2; i++) {
		sums[0] = 0;
		agents[i].on_row = sum_in_cgroup;
		agent_finish(&agents[i]);
		CHECK(sums[0] == 300 && agents[i].total == 300);
	}
}

static void own_rows_leave_out_children(void)
{
	static const char *const names[] = { "library" };
	struct agent agent;

	CHECK(!mkdir(CGROUP, 0755) && !mkdir(CGROUP "/child", 0755));
	agent = agent_create(CONFIG(.events = WORK, .cgroups = names, .nr_cgroups = 1,
				    .interval_ns = 10 * MS, .flags = PERFGROUP_STREAM_OWN));
	for (int i = 0; i < 2; i++) {
		child = start_child(i ? CGROUP "/child/cgroup.procs" : CGROUP "/cgroup.procs");
		kill(child, SIGCONT);
		check_reap(child);
	}
	agent_finish(&agent);
	rmdir(CGROUP "/child");
	rmdir(CGROUP);
	CHECK_IS(agent.total, 300);
}

static void a_kept_group_until_it_is_deleted(void)
{
	struct perfgroup_stream *stream;
	struct agent agent;
	int error;

	CHECK_IS(perfgroup_stream_open(&stream, "library", 0), -ENOENT);
	CHECK_HAS(perfgroup_stream_error(stream), "no kept group 'library'");
	perfgroup_stream_close(stream);
	CHECK(!system("perfgroup create library -a -I 10 --readers nogroup -e " WORK));
	check_work(5);
	CHECK(!setegid(NOBODY) && !seteuid(NOBODY));
	error = perfgroup_stream_open(&stream, "library", 0);
	agent = agent_of(error, stream);
	CHECK_IS(agent_take(&agent, 1), 1);
	check_work(70);
	while (agent.total < 70)
		CHECK_IS(agent_take(&agent, 1), 1);
	CHECK(!seteuid(0) && !setegid(0) && !system("perfgroup delete library"));
	CHECK_IS(agent_take(&agent, UINT64_MAX), -ENOENT);
	CHECK_HAS(perfgroup_stream_error(stream), "deleted");
	CHECK_IS(agent.total, 70);
	perfgroup_stream_close(stream);
}

static void shrink_netlink_buffers(void)
{
	for (int fd = 0; fd < 64; fd++) {
		int domain = 0, size = 8192;

		getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){ sizeof(domain) });
		if (domain == AF_NETLINK)
			setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	}
}

static void lost_samples_lose_no_counts(void)
{
	struct agent agent = agent_create(CONFIG(.events = WORK, .interval_ns = 10 * MS));
	uint64_t work = 0;

	shrink_netlink_buffers();
	for (int round = 0; !agent.lost; round++) {
		CHECK(round < 20);
		for (int i = 0; i < 100; i++, work += 3) {
			check_work(3);
			usleep(10000);
		}
		while (agent.total < work)
			CHECK_IS(agent_take(&agent, 1), 1);
	}
	agent_finish(&agent);
	CHECK_IS(agent.total, work);
}

static void an_idle_stream_is_not_readable(void)
{
	struct agent agent = agent_create(CONFIG(.events = WORK, .interval_ns = 3600000 * MS));
	struct pollfd wait = { .fd = perfgroup_stream_fd(agent.stream), .events = POLLIN };
	const struct perfgroup_interval *interval;

	check_work(9);
	/* A child neither takes the parent's samples nor ends its groups. */
	child = fork();
	if (!child) {
		CHECK_IS(perfgroup_stream_next(agent.stream, &interval), -ECHILD);
		CHECK_IS(perfgroup_stream_stop(agent.stream), -ECHILD);
		perfgroup_stream_close(agent.stream);
		_exit(0);
	}
	check_reap(child);
	check_work(1);
	CHECK_IS(perfgroup_stream_next(agent.stream, &interval), -EAGAIN);
	CHECK_IS(poll(&wait, 1, 200), 0);
	perfgroup_stream_stop(agent.stream);
	CHECK_IS(poll(&wait, 1, 100000), 1);
	agent_finish(&agent);
	CHECK(agent.total == 10 && agent.intervals == 1);
}

static void closing_ends_groups_that_a_child_shares(void)
{
	struct agent agent = agent_create(CONFIG(.events = "cs", .interval_ns = 10 * MS));
	struct perfgroup_status status = { .size = sizeof(status), .id = enabled_id };
	int device = dup(enabled_fd);

	check_fork_idler();
	CHECK_IS(__real_ioctl(device, PERFGROUP_IOC_STATUS, &status), 0);
	perfgroup_stream_close(agent.stream);
	status = (struct perfgroup_status){ .size = sizeof(status), .id = enabled_id };
	CHECK(__real_ioctl(device, PERFGROUP_IOC_STATUS, &status) && errno == ENOENT);
}

/* The module says EAGAIN if a process starts threads faster than it can follow. */
static void a_failure_does_not_mean_try_again(void)
{
	const struct perfgroup_interval *interval;
	struct perfgroup_stream *stream;

	create_errno = EAGAIN;
	CHECK_IS(perfgroup_stream_create(&stream, CONFIG(.events = "cs", .interval_ns = MS)),
		 -EBUSY);
	CHECK_IS(perfgroup_stream_next(stream, &interval), -EBUSY);
	perfgroup_stream_close(stream);
}

static void *stream_in_thread(void *total)
{
	int32_t tid = gettid();
	struct agent agent =
		agent_create(CONFIG(.events = WORK, .pids = &tid, .nr_pids = 1,
				    .flags = PERFGROUP_STREAM_TIDS, .interval_ns = 10 * MS));

	for (int i = 0; i < 5; i++) {
		check_work(11);
		CHECK_IS(agent_take(&agent, 1), 1);
	}
	agent_finish(&agent);
	*(uint64_t *)total = agent.total;
	return NULL;
}

static void threads_have_their_own_streams(void)
{
	check_threads(stream_in_thread, sums, sizeof(*sums), 4);
	CHECK(sums[0] == 55 && sums[1] == 55 && sums[2] == 55 && sums[3] == 55);
}

static void default_events_and_notes(void)
{
	int32_t pid = getpid();
	struct agent agent = agent_create(CONFIG(.interval_ns = 10 * MS));

	CHECK_HAS(perfgroup_stream_event(agent.stream, 0)->name, "cpu-clock");
	agent_finish(&agent);
	agent = agent_create(
		CONFIG(.events = "cs", .pids = &pid, .nr_pids = 1, .interval_ns = 900 * US));
	CHECK_HAS(perfgroup_stream_note(agent.stream), "attribution");
	while (perfgroup_stream_note(agent.stream))
		;
	perfgroup_stream_close(agent.stream);
}

static void refusals_name_their_cause(void)
{
	const int32_t nobody = 0x3ffffff;
	const char *missing = "missing";
	const struct {
		const struct perfgroup_stream_config *config;
		const char *text;
	} cases[] = {
		{ NULL, "size" },
		{ CONFIG(.interval_ns = 100), "interval" },
		{ CONFIG(.interval_ns = MS, .flags = 1 << 9), "flags" },
		{ CONFIG(.interval_ns = MS, .events = "cylces"), "cylces" },
		{ CONFIG(.interval_ns = MS, .cpus = "1-x"), "list of CPUs" },
		{ CONFIG(.interval_ns = MS, .nr_pids = 1), "pids are missing" },
		{ CONFIG(.interval_ns = MS, .nr_pids = 1, .pids = &nobody), "67108863" },
		{ CONFIG(.interval_ns = MS, .nr_pids = 1, .pids = &nobody, .cpus = "0"), "target" },
		{ CONFIG(.interval_ns = MS, .nr_cgroups = 1, .cgroups = &missing), "'missing'" },
		{ CONFIG(.interval_ns = MS, .cgroup_pattern = "("), "pattern" },
	};
	struct {
		struct perfgroup_stream_config known;
		uint64_t later;
	} grown = { { .size = sizeof(grown), .interval_ns = 10 * MS, .events = "cs" } };
	int descriptors = check_nr_descriptors();
	const struct perfgroup_interval *interval;
	struct perfgroup_stream *stream;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int error = perfgroup_stream_create(&stream, cases[i].config);

		CHECK_HAS(perfgroup_stream_error(stream), cases[i].text);
		CHECK(error < 0 && perfgroup_stream_fd(stream) == error);
		CHECK_IS(perfgroup_stream_next(stream, &interval), error);
		perfgroup_stream_close(stream);
	}
	for (; grown.later < 2; grown.later++) {
		CHECK_IS(perfgroup_stream_create(&stream, &grown.known), grown.later ? -E2BIG : 0);
		perfgroup_stream_close(stream);
	}
	CHECK_IS(check_nr_descriptors(), descriptors);
}

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((__weak__));

static double heap_bytes(void)
{
	return __sanitizer_get_current_allocated_bytes ? __sanitizer_get_current_allocated_bytes() :
							 mallinfo2().uordblks;
}

/* The leak detector cannot see what the handle would free at the closing. */
static void memory_does_not_grow(void)
{
	struct agent agent =
		agent_create(CONFIG(.events = "cs,faults,cpu-clock", .interval_ns = 5 * MS,
				    .flags = PERFGROUP_STREAM_PER_CPU));
	double least[2] = { INFINITY, INFINITY };

	for (int i = 0; i < 400; i++) {
		CHECK_IS(agent_take(&agent, 1), 1);
		if (i >= 50 && (i < 100 || i >= 350))
			least[i >= 350] = fmin(least[i >= 350], heap_bytes());
	}
	CHECK_WITHIN(least[1], 1, least[0] + 8000);
	agent_finish(&agent);
}

static void any_allocation_can_fail(void)
{
	int descriptors = check_nr_descriptors();

	for (long fatal = 1; !allocations_left; fatal++) {
		const struct perfgroup_interval *interval;
		struct perfgroup_stream *stream;
		size_t rows = 0;
		int result;

		allocations_left = fatal;
		perfgroup_stream_create(&stream, CONFIG(.events = "cpu-clock", .cpus = "0",
							.interval_ns = 3600000 * MS));
		perfgroup_stream_stop(stream);
		while ((result = perfgroup_stream_next(stream, &interval)) == 1)
			rows += interval->nr_rows;
		if (result)
			CHECK_HAS(perfgroup_stream_error(stream), "memory");
		CHECK(result == -ENOMEM || (!result && rows == 1));
		CHECK(!allocations_left || (!result && fatal > 10));
		perfgroup_stream_close(stream);
	}
	CHECK_IS(check_nr_descriptors(), descriptors);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(cpus_after_dropping_privileges),
		TEST(a_process_until_it_ends),
		TEST(rows_for_threads),
		TEST(rows_for_processes),
		TEST(rows_for_cgroups),
		TEST(own_rows_leave_out_children),
		TEST(a_kept_group_until_it_is_deleted),
		TEST(lost_samples_lose_no_counts),
		TEST(an_idle_stream_is_not_readable),
		TEST(closing_ends_groups_that_a_child_shares),
		TEST(a_failure_does_not_mean_try_again),
		TEST(threads_have_their_own_streams),
		TEST(default_events_and_notes),
		TEST(refusals_name_their_cause),
		TEST(memory_does_not_grow),
		TEST(any_allocation_can_fail),
	};

	return check_main(tests, ARRAY_SIZE(tests), argv + 1);
}
