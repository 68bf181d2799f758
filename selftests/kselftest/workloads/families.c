// SPDX-License-Identifier: GPL-2.0-only
/*
 * families COUNT: runs so many processes of several threads, a few at a time, which end in every
 * way that a process can. Prints a line for each: its pid, its name, and the units that it does.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "units.h"

#define AT_ONCE 8
#define UNITS_AFTER_EXEC 1000

enum ending {
	THREADS_FIRST,
	LEADER_FIRST,
	EXIT_WHILE_RUNNING,
	KILLED,
	THREAD_EXECS,
	NR_ENDINGS
};

static long number;
static char name[16];
static pthread_t leader;
static pthread_barrier_t done;

static long nr_threads(void)
{
	return 1 + number % 4;
}

static void *family_thread(void *is_first)
{
	enum ending ending = number % NR_ENDINGS;

	prctl(PR_SET_NAME, "thread");
	if (ending == LEADER_FIRST && is_first)
		pthread_join(leader, NULL);
	for (long i = 0; i < 3; i++) {
		units_do(number);
		sched_yield();
	}
	if (ending < EXIT_WHILE_RUNNING)
		return NULL;
	pthread_barrier_wait(&done);
	if (ending == THREAD_EXECS && is_first)
		execl("/proc/self/exe", name, NULL);
	for (;;)
		sched_yield();
}

static void family_run(void)
{
	enum ending ending = number % NR_ENDINGS;
	pthread_t threads[4];

	prctl(PR_SET_NAME, name);
	leader = pthread_self();
	pthread_barrier_init(&done, NULL, nr_threads() + 1);
	units_do(1);
	for (long i = 0; i < nr_threads(); i++) {
		if (pthread_create(&threads[i], NULL, family_thread, i ? NULL : name))
			errx(1, "no thread");
	}
	if (ending == LEADER_FIRST)
		pthread_exit(NULL);
	for (long i = 0; ending == THREADS_FIRST && i < nr_threads(); i++)
		pthread_join(threads[i], NULL);
	if (ending != THREADS_FIRST)
		pthread_barrier_wait(&done);
	if (ending == KILLED)
		kill(getpid(), SIGKILL);
	if (ending == THREAD_EXECS)
		pause();
	_exit(0);
}

int main(int argc, char **argv)
{
	/* A thread has run this anew. */
	if (argc == 1) {
		prctl(PR_SET_NAME, argv[0]);
		units_do(UNITS_AFTER_EXEC);
		return 0;
	}
	for (; number < atol(argv[1]); number++) {
		long more = number % NR_ENDINGS == THREAD_EXECS ? UNITS_AFTER_EXEC : 0;
		pid_t pid;

		if (number >= AT_ONCE)
			wait(NULL);
		snprintf(name, sizeof(name), "family%d", (int)number % 100000);
		pid = fork();
		if (pid < 0)
			err(1, "fork");
		if (!pid)
			family_run();
		dprintf(STDOUT_FILENO, "%d %s %ld\n", pid, name,
			1 + 3 * number * nr_threads() + more);
	}
	while (wait(NULL) > 0)
		;
	return 0;
}
