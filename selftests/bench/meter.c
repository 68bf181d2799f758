// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each mode prints one number. Under icount a nanosecond is a guest instruction.
 *
 *   meter spin MS      turns a second of an empty loop on CPU 0
 *   meter taken CALM COMMAND...
 *                      nanoseconds that a command takes from that loop, which alone makes CALM
 *   meter elapsed PAUSE_MS COMMAND...
 *                      nanoseconds from a command's start to its end, as a mean of runs that
 *                      each follow a pause
 *   meter switch A B   nanoseconds a switch, between tasks in the cgroups A and B
 *   meter read WAY CPU nanoseconds a read of 8 members on CPU, from CPU 0; -1 is this thread.
 *                      WAY is "perfgroup" or "perf"
 */
#include <err.h>
#include <signal.h>
#include <sys/wait.h>

#include "client.h"

#define CHUNK 100000
#define NR_SWITCHES 20000
#define READS 2000
#define MEMBERS 8
#define RUNS 10

/* One copy of the loop, so that every mode's turns cost the same. */
static __attribute__((__noinline__)) void spin_chunk(void)
{
	for (long i = 0; i < CHUNK; i++)
		__asm__ __volatile__("");
}

static double spin(unsigned long long ns)
{
	unsigned long long start = load_now(), took;
	long chunks = 0;

	do {
		spin_chunk();
		chunks++;
		took = load_now() - start;
	} while (took < ns);
	return 1e9 * chunks * CHUNK / took;
}

static void command_start(char **words)
{
	if (!fork()) {
		execvp(words[0], words);
		err(127, "%s", words[0]);
	}
}

static bool command_has_ended(int options)
{
	int status;

	if (!waitpid(-1, &status, options))
		return false;
	if (status)
		errx(1, "the command failed");
	return true;
}

static double taken(double calm, char **words)
{
	unsigned long long start = load_now();
	long chunks = 0;

	command_start(words);
	do {
		spin_chunk();
		chunks++;
	} while (!command_has_ended(WNOHANG));
	return load_now() - start - 1e9 * chunks * CHUNK / calm;
}

/* The first run is left out. The pauses differ, so that runs meet the kernel's tick anywhere. */
static double elapsed(long pause_ms, char **words)
{
	unsigned long long sum = 0;

	command_start(words);
	command_has_ended(0);
	for (int run = 0; run < RUNS; run++) {
		usleep(pause_ms * 1000 + run * 400);
		sum -= load_now();
		command_start(words);
		command_has_ended(0);
		sum += load_now();
	}
	return (double)sum / RUNS;
}

static void join(const char *cgroup)
{
	char path[256];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s/cgroup.procs", cgroup);
	if (!load_write(path, "0"))
		err(1, "%s", path);
}

static double switches(const char *here, const char *there)
{
	unsigned long long start = 0;
	int out[2], back[2];
	char byte = 0;

	if (pipe(out) || pipe(back))
		err(1, "pipe");
	if (!fork()) {
		join(there);
		close(out[1]);
		while (read(out[0], &byte, 1) == 1)
			write(back[1], &byte, 1);
		_exit(0);
	}
	join(here);
	for (int i = -100; i < NR_SWITCHES / 2; i++) {
		start = i ? start : load_now();
		write(out[1], &byte, 1);
		read(back[0], &byte, 1);
	}
	start = load_now() - start;
	close(out[1]);
	wait(NULL);
	return (double)start / NR_SWITCHES;
}

static double reads(bool peer, int cpu)
{
	static struct totals totals;
	unsigned long long best = -1ULL;
	int fd = -1, id = 0;
	struct spec spec;

	spec_init(&spec, MEMBERS);
	if (cpu < 0)
		spec_on_task(&spec, PERFGROUP_TARGET_THREADS, 0, 0);
	else
		spec_on_cpu(&spec, cpu);
	for (int i = 0; peer && i < MEMBERS; i++) {
		int member = perf_open(&spec.members[i], cpu, fd);

		if (member < 0)
			err(1, "perf_event_open");
		fd = i ? fd : member;
	}
	if (peer) {
		/* Members that join a running group wait for it to be scheduled again. */
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	} else {
		fd = pg_open();
		id = pg_start(fd, &spec);
	}
	for (int batch = 0; batch < 10; batch++) {
		unsigned long long took = load_now();

		for (int i = 0; i < READS / 10; i++) {
			if (peer ? read(fd, totals.buffer, 1024) <= 0 : pg_read(fd, id, &totals))
				errx(1, "a read failed");
		}
		took = load_now() - took;
		best = took < best ? took : best;
	}
	return (double)best * 10 / READS;
}

int main(int argc, char **argv)
{
	load_pin(0);
	if (argc == 3 && !strcmp(argv[1], "spin"))
		printf("%.0f\n", spin(atol(argv[2]) * MS));
	else if (argc > 3 && !strcmp(argv[1], "taken"))
		printf("%.0f\n", taken(atof(argv[2]), argv + 3));
	else if (argc > 3 && !strcmp(argv[1], "elapsed"))
		printf("%.0f\n", elapsed(atol(argv[2]), argv + 3));
	else if (argc == 4 && !strcmp(argv[1], "switch"))
		printf("%.0f\n", switches(argv[2], argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "read"))
		printf("%.0f\n", reads(!strcmp(argv[2], "perf"), atoi(argv[3])));
	else
		errx(2, "usage: meter spin|taken|elapsed|switch|read ARGUMENTS, as in meter.c");
	return 0;
}
