// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads lean.bpf.c, in a benchmark's guest only, and counts {cpu-clock,cs,migrations,faults} on
 * CPU 0. It makes ./ready once it counts. At SIGTERM it prints a number that shows that it did.
 *
 *   lean OBJECT samples   writes a sample every 100 us to ./out; prints how many were whole
 *   lean OBJECT waits     adds up cgroups' waits; prints as the next does
 *   lean OBJECT cgroups   charges cgroups; prints the switches of the second busiest
 *   lean OBJECT threads   the same for threads
 *   lean OBJECT count     only counts; prints the switches
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lean.h"

#define PERIOD_NS 100000
#define DRAIN_US 40000
#define CLOCK 0
#define SWITCHES 1

static sig_atomic_t stopped;
static int members[LEAN_MEMBERS];

static void on_term(int signal)
{
	stopped = 1;
}

static bool is_bench_guest(void)
{
	char line[4096] = "";

	read(open("/proc/cmdline", O_RDONLY), line, sizeof(line) - 1);
	return strstr(line, " result_port=") && strstr(line, " icount");
}

static void open_members(__u64 period)
{
	static const int configs[] = { PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES,
				       PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS };

	for (int i = 0; i < LEAN_MEMBERS; i++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.type = PERF_TYPE_SOFTWARE,
			.config = configs[i],
			.sample_period = i ? 0 : period,
			.disabled = !i,
		};

		members[i] = syscall(SYS_perf_event_open, &attr, -1, 0, i ? members[0] : -1, 0);
		if (members[i] < 0)
			err(1, "perf_event_open");
	}
}

static struct bpf_object *attach(const char *path, const char *name, bool sampling)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_program *program;

	if (!object || bpf_object__load(object))
		err(1, "%s", path);
	for (int i = 0; i < LEAN_MEMBERS; i++) {
		if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, "members"), &i,
					&members[i], BPF_ANY))
			err(1, "member %d", i);
	}
	program = bpf_object__find_program_by_name(object, name);
	if (!program || !(sampling ? bpf_program__attach_perf_event(program, members[0]) :
				     bpf_program__attach(program)))
		err(1, "%s", name);
	return object;
}

/* Straight from the map to the file. The samples are looked at only afterwards. */
static __u64 record(int map)
{
	struct lean_log *log = mmap(NULL, sizeof(*log), PROT_READ, MAP_SHARED, map, 0);
	int fd = open("out", O_RDWR | O_CREAT | O_TRUNC, 0600);
	__u64 saved = 0, whole = 0;
	struct lean_step step;
	FILE *file;

	if (log == MAP_FAILED || fd < 0)
		err(1, "the log");
	while (!stopped) {
		__u64 written;

		usleep(DRAIN_US);
		written = __atomic_load_n(&log->written, __ATOMIC_ACQUIRE);
		while (saved < written) {
			size_t at = saved % LEAN_STEPS, nr = MIN(written - saved, LEAN_STEPS - at);

			if (write(fd, &log->steps[at], nr * sizeof(step)) < 0)
				err(1, "out");
			saved += nr;
		}
	}
	file = fdopen(fd, "r");
	rewind(file);
	while (fread(&step, sizeof(step), 1, file))
		whole += abs((int)step.counts[CLOCK] - PERIOD_NS) < PERIOD_NS / 10;
	return whole;
}

static __u64 second_busiest(int map)
{
	struct lean_totals *of_cpu = calloc(libbpf_num_possible_cpus(), sizeof(*of_cpu));
	__u64 first = 0, second = 0;

	for (__u32 key = 0; key < LEAN_ACCOUNTS; key++) {
		if (bpf_map_lookup_elem(map, &key, of_cpu))
			err(1, "account %u", key);
		second = MAX(second, MIN(first, of_cpu->counts[SWITCHES]));
		first = MAX(first, of_cpu->counts[SWITCHES]);
	}
	return second;
}

int main(int argc, char **argv)
{
	struct bpf_object *object = NULL;
	bool sampling;
	__u64 proof;

	if (argc != 3)
		errx(2, "usage: lean OBJECT samples|cgroups|threads|waits|count");
	if (!is_bench_guest())
		errx(1, "this runs only in the benchmark's guests");
	signal(SIGTERM, on_term);
	sampling = !strcmp(argv[2], "samples");
	open_members(sampling ? PERIOD_NS : 0);
	if (strcmp(argv[2], "count"))
		object = attach(argv[1], argv[2], sampling);
	ioctl(members[0], PERF_EVENT_IOC_ENABLE, 0);
	close(creat("ready", 0600));

	if (sampling) {
		proof = record(bpf_object__find_map_fd_by_name(object, "recording"));
	} else {
		pause();
		if (object)
			proof = second_busiest(bpf_object__find_map_fd_by_name(object, "accounts"));
		else if (read(members[SWITCHES], &proof, sizeof(proof)) < 0)
			err(1, "read");
	}
	printf("%llu\n", proof);
	return 0;
}
