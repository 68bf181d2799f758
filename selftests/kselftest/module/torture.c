// SPDX-License-Identifier: GPL-2.0-only
/*
 * torture SEED READS REMOTE_READS HOTPLUG_CYCLES RELOADS
 *
 * Everything at once, until all four numbers are reached. Each round loads the
 * module, has threads share one descriptor and a table of groups, and unloads it.
 * Where there is a PMU some groups sample its cycles, which on the x86 models takes NMIs.
 * The guest's runner adds the kernel's own verdict: warnings, hangs and leaks.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "history.h"
#include "kinds.h"
#include "kselftest.h"
#include "pmus.h"

#define SLOTS 10
#define READERS 2

static struct {
	int fd;
	int ids[SLOTS];
	int recorder; /* a kept group with a history */
	pid_t storm;
	bool stop;
} shared;

static long reads, remote_reads, visits, cycles, made, streamed, audits;
static long restored, backlogs, rotated, dumped, interrupted, overflows;
static long falls, unaccounted, surprises, stuck;
static long read_goal, remote_goal, cycle_goal;
static int nr_cpus;

#define GET(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define SET(variable, value) __atomic_exchange_n(&(variable), value, __ATOMIC_RELAXED)
#define ADD(variable, amount) __atomic_fetch_add(&(variable), amount, __ATOMIC_RELAXED)

/* Another thread may destroy any group at any time, and CPUs and tasks go away. */
static int expect(int ret, const char *what)
{
	if (ret < 0 && ret != -ENOENT && ret != -ENODEV && ret != -ESRCH && ret != -ENOSPC) {
		ksft_print_msg("%s: %s\n", what, strerror(-ret));
		ADD(surprises, 1);
	}
	return ret;
}

static void count_faults(const struct stream *stream, const char *who)
{
	if (stream->faults)
		ksft_print_msg("%s: %u samples fell or were out of order\n", who, stream->faults);
	ADD(falls, stream->faults);
}

static int adopt(int id, int cpu)
{
	struct spec spec;
	int fds[2], ret;

	spec_init(&spec, 2);
	fds[0] = perf_open(&spec.members[0], cpu, -1);
	fds[1] = perf_open(&spec.members[1], cpu, fds[0]);
	ret = pg_adopt(shared.fd, id, cpu, fds);
	/* The leader goes last, for the reason that hand_over() in the helper gives. */
	close(fds[1]);
	close(fds[0]);
	return ret;
}

static int make_adopted(int cpu, bool recreate)
{
	struct spec spec;
	int id;

	spec_init(&spec, 2);
	spec_on_cpu(&spec, cpu);
	spec.create.flags = PERFGROUP_CREATE_ADOPT;
	spec.create.options = recreate ? PERFGROUP_OPTION_RECREATE : 0;
	spec.create.interval_ns = 20 * MS;
	id = expect(pg_create(shared.fd, &spec), "create");
	adopt(id, cpu);
	return id;
}

static void vary_split(struct spec *spec, unsigned int *seed)
{
	static const char paths[] = "torture0\0torture1/\0torture2/never";

	if (spec->create.split && rand_r(seed) % 2)
		spec->create.options |= PERFGROUP_OPTION_QUIET;
	if (spec->create.split != PERFGROUP_SPLIT_CGROUPS)
		return;
	if (rand_r(seed) % 2)
		spec->create.options |= PERFGROUP_OPTION_PER_CPU;
	if (rand_r(seed) % 2) {
		spec->create.cgroups = (uintptr_t)paths;
		spec->create.cgroups_size = sizeof(paths);
	}
}

static void add_history(struct spec *spec, unsigned int *seed)
{
	spec->create.history_ns = (1 + rand_r(seed) % 400) * MS;
	if (rand_r(seed) % 3)
		spec->create.options |= PERFGROUP_OPTION_COMPACT_HISTORY;
}

/* Half of the time, with the members that tell why a task has waited. */
static void add_waits(struct spec *spec, unsigned int *seed)
{
	int last = rand_r(seed) % 2 ? PERFGROUP_WAIT_SQUARES : PERFGROUP_WAIT_TIME;

	if (spec->create.nr_pids && !spec->create.split)
		return;
	for (int config = PERFGROUP_WAIT_TIME; config <= last; config++) {
		spec->members[spec->create.nr_members++] =
			(struct perfgroup_member){ .type = PERF_TYPE_SOFTWARE, .config = config };
	}
}

/* Outside of icount an emulated interrupt takes long, so overflows are rarer there. */
static void spec_at_overflows(struct spec *spec)
{
	if (has_hardware())
		spec_sample_cycles(spec, has_model() ? 200003 : 20 * MS);
	else
		spec_of_kind(spec, AT_OVERFLOW, 0, 0);
	/* There QEMU's Arm PMU counts no instructions. */
	if (IS_ARM)
		spec->members[1].config = PERF_COUNT_HW_CPU_CYCLES;
}

static int make_group(unsigned int *seed)
{
	enum {
		ADOPTED = NR_KINDS,
		AT_CLOCK,
		AT_CYCLES,
		MORE_CGROUPS,
		NR_CHOICES
	};
	int kind = rand_r(seed) % NR_CHOICES, cpu = rand_r(seed) % nr_cpus;
	uint64_t interval = (10 + rand_r(seed) % 40) * MS;
	struct spec spec;

	switch (kind) {
	case ADOPTED:
		return make_adopted(cpu, rand_r(seed) % 4);
	case AT_CLOCK:
		spec_of_kind(&spec, AT_OVERFLOW, 0, 0);
		spec.members[0].config = PERF_COUNT_SW_CPU_CLOCK;
		spec.members[0].period = 20 * MS;
		spec.create.sample_limit = rand_r(seed) % 20;
		break;
	case AT_CYCLES:
		spec_at_overflows(&spec);
		spec.create.sample_limit = rand_r(seed) % 2 * 20;
		if (rand_r(seed) % 2)
			spec_on_task(&spec, PERFGROUP_TARGET_THREADS, shared.storm, 0);
		break;
	default:
		spec_of_kind(&spec, kind == MORE_CGROUPS ? BY_CGROUP : kind, shared.storm,
			     interval);
		vary_split(&spec, seed);
		if (kind != AT_OVERFLOW && !(rand_r(seed) % 3))
			add_history(&spec, seed);
		if (kind != AT_OVERFLOW && !(rand_r(seed) % 3))
			add_waits(&spec, seed);
		if (kind != AT_OVERFLOW && !(rand_r(seed) % 3))
			spec_crowd(&spec, PERFGROUP_ROTATE_AS_PERF);
	}
	if (!spec.create.nr_pids && (kind == AT_CYCLES || rand_r(seed) % 2))
		spec_on_cpu(&spec, cpu);
	return expect(pg_create(shared.fd, &spec), "create");
}

static void *changer(void *data)
{
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int *slot = &shared.ids[rand_r(&seed) % SLOTS], id = GET(*slot);

		switch (id > 0 ? rand_r(&seed) % 6 : 0) {
		case 0:
		case 1:
			id = make_group(&seed);
			ADD(made, id > 0);
			pg_enable(shared.fd, id);
			expect(pg_destroy(shared.fd, SET(*slot, id)), "destroy");
			break;
		case 2:
			expect(pg_disable(shared.fd, id), "disable");
			break;
		default:
			pg_refresh(shared.fd, id, 5);
			pg_enable(shared.fd, id);
		}
		usleep(20000);
	}
	return NULL;
}

/* Returns whether the read was quick, which those that need no IPI are. */
static bool read_once(int id, struct totals *before, struct totals *now)
{
	unsigned long long start = load_now();

	if (expect(pg_read_with(shared.fd, id, PERFGROUP_IOC_READ_WITH_REMOVED, now), "read"))
		return false;
	ADD(falls, !totals_never_fell(before, now));
	before->size = 0;
	samples_for_each(sample, now) {
		if (sample->source > PERFGROUP_SOURCE_TASKS)
			continue;
		memcpy((char *)before->buffer + before->size, sample, sample->size);
		before->size += sample->size;
	}
	ADD(reads, 1);
	return load_now() - start < MS / 2;
}

static void *reader(void *data)
{
	struct totals *before = calloc(SLOTS + 1, sizeof(*before));
	unsigned int seed = (uintptr_t)data;
	int ids[SLOTS] = {};

	while (!GET(shared.stop)) {
		int slot = rand_r(&seed) % SLOTS, id = GET(shared.ids[slot]);
		bool behind = GET(reads) < read_goal;

		/* Past its goal it leaves the emulated CPUs to the others, but goes on. */
		if (id <= 0 || !behind)
			usleep(20000);
		if (!(rand_r(&seed) % 16))
			load_pin(rand_r(&seed) % nr_cpus);
		if (ids[slot] != id)
			before[slot].size = 0;
		ids[slot] = id;
		ADD(visits, id > 0);
		/* An emulated IPI takes milliseconds, so quick reads make up most of the number. */
		for (int burst = behind ? 1000 : 1, slow = 0; id > 0 && burst && slow < 2; burst--)
			slow = read_once(id, &before[slot], &before[SLOTS]) ? 0 : slow + 1;
	}
	free(before);
	return NULL;
}

/*
 * Counts the reads during which the group's IPIs rose. It is a thread of its own because asking
 * for the status takes the group's lock, which the other readers are meant to race with.
 */
static void *remote_reader(void *data)
{
	struct totals *totals = calloc(2, sizeof(*totals));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int id = GET(shared.ids[rand_r(&seed) % SLOTS]);

		load_pin(rand_r(&seed) % nr_cpus);
		totals[0].size = 0;
		for (int burst = 20; burst && GET(remote_reads) < remote_goal; burst--) {
			struct perfgroup_status before = pg_status(shared.fd, id), after;

			read_once(id, &totals[0], &totals[1]);
			after = pg_status(shared.fd, id);
			if (totals[1].size <= 0 || !after.size || after.ipis == before.ipis)
				break;
			ADD(remote_reads, 1);
		}
		usleep(GET(remote_reads) < remote_goal ? 1000 : 50000);
	}
	free(totals);
	return NULL;
}

static void *subscriber(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct link *link = malloc(sizeof(*link));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		unsigned long long end = load_now() + (50 + rand_r(&seed) % 500) * MS;
		int id = GET(shared.ids[rand_r(&seed) % SLOTS]);

		memset(stream, 0, sizeof(*stream));
		link_open(link, 0);
		stream->is_compact = !(rand_r(&seed) % 3);
		if (!stream->is_compact)
			link_subscribe_every(link, id,
					     rand_r(&seed) % 2 ? 1 : 2 + rand_r(&seed) % 5);
		else
			link_subscribe_to_steps(link, id);
		while (load_now() < end)
			stream_receive(stream, link, 50);
		mnl_socket_close(link->socket);
		ADD(streamed, stream->samples + stream->accounts);
		count_faults(stream, __func__);
	}
	free(link);
	free(stream);
	return NULL;
}

/* A group of its own with one slow subscriber: each sample is delivered or counted as lost. */
static void *auditor(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct link *link = malloc(sizeof(*link));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int choice = rand_r(&seed) % 3, id;
		struct perfgroup_status status;
		struct spec spec;

		spec_of_kind(&spec, choice ? AT_OVERFLOW : ON_CPUS, 0, 5 * MS);
		if (choice == 2)
			spec_at_overflows(&spec);
		memset(stream, 0, sizeof(*stream));
		id = expect(pg_create(shared.fd, &spec), "create");
		link_open(link, 0);
		link_set_buffer(link, 8192);
		if (rand_r(&seed) % 2)
			link_subscribe(link, id);
		else
			link_subscribe_to_steps(link, id);
		pg_enable(shared.fd, id);
		for (int i = 0; i < 4; i++) {
			usleep(rand_r(&seed) % 200000);
			stream_drain(stream, link);
		}
		pg_disable(shared.fd, id);
		stream_drain(stream, link);
		status = pg_status(shared.fd, id);
		ADD(unaccounted, status.samples != stream->samples + status.lost);
		count_faults(stream, __func__);
		ADD(audits, status.samples > 0);
		ADD(overflows, choice == 2 ? status.samples : 0);
		mnl_socket_close(link->socket);
		pg_destroy(shared.fd, id);
	}
	free(link);
	free(stream);
	return NULL;
}

static bool has_backlog(int id)
{
	return pg_status(shared.fd, id).flags & PERFGROUP_STATUS_BACKLOG;
}

/* A split of its own, whose subscriber stops until it is owed something, and must then get it. */
static void *laggard(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct link *link = malloc(sizeof(*link));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		struct spec spec;
		int id, patience = 60;

		spec_of_kind(&spec, rand_r(&seed) % 2 ? BY_THREAD : BY_CGROUP, 0, 20 * MS);
		vary_split(&spec, &seed);
		memset(stream, 0, sizeof(*stream));
		id = expect(pg_start(shared.fd, &spec), "start");
		link_open(link, 0);
		link_set_buffer(link, 4096);
		link_subscribe_every(link, id, 1 + rand_r(&seed) % 2);
		ADD(backlogs, eventually(has_backlog(id)));
		usleep(rand_r(&seed) % 300000);
		/* The others leave while they are owed something. */
		if (rand_r(&seed) % 4) {
			pg_disable(shared.fd, id);
			while (has_backlog(id) && patience)
				patience -= !stream_receive(stream, link, 500);
		}
		ADD(stuck, !patience);
		count_faults(stream, __func__);
		mnl_socket_close(link->socket);
		pg_destroy(shared.fd, id);
		usleep(200000);
	}
	free(link);
	free(stream);
	return NULL;
}

/* Keeps a history under a name and deletes it, while others dump it. */
static void *recorder(void *data)
{
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		struct spec spec;
		int id;

		spec_of_kind(&spec, rand_r(&seed) % AT_OVERFLOW, shared.storm, 10 * MS);
		vary_split(&spec, &seed);
		add_history(&spec, &seed);
		if (rand_r(&seed) % 2)
			add_waits(&spec, &seed);
		id = expect(pg_start(shared.fd, &spec), "start");
		expect(pg_keep(shared.fd, id, "torture", -1), "keep");
		SET(shared.recorder, id);
		usleep(rand_r(&seed) % 500000);
		/* Without memory, a history gives up all but its baseline. */
		load_write(PARAMETERS "max_history_mb", "%d", rand_r(&seed) % 4);
		usleep(rand_r(&seed) % 300000);
		expect(pg_delete(shared.fd, "torture"), "delete");
	}
	return NULL;
}

/* It stays with one group for a while, so that a deletion finds it at work. */
static void *dumper(void *data)
{
	struct stream *stream = malloc(sizeof(*stream));
	struct totals *piece = malloc(sizeof(*piece));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int id = rand_r(&seed) % 2 ? GET(shared.recorder) :
					     GET(shared.ids[rand_r(&seed) % SLOTS]);
		struct perfgroup_history request;
		int ret = 0;

		for (int n = 0; n < 50 && !ret && !GET(shared.stop); n++) {
			ret = history_take(shared.fd, id, &request, piece, stream);
			ADD(dumped, !ret && stream->samples);
			ADD(interrupted, n && ret == -ENOENT);
			count_faults(stream, __func__);
			usleep(rand_r(&seed) % 20000);
		}
		if (ret != -ENODATA && ret != -ESTALE)
			expect(ret, "history");
	}
	free(piece);
	free(stream);
	return NULL;
}

/* A multiplexed group of its own, so that the rotors' probes come and go. */
static void *rotator(void *data)
{
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		struct spec spec;
		int id;

		spec_on_box(&spec, 3, 2 * MS);
		id = expect(pg_start(shared.fd, &spec), "start");
		ADD(rotated,
		    eventually(pg_status(shared.fd, id).flags & PERFGROUP_STATUS_ROTATING));
		usleep(rand_r(&seed) % 500000);
		pg_destroy(shared.fd, id);
		usleep(rand_r(&seed) % 500000);
	}
	return NULL;
}

/* A CPU that returns is offered new events for every group. One of its own must take them. */
static void *plugger(void *data)
{
	struct totals *totals = calloc(2, sizeof(*totals));
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		int cpu = 1 + rand_r(&seed) % (nr_cpus - 1), id;

		usleep(rand_r(&seed) % 100000);
		if (GET(cycles) >= GET(cycle_goal))
			continue;
		id = make_adopted(cpu, true);
		pg_enable(shared.fd, id);
		totals[0].size = 0;
		read_once(id, &totals[0], &totals[1]);
		if (load_set_online(cpu, false)) {
			usleep(rand_r(&seed) % 50000);
			ADD(cycles, load_set_online(cpu, true));
			ADD(restored, !adopt(id, cpu));
			for (int slot = 0; slot < SLOTS; slot++)
				adopt(GET(shared.ids[slot]), cpu);
		}
		read_once(id, &totals[0], &totals[1]);
		pg_destroy(shared.fd, id);
	}
	free(totals);
	return NULL;
}

/* The command's readers, to be stopped and killed, and perf on the same events. */
static void *outsider(void *data)
{
	static const char *const commands[] = {
		"exec perfgroup stat -a -I 10 -e cs,faults -x, -o /dev/null",
		"exec perfgroup stat --for-each-cgroup '.*' -I 50 -e cs -x, -o /dev/null",
		"exec perf stat -a -I 100 -e '{cpu-clock,cs,faults}' -o /dev/null",
	};
	unsigned int seed = (uintptr_t)data;

	while (!GET(shared.stop)) {
		const char *command = commands[rand_r(&seed) % ARRAY_SIZE(commands)];
		pid_t pid = fork();

		if (!pid) {
			close(STDERR_FILENO);
			close(shared.fd);
			execl("/bin/sh", "sh", "-c", command, NULL);
			_exit(127);
		}
		for (int left = 10 + rand_r(&seed) % 40; left && !GET(shared.stop); left--)
			usleep(50000);
		kill(pid, SIGSTOP);
		usleep(rand_r(&seed) % 100000);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return NULL;
}

static void *brief_thread(void *data)
{
	load_faults(5);
	if (data)
		execl("/bin/true", "true", NULL);
	return NULL;
}

/* Threads, forks, execs (some by a thread that is not the leader), exits and cgroups. */
static void storm(unsigned int seed)
{
	for (;;) {
		char cgroup[64], procs[96];
		pthread_t thread;

		sprintf(cgroup, "/sys/fs/cgroup/torture%d", rand_r(&seed) % 4);
		sprintf(procs, "%s/cgroup.procs", cgroup);
		mkdir(cgroup, 0755);
		pthread_create(&thread, NULL, brief_thread, NULL);
		if (!fork()) {
			load_write(procs, "0");
			pthread_create(&thread, NULL, brief_thread, seed % 2 ? cgroup : NULL);
			pthread_join(thread, NULL);
			_exit(0);
		}
		pthread_join(thread, NULL);
		wait(NULL);
		rmdir(cgroup);
		load_pin(rand_r(&seed) % nr_cpus);
		usleep(50000);
	}
}

static bool unload(void)
{
	return eventually(!syscall(SYS_delete_module, "perfgroup", O_NONBLOCK));
}

static void run_round(unsigned int seed)
{
	void *(*const jobs[])(void *) = { changer, changer, subscriber, subscriber,
					  auditor, plugger, outsider,	remote_reader,
					  laggard, rotator, recorder,	dumper };
	pthread_t threads[ARRAY_SIZE(jobs) + READERS];
	unsigned long long least = load_now() + 500 * MS;

	memset(shared.ids, 0, sizeof(shared.ids));
	shared.stop = false;
	shared.fd = pg_open();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_create(&threads[i], NULL, i < ARRAY_SIZE(jobs) ? jobs[i] : reader,
			       (void *)(uintptr_t)rand_r(&seed));
	while (GET(reads) < read_goal || GET(remote_reads) < remote_goal ||
	       GET(cycles) < GET(cycle_goal) || load_now() < least)
		usleep(50000);
	__atomic_store_n(&shared.stop, true, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	/* With the groups still counting. */
	close(shared.fd);
}

int main(int argc, char **argv)
{
	unsigned int seed = argc == 6 ? atoi(argv[1]) : 0;
	long rounds = argc == 6 ? atol(argv[5]) : 0, reloads = 0;

	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	if (!rounds || nr_cpus < 4)
		ksft_exit_fail_msg(
			"usage: torture SEED READS REMOTE_READS HOTPLUG_CYCLES RELOADS, on four CPUs or more\n");
	ksft_print_header();
	ksft_set_plan(10);
	if (!test_pmus_load())
		ksft_exit_fail_msg("cannot load the test module\n");
	shared.storm = fork();
	if (!shared.storm)
		storm(seed);
	for (long round = 1; round <= rounds && reloads == round - 1; round++) {
		read_goal = atoll(argv[2]) * round / rounds;
		remote_goal = atoll(argv[3]) * round / rounds;
		cycle_goal = atoll(argv[4]) * round / rounds;
		run_round(rand_r(&seed));
		reloads += unload() && load_module("/lib/modules/perfgroup.ko");
		if (round % 10 == 0 || rounds < 10)
			ksft_print_msg(
				"%ld reads in %ld bursts, %ld remote, %ld hotplug cycles, %ld reloads, %ld groups, %ld samples, %ld audits\n",
				reads, visits, remote_reads, cycles, reloads, made, streamed,
				audits);
	}
	kill(shared.storm, SIGKILL);
	ksft_print_msg(
		"%ld overflows, %ld late adoptions, %ld backlogs, %ld rotors, %ld dumps, %ld cut off by a deletion\n",
		overflows, restored, backlogs, rotated, dumped, interrupted);
	ksft_test_result(reloads == rounds, "the module unloads and loads\n");
	ksft_test_result(made && streamed && audits, "groups were made, streamed and audited\n");
	ksft_test_result(overflows, "overflows were sampled\n");
	ksft_test_result(restored == cycles, "each CPU that returned took adopted events\n");
	ksft_test_result(backlogs && !stuck, "slow subscribers to splits caught up\n");
	ksft_test_result(rotated, "multiplexed groups rotated at random\n");
	ksft_test_result(dumped && interrupted, "histories were dumped, and deleted meanwhile\n");
	ksft_test_result(!falls, "no total fell and no sample was out of order\n");
	ksft_test_result(!unaccounted, "every loss was counted\n");
	ksft_test_result(!surprises, "no request failed without reason\n");
	ksft_finished();
}
