// SPDX-License-Identifier: GPL-2.0-only
/* Reads across CPUs, over exits and hotplug, and of adopted events. */
#include "fixture.h"

#define READS 500
#define CHILDREN 50
#define CHILD_FAULTS 1000

/* The IPIs that one read takes, or a negative errno. */
static int ipis_of_a_read(int fd, int id)
{
	uint32_t before = pg_status(fd, id).ipis;

	return pg_read(fd, id, &totals) ?: (int)(pg_status(fd, id).ipis - before);
}

#define ASSERT_EACH_READ_TAKES(ipis)                                   \
	do {                                                           \
		int id = pg_start(self->fd, &self->spec);              \
		for (int i = 0; i < READS; i++)                        \
			ASSERT_EQ(ipis, ipis_of_a_read(self->fd, id)); \
	} while (0)

TEST_F(device, a_remote_read_is_one_ipi)
{
	ASSERT_EQ(0, load_pin(0));
	spec_init(&self->spec, 8);
	spec_on_cpu(&self->spec, 1);
	ASSERT_EACH_READ_TAKES(1);
}

TEST_F(device, a_read_of_all_cpus_is_one_ipi_for_each_other)
{
	int others = sysconf(_SC_NPROCESSORS_ONLN) - 1;

	ASSERT_EQ(0, load_pin(0));
	ASSERT_EACH_READ_TAKES(others);
}

TEST_F(device, a_thread_that_runs_elsewhere_is_read_by_one_ipi)
{
	pid_t spinner;
	int id, remote = 0, ipis = 0;

	/* The child is on CPU 1 from its birth. */
	ASSERT_EQ(0, load_pin(1));
	spinner = start_spinner(1);
	load_pin(0);
	spec_init(&self->spec, 8);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, spinner, 0);
	id = pg_start(self->fd, &self->spec);
	/* While something else has its CPU, it is read from here with none. */
	for (unsigned long long end = load_now() + 20000 * MS;
	     remote < READS && (ipis == 0 || ipis == 1) && load_now() < end; remote += ipis)
		ipis = ipis_of_a_read(self->fd, id);
	stop_child(spinner);
	EXPECT_EQ(1, ipis);
	EXPECT_EQ(READS, remote);
}

TEST_F(device, local_reads_and_self_reads_are_none)
{
	ASSERT_EQ(0, load_pin(0));
	spec_on_cpu(&self->spec, 0);
	ASSERT_EACH_READ_TAKES(0);
	spec_init(&self->spec, 8);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	ASSERT_EACH_READ_TAKES(0);
}

TEST_F(device, a_migrating_thread_and_its_exit)
{
	pid_t spinner = start_spinner(-1);
	int id;

	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, spinner, 0);
	id = pg_start(self->fd, &self->spec);
	for (int i = 0; i < 4 * READS; i++) {
		ASSERT_EQ(0, pg_read(self->fd, id, &totals));
		EXPECT_TRUE(totals_never_fell(&earlier, &totals));
		memcpy(earlier.buffer, totals.buffer, totals.size);
		earlier.size = totals.size;
		if (i % 100 == 0)
			usleep(1000);
	}
	EXPECT_FALSE(first_sample(&totals)->flags & PERFGROUP_SAMPLE_GONE);
	stop_child(spinner);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_TRUE(totals_never_fell(&earlier, &totals));
	EXPECT_TRUE(first_sample(&totals)->flags & PERFGROUP_SAMPLE_GONE);
	EXPECT_GT(first_sample(&totals)->values[TASK_CLOCK].count, 0);
	EXPECT_EQ(PERFGROUP_STATE_OK, first_sample(&totals)->values[TASK_CLOCK].state);
}

/* Each child ends only when all have done their work, so the count is all but final by then. */
static void __attribute__((noreturn)) have_children_that_end_together(int start, int done, int end)
{
	char byte;

	if (read(start, &byte, 1) != 1)
		_exit(1);
	for (int i = 0; i < CHILDREN; i++) {
		if (fork())
			continue;
		load_faults(CHILD_FAULTS);
		_exit(write(done, "", 1) != 1 || read(end, &byte, 1) != 1);
	}
	while (wait(NULL) > 0)
		;
	_exit(0);
}

TEST_F(device, children_that_exit_during_reads_count_once)
{
	int start[2], done[2], end[2], id;
	char bytes[CHILDREN] = {};
	uint64_t before;
	pid_t parent;

	ASSERT_EQ(0, pipe(start) | pipe(done) | pipe(end));
	parent = fork();
	if (!parent)
		have_children_that_end_together(start[0], done[1], end[0]);
	spec_on_task(&self->spec, PERFGROUP_TARGET_PROCESSES, parent, PERFGROUP_CREATE_INHERIT);
	id = pg_start(self->fd, &self->spec);
	ASSERT_EQ(1, write(start[1], bytes, 1));
	for (int i = 0; i < CHILDREN; i++)
		ASSERT_EQ(1, read(done[0], bytes, 1));
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	before = first_sample(&totals)->values[FAULTS].count;
	ASSERT_GE(before, CHILDREN * CHILD_FAULTS);
	ASSERT_EQ(CHILDREN, write(end[1], bytes, CHILDREN));
	while (!waitpid(parent, NULL, WNOHANG))
		ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_LT(first_sample(&totals)->values[FAULTS].count, before + CHILD_FAULTS / 2);
}

TEST_F(device, a_sleeping_task_counted_zero)
{
	pid_t child = start_spinner(0);
	struct perfgroup_value *value = first_sample(&totals)->values;

	kill(child, SIGSTOP);
	waitpid(child, NULL, WUNTRACED);
	usleep(50000);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, child, 0);
	EXPECT_EQ(0, pg_read(self->fd, pg_start(self->fd, &self->spec), &totals));
	stop_child(child);
	EXPECT_EQ(0, value->enabled_ns);
	EXPECT_EQ(0, value->scaled);
	EXPECT_EQ(PERFGROUP_STATE_OK, value->state);
}

TEST_F(device, a_killed_owner_leaves_nothing)
{
	long long limit = set_limit("max_groups", 1);
	pid_t child = fork();

	if (!child) {
		self->spec.create.split = PERFGROUP_SPLIT_THREADS;
		raise(pg_start(pg_open(), &self->spec) > 0 ? SIGSTOP : SIGKILL);
	}
	waitpid(child, NULL, WUNTRACED);
	EXPECT_EQ(-EDQUOT, pg_create(self->fd, &self->spec));
	stop_child(child);
	EXPECT_GT(pg_create(self->fd, &self->spec), 0);
	set_limit("max_groups", limit);
}

static bool is_gone(int fd, int id)
{
	return !pg_read(fd, id, &totals) && first_sample(&totals)->flags & PERFGROUP_SAMPLE_GONE;
}

TEST_F(device, totals_carry_over_hotplug)
{
	struct perfgroup_sample *sample = first_sample(&totals);
	int id;

	spec_on_cpu(&self->spec, 1);
	id = pg_start(self->fd, &self->spec);
	ASSERT_TRUE(load_set_online(1, false));
	EXPECT_TRUE(eventually(is_gone(self->fd, id)));
	EXPECT_EQ(PERFGROUP_STATE_GONE, sample->values[CLOCK].state);
	earlier = totals;
	EXPECT_EQ(-ENODEV, pg_create(self->fd, &self->spec));
	EXPECT_EQ(PERFGROUP_REASON_NO_CPU, self->spec.create.reason);
	ASSERT_TRUE(load_set_online(1, true));
	EXPECT_TRUE(eventually(!is_gone(self->fd, id)));
	EXPECT_FALSE(is_gone(self->fd, id));
	EXPECT_GT(first_sample(&earlier)->values[CLOCK].count, 0);
	EXPECT_GT(sample->values[CLOCK].count, first_sample(&earlier)->values[CLOCK].count);
	EXPECT_GT(sample->breaks, first_sample(&earlier)->breaks);
	EXPECT_EQ(PERFGROUP_STATE_OK, sample->values[CLOCK].state);
}

/* Returns the id of a group that has not got its events yet. */
static int open_real_group(int fd, struct spec *spec, int cpu, int *fds)
{
	for (int i = 0; i < NR_USUAL; i++)
		fds[i] = perf_open(&spec->members[i], cpu, i ? fds[0] : -1);
	spec->create.flags = PERFGROUP_CREATE_ADOPT;
	if (cpu < 0)
		spec_on_task(spec, PERFGROUP_TARGET_THREADS, 0, 0);
	else
		spec_on_cpu(spec, cpu);
	return pg_create(fd, spec);
}

TEST_F(device, adoption_checks_its_descriptors)
{
	int fds[NR_USUAL], id = open_real_group(self->fd, &self->spec, 0, fds);
	struct perfgroup_member sampling = self->spec.members[FAULTS];
	int bad[NR_USUAL] = { fds[1], fds[0], fds[2], fds[3] };

	EXPECT_EQ(-ENODATA, pg_enable(self->fd, id));
	EXPECT_EQ(-EINVAL, pg_adopt(self->fd, id, 0, bad));
	memcpy(bad, fds, sizeof(bad));
	bad[3] = self->fd;
	EXPECT_EQ(-EBADF, pg_adopt(self->fd, id, 0, bad));
	bad[3] = open("/tmp/[perf_event]", O_CREAT | O_RDWR, 0600);
	unlink("/tmp/[perf_event]");
	EXPECT_EQ(-EBADF, pg_adopt(self->fd, id, 0, bad));
	bad[3] = perf_open(&sampling, -1, -1);
	EXPECT_EQ(-EINVAL, pg_adopt(self->fd, id, 0, bad));
	sampling.period = 1000;
	bad[3] = perf_open(&sampling, 0, -1);
	EXPECT_EQ(-EINVAL, pg_adopt(self->fd, id, 0, bad));
	EXPECT_EQ(-ENXIO, pg_adopt(self->fd, id, 1, fds));
	EXPECT_EQ(-EFAULT, pg_adopt(self->fd, id, 0, NULL));
	EXPECT_EQ(0, pg_adopt(self->fd, id, 0, fds));
	EXPECT_EQ(-EEXIST, pg_adopt(self->fd, id, 0, fds));
	EXPECT_EQ(0, pg_enable(self->fd, id));
	EXPECT_EQ(-EBUSY, pg_adopt(self->fd, id, 0, fds));
}

TEST_F(device, a_reset_by_the_opener_is_a_break)
{
	int fds[NR_USUAL], id = open_real_group(self->fd, &self->spec, -1, fds);
	struct perfgroup_sample *sample = first_sample(&totals);

	ASSERT_EQ(0, pg_adopt(self->fd, id, -1, fds));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	load_faults(500);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_EQ(0, sample->breaks);
	ioctl(fds[FAULTS], PERF_EVENT_IOC_RESET, 0);
	for (int i = 0; i < NR_USUAL; i++)
		close(fds[i]);
	load_faults(100);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_EQ(1, sample->breaks);
	EXPECT_GE(sample->values[FAULTS].count, 600);
	EXPECT_LE(sample->values[FAULTS].count, 620);
}

TEST_F(device, members_opened_disabled_run_with_their_leader)
{
	struct perfgroup_sample *sample = first_sample(&totals);
	int fds[2], id;

	spec_init(&self->spec, 2);
	self->spec.members[0].config = PERF_COUNT_SW_PAGE_FAULTS;
	self->spec.members[1].config = PERF_COUNT_SW_CPU_CLOCK;
	self->spec.create.flags = PERFGROUP_CREATE_ADOPT;
	spec_on_cpu(&self->spec, 0);
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr = perf_attr(&self->spec.members[i]);

		attr.disabled = 1;
		fds[i] = syscall(SYS_perf_event_open, &attr, -1, 0, i ? fds[0] : -1, 0);
	}
	id = pg_create(self->fd, &self->spec);
	ASSERT_EQ(0, pg_adopt(self->fd, id, 0, fds));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	usleep(10000);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_EQ(PERFGROUP_STATE_OK, sample->values[1].state);
	EXPECT_GT(sample->values[1].count, 0);
}

TEST_F(device, an_exec_before_the_enable_leaves_adopted_events_on)
{
	struct perf_event_attr attr = perf_attr(&self->spec.members[CLOCK]);
	int go[2], execed[2], event, id;
	pid_t child;
	char byte;

	ASSERT_EQ(0, pipe(go) || pipe2(execed, O_CLOEXEC));
	child = fork();
	if (!child) {
		if (read(go[0], &byte, 1) == 1)
			execl("/bin/sh", "sh", "-c", "while :; do :; done", NULL);
		_exit(1);
	}
	close(execed[1]);
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	event = syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
	spec_init(&self->spec, 1);
	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, child,
		     PERFGROUP_CREATE_ADOPT | PERFGROUP_CREATE_ON_EXEC);
	id = pg_create(self->fd, &self->spec);
	EXPECT_EQ(0, pg_adopt(self->fd, id, -1, &event));
	EXPECT_EQ(1, write(go[1], "", 1));
	EXPECT_EQ(0, read(execed[0], &byte, 1));
	usleep(100000);
	EXPECT_EQ(0, pg_enable(self->fd, id));
	EXPECT_TRUE(eventually(!pg_read(self->fd, id, &totals) &&
			       first_sample(&totals)->values[0].count));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

TEST_F(device, adopted_events_stay_gone_after_hotplug)
{
	int fds[NR_USUAL], id = open_real_group(self->fd, &self->spec, 1, fds);

	ASSERT_EQ(0, pg_adopt(self->fd, id, 1, fds));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	ASSERT_TRUE(load_set_online(1, false));
	ASSERT_TRUE(load_set_online(1, true));
	usleep(200000);
	EXPECT_TRUE(eventually(is_gone(self->fd, id)));
	EXPECT_GT(first_sample(&totals)->values[CLOCK].count, 0);
}

TEST_F(device, accounts_add_up_to_the_cpus)
{
	uint64_t cpus[NR_USUAL] = {}, accounts[NR_USUAL] = {}, other = 0;
	long long limit = set_limit("max_threads", 3);
	pid_t spinners[6];
	int id;

	self->spec.create.split = PERFGROUP_SPLIT_THREADS;
	id = pg_start(self->fd, &self->spec);
	for (int i = 0; i < 6; i++)
		spinners[i] = start_spinner(-1);
	usleep(300000);
	for (int i = 0; i < 6; i++)
		stop_child(spinners[i]);
	EXPECT_EQ(0, pg_disable(self->fd, id));
	EXPECT_EQ(0, pg_read(self->fd, id, &totals));
	set_limit("max_threads", limit);
	samples_for_each(sample, &totals) {
		for (int i = 0; i < NR_USUAL; i++) {
			(sample->source == PERFGROUP_SOURCE_CPU ? cpus : accounts)[i] +=
				sample->values[i].count;
			EXPECT_EQ(PERFGROUP_STATE_OK, sample->values[i].state);
		}
		EXPECT_EQ(0, sample->breaks);
		if (sample->source == PERFGROUP_SOURCE_OTHER)
			other = sample->values[CLOCK].count;
	}
	EXPECT_GT(other, 0);
	for (int i = 0; i < NR_USUAL; i++) {
		EXPECT_GT(cpus[i], 0);
		EXPECT_EQ(cpus[i], accounts[i]);
	}
}

TEST_HARNESS_MAIN
