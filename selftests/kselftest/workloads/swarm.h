/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SWARM_H
#define SWARM_H

/*
 * Thousands of tasks that are all runnable at once. In each lap, task number i does 1 + i % 7
 * units of work and yields, so that a unit which is charged to a neighbour shows. Its name is
 * "swarm" and its number.
 */

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "units.h"

#define SWARM_STACK (128 * 1024)

static struct {
	pthread_barrier_t barrier;
	pthread_t *threads;
	const char *cgroups;
	long size;
	long laps; /* of the next round; 0 ends the tasks */
} swarm;

static int swarm_task(void *argument)
{
	long number = (long)argument;
	char name[32];

	snprintf(name, sizeof(name), "swarm%ld", number);
	prctl(PR_SET_NAME, name);
	if (swarm.cgroups) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		units_join(swarm.cgroups, number);
	}
	for (;;) {
		pthread_barrier_wait(&swarm.barrier);
		pthread_barrier_wait(&swarm.barrier);
		if (!swarm.laps)
			return 0;
		for (long lap = 0; lap < swarm.laps; lap++) {
			units_do(1 + number % 7);
			sched_yield();
		}
	}
}

static void *swarm_thread(void *argument)
{
	swarm_task(argument);
	return NULL;
}

/*
 * Starts @size threads or, with @cgroups, a process in each of those numbered cgroups. The
 * processes share their memory, since that many forks take long to emulate.
 */
static inline void swarm_start(long size, const char *cgroups)
{
	char *stacks = mmap(NULL, size * SWARM_STACK, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pthread_attr_t attr;

	swarm.threads = calloc(size, sizeof(*swarm.threads));
	if (stacks == MAP_FAILED || !swarm.threads)
		err(1, "memory for %ld tasks", size);
	madvise(stacks, size * SWARM_STACK, MADV_NOHUGEPAGE);
	swarm.size = size;
	swarm.cgroups = cgroups;
	pthread_barrier_init(&swarm.barrier, NULL, size + 1);
	pthread_attr_init(&attr);
	for (long i = 0; i < size; i++, stacks += SWARM_STACK) {
		if (cgroups) {
			if (clone(swarm_task, stacks + SWARM_STACK, CLONE_VM | SIGCHLD, (void *)i) <
			    0)
				err(1, "process %ld", i);
			continue;
		}
		pthread_attr_setstack(&attr, stacks, SWARM_STACK);
		errno = pthread_create(&swarm.threads[i], &attr, swarm_thread, (void *)i);
		if (errno)
			err(1, "thread %ld", i);
	}
	pthread_barrier_wait(&swarm.barrier);
}

/* Returns when every task has done its laps. They live on. */
static inline void swarm_run(long laps)
{
	swarm.laps = laps;
	pthread_barrier_wait(&swarm.barrier);
	if (laps)
		pthread_barrier_wait(&swarm.barrier);
}

static inline void swarm_end(void)
{
	if (swarm.size)
		swarm_run(0);
	for (; swarm.size; swarm.size--) {
		if (swarm.cgroups)
			wait(NULL);
		else
			pthread_join(swarm.threads[swarm.size - 1], NULL);
	}
}

#endif
