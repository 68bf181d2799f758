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

#include "torture_jobs.h"

#define READERS 2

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
