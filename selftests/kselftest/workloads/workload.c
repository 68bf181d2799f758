// SPDX-License-Identifier: GPL-2.0-only
/* Loads whose counts are known. Arguments are steps, done in turn: see the table at the end. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "client.h"
#include "swarm.h"

static pthread_t started[4096];
static size_t nr_started;
static int watched;

static void *fault_thread(void *pages)
{
	prctl(PR_SET_NAME, "worker");
	load_faults((long)pages);
	return NULL;
}

static void do_faults(char **args)
{
	load_faults(atol(args[0]));
}

/* COUNT PAGES: one after another. */
static void do_threads(char **args)
{
	for (long i = 0; i < atol(args[0]); i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, fault_thread, (void *)atol(args[1])))
			exit(1);
		pthread_join(thread, NULL);
	}
}

static void do_children(char **args)
{
	for (long i = 0; i < atol(args[0]); i++) {
		if (!fork()) {
			load_faults(atol(args[1]));
			_exit(0);
		}
		wait(NULL);
	}
}

/* COUNT: children that die late in an exec, and are not reaped. */
static void do_failed_execs(char **args)
{
	for (long i = 0; i < atol(args[0]); i++) {
		pid_t child = fork();
		siginfo_t info;

		if (!child) {
			setrlimit(RLIMIT_AS, &(struct rlimit){ 1 << 18, 1 << 18 });
			execl("/proc/self/exe", "workload", NULL);
			_exit(0);
		}
		if (waitid(P_PID, child, &info, WEXITED | WNOWAIT) || info.si_status != SIGSEGV)
			exit(1);
	}
}

static void do_spin(char **args)
{
	load_spin(atol(args[0]) * 1000000ULL);
}

static void do_sleep(char **args)
{
	usleep(atol(args[0]) * 1000);
}

/* COUNT: 300 us of faults every 2 ms. */
static void do_bursts(char **args)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long i = 0; i < atol(args[0]); i++) {
		for (unsigned long long end = load_now() + 300000; load_now() < end;)
			load_faults(4);
		next.tv_sec += (next.tv_nsec + 2000000) / 1000000000;
		next.tv_nsec = (next.tv_nsec + 2000000) % 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

/* From @due on, about a microsecond of work for each of @us under icount, and no system call. */
static void work_at(unsigned long long due, long us)
{
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ due / 1000000000, due % 1000000000 }, NULL);
	for (long i = us * 500; i > 0; i--)
		__asm__ __volatile__("");
}

/* WORK_US PERIOD_US MS */
static void do_periodic(char **args)
{
	unsigned long long due = load_now(), end = due + atol(args[2]) * MS;

	for (; due < end; due += atol(args[1]) * US)
		work_at(due, atol(args[0]));
}

/* CALLS PERIOD_US MS: like "periodic", but its work is system calls. */
static void do_periodic_units(char **args)
{
	unsigned long long due = load_now(), end = due + atol(args[2]) * MS;

	for (; due < end; due += atol(args[1]) * US) {
		work_at(due, 0);
		units_do(atol(args[0]));
	}
}

/* SEED WORK_US PERIOD_US MS: like "periodic", but each figure is drawn from 0 to twice itself. */
static void do_erratic(char **args)
{
	unsigned long long due = load_now(), end = due + atol(args[3]) * MS;
	unsigned int seed = atoi(args[0]);

	for (; due < end; due += rand_r(&seed) % (2 * atol(args[2])) * US)
		work_at(due, rand_r(&seed) % (2 * atol(args[1])));
}

static void do_cpu(char **args)
{
	if (load_pin(atoi(args[0])))
		exit(1);
}

static void do_name(char **args)
{
	prctl(PR_SET_NAME, args[0]);
}

static void do_cgroup(char **args)
{
	char path[512];
	int fd;

	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s/cgroup.procs", args[0]);
	fd = open(path, O_WRONLY);
	if (write(fd, "0", 1) != 1)
		exit(1);
	close(fd);
}

static void do_await(char **args)
{
	while (access(args[0], F_OK))
		usleep(5000);
}

static void do_touch(char **args)
{
	close(creat(args[0], 0644));
}

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void *late_thread(void *pages)
{
	pthread_rwlock_rdlock(&gate);
	load_faults((long)pages);
	return NULL;
}

/* COUNT FILE PAGES: threads that start 2 ms apart, and fault once FILE is there. */
static void do_crowd(char **args)
{
	pthread_rwlock_wrlock(&gate);
	for (long i = 0; i < atol(args[0]); i++) {
		pthread_t brief;

		pthread_create(&started[nr_started++], NULL, late_thread, (void *)atol(args[2]));
		pthread_create(&brief, NULL, fault_thread, NULL);
		pthread_join(brief, NULL);
		usleep(2000);
	}
	do_await(args + 1);
	pthread_rwlock_unlock(&gate);
}

static void do_user(char **args)
{
	if (load_become(atoi(args[0]), atoi(args[1])))
		exit(1);
}

static void do_unshare(char **args)
{
	if (unshare(CLONE_NEWPID))
		exit(1);
	if (fork()) {
		int status;

		wait(&status);
		exit(WEXITSTATUS(status));
	}
}

/* The rest runs with a terminal for its output, which is passed on. */
static void do_terminal(char **args)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY), slave;
	char buffer[4096];
	ssize_t size;

	unlockpt(master);
	slave = open(ptsname(master), O_RDWR | O_NOCTTY);
	if (!fork()) {
		dup2(slave, STDOUT_FILENO);
		return;
	}
	close(slave);
	while ((size = read(master, buffer, sizeof(buffer))) > 0)
		fwrite(buffer, 1, size, stdout);
	exit(0);
}

static void do_write(char **args)
{
	for (long i = 0; i < atol(args[0]); i++)
		__atomic_store_n(&watched, 1, __ATOMIC_RELAXED);
}

static void do_address(char **args)
{
	printf("%p\n", (void *)&watched);
}

static void do_units(char **args)
{
	units_do(atol(args[0]));
}

/* SEED BURSTS: of random sizes at random times. Prints when each began and ended, and its units. */
static void do_random_units(char **args)
{
	srand(atoi(args[0]));
	for (long left = atol(args[1]); left; left--) {
		unsigned long long start;
		int units = 1 + rand() % 50;

		usleep(rand() % 8 ? rand() % 30000 : rand() % 300000);
		start = load_now();
		units_do(units);
		printf("%llu %llu %d\n", start, load_now(), units);
	}
}

/* PREFIX COUNT */
static void do_mkdirs(char **args)
{
	for (long i = 0; i < atol(args[1]); i++)
		units_mkdir(args[0], i);
}

/* PREFIX COUNT */
static void do_rmdirs(char **args)
{
	for (long i = 0; i < atol(args[1]); i++)
		units_rmdir(args[0], i);
}

/* PREFIX COUNT: one unit in each of these cgroups. It stays in the last. */
static void do_visit(char **args)
{
	for (long i = 0; i < atol(args[1]); i++) {
		units_join(args[0], i);
		units_do(1);
	}
}

static void do_prune(char **args)
{
	char path[256];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s", args[0]);
	units_prune(path);
}

static void do_swarm(char **args)
{
	swarm_start(atol(args[0]), NULL);
}

/* PREFIX COUNT */
static void do_swarm_in(char **args)
{
	swarm_start(atol(args[1]), args[0]);
}

static void do_laps(char **args)
{
	swarm_run(atol(args[0]));
}

static void do_disband(char **args)
{
	swarm_end();
}

/* Above every worker. Tasks that start later inherit it. */
static void do_fair(char **args)
{
	if (sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}))
		err(1, "SCHED_OTHER");
}

static void do_fifo(char **args)
{
	struct sched_param param = { .sched_priority = 90 };

	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "SCHED_FIFO");
}

/*
 * PREFIX COUNT: from cgroup 0, asks a child in cgroup 1 a question every 500 us. Prints how many
 * answers came more than 400 us after their question was due.
 */
static void do_questions(char **args)
{
	int question[2], answer[2], late = 0;
	unsigned long long due;
	char byte = 0;

	if (pipe(question) || pipe(answer))
		err(1, "pipe");
	if (!fork()) {
		close(question[1]);
		units_join(args[0], 1);
		while (write(answer[1], &byte, 1) == 1 && read(question[0], &byte, 1) == 1)
			;
		_exit(0);
	}
	close(answer[1]);
	units_join(args[0], 0);
	read(answer[0], &byte, 1);
	usleep(50000);
	due = load_now();
	for (long i = 0; i < atol(args[1]); i++) {
		due += 500000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / 1000000000, due % 1000000000 }, NULL);
		if (write(question[1], &byte, 1) != 1 || read(answer[0], &byte, 1) != 1)
			errx(1, "no answer");
		/* One hold-up counts once, however many questions fall due in it. */
		if (load_now() - due > 400000) {
			late++;
			due = load_now();
		}
	}
	close(question[1]);
	wait(NULL);
	printf("%d\n", late);
}

static sem_t resumed;

static void on_resume(int signal)
{
	sem_post(&resumed);
}

/* Makes ./paused, and sleeps until SIGUSR1. Unlike "await", it does not run meanwhile. */
static void do_pause(char **args)
{
	sem_init(&resumed, 0, 0);
	signal(SIGUSR1, on_resume);
	close(creat("paused", 0644));
	while (sem_wait(&resumed))
		;
}

/* ID: prints the calls to other CPUs that the module has made for this group. */
static void do_ipis(char **args)
{
	struct perfgroup_features features = { .size = sizeof(features) };
	int fd = pg_open();
	struct perfgroup_status status = pg_status(fd, atoi(args[0]));

	if (pg_call(fd, PERFGROUP_IOC_FEATURES, &features) || !status.size ||
	    !(features.extensions & PERFGROUP_EXTENSION_IPIS))
		errx(1, "no count of IPIs for group '%s'", args[0]);
	printf("%u\n", status.ipis);
}

static void do_exec(char **args)
{
	execvp(args[0], args);
	exit(127);
}

static const struct {
	const char *name;
	int nr_args;
	void (*run)(char **args);
} steps[] = {
	{ "faults", 1, do_faults },
	{ "threads", 2, do_threads },
	{ "children", 2, do_children },
	{ "spin", 1, do_spin },
	{ "sleep", 1, do_sleep },
	{ "bursts", 1, do_bursts },
	{ "cpu", 1, do_cpu },
	{ "name", 1, do_name },
	{ "cgroup", 1, do_cgroup },
	{ "await", 1, do_await },
	{ "touch", 1, do_touch },
	{ "crowd", 3, do_crowd },
	{ "user", 2, do_user },
	{ "pidns", 0, do_unshare },
	{ "write", 1, do_write },
	{ "address", 0, do_address },
	{ "exec", 1, do_exec },
	{ "terminal", 0, do_terminal },
	{ "units", 1, do_units },
	{ "mkdirs", 2, do_mkdirs },
	{ "rmdirs", 2, do_rmdirs },
	{ "visit", 2, do_visit },
	{ "swarm", 1, do_swarm },
	{ "swarm-in", 2, do_swarm_in },
	{ "laps", 1, do_laps },
	{ "disband", 0, do_disband },
	{ "fair", 0, do_fair },
	{ "fifo", 0, do_fifo },
	{ "questions", 2, do_questions },
	{ "prune", 1, do_prune },
	{ "pause", 0, do_pause },
	{ "ipis", 1, do_ipis },
	{ "periodic", 3, do_periodic },
	{ "erratic", 4, do_erratic },
	{ "random-units", 2, do_random_units },
	{ "failed-execs", 1, do_failed_execs },
	{ "periodic-units", 3, do_periodic_units },
};

int main(int argc, char **argv)
{
	for (int at = 1; at < argc;) {
		size_t i = 0;

		while (i < sizeof(steps) / sizeof(*steps) && strcmp(steps[i].name, argv[at]))
			i++;
		if (i == sizeof(steps) / sizeof(*steps) || at + steps[i].nr_args >= argc) {
			fprintf(stderr, "workload: bad step '%s'\n", argv[at]);
			return 2;
		}
		steps[i].run(argv + at + 1);
		at += 1 + steps[i].nr_args;
	}
	swarm_end();
	while (nr_started)
		pthread_join(started[--nr_started], NULL);
	return 0;
}
