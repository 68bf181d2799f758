// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each mode prints one number. Under icount a nanosecond is a guest instruction.
 *
 *   meter spin MS      turns a second of an empty loop on CPU 0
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

static double spin(unsigned long long ns)
{
	unsigned long long start = load_now(), took;
	long chunks = 0;

	do {
		for (long i = 0; i < CHUNK; i++)
			__asm__ __volatile__("");
		chunks++;
		took = load_now() - start;
	} while (took < ns);
	return 1e9 * chunks * CHUNK / took;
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
	else if (argc == 4 && !strcmp(argv[1], "switch"))
		printf("%.0f\n", switches(argv[2], argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "read"))
		printf("%.0f\n", reads(!strcmp(argv[2], "perf"), atoi(argv[3])));
	else
		errx(2, "usage: meter spin MS | switch CGROUP CGROUP | read perf|perfgroup CPU");
	return 0;
}
