// SPDX-License-Identifier: GPL-2.0-only
/* What it costs a thread to read two hardware counters and their times, in each way there is. */
#include <err.h>
#include <libperfgroup.h>

#include "client.h"

#define EVENTS "cycles,instructions"
#define READS 100
#define BATCHES 50

/* The best batch is one without an interrupt. The loop and the call are part of the cost. */
#define COST(statement)                                         \
	({                                                      \
		unsigned long long best = -1ULL;                \
		for (int batch = 0; batch < BATCHES; batch++) { \
			unsigned long long took = load_now();   \
			for (int i = 0; i < READS; i++)         \
				statement;                      \
			took = load_now() - took;               \
			best = took < best ? took : best;       \
		}                                               \
		best / READS;                                   \
	})

static struct totals totals;

static struct perfgroup_self *self_open(unsigned int flags)
{
	struct perfgroup_self *self;

	if (perfgroup_self_open(&self, EVENTS, flags))
		errx(1, "%s", perfgroup_self_error(self));
	return self;
}

static unsigned long long library_cost(unsigned int flags)
{
	struct perfgroup_self *self = self_open(flags);
	struct perfgroup_count counts[2] = {};
	unsigned long long cost = COST(perfgroup_self_read(self, counts, 2));

	if (counts[1].state || !counts[1].count ||
	    !counts[1].flags == (flags == PERFGROUP_SELF_DIRECT))
		errx(1, "the read was not as asked: %s", perfgroup_self_why_syscall(self) ?: "");
	perfgroup_self_close(self);
	return cost;
}

static unsigned long long region_cost(void)
{
	struct perfgroup_self *self = self_open(PERFGROUP_SELF_DIRECT);
	unsigned long long cost;
	int error = 0;

	cost = COST(error |= perfgroup_region_begin(self, "work") ?:
				     perfgroup_region_end(self, "work"));
	if (error)
		errx(1, "%s", perfgroup_self_error(self));
	perfgroup_self_close(self);
	return cost;
}

static unsigned long long perf_cost(const struct spec *spec)
{
	int leader = perf_open(&spec->members[0], -1, -1);
	int member = perf_open(&spec->members[1], -1, leader);
	unsigned long long cost;

	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	cost = COST(read(leader, totals.buffer, 40));
	if (!totals.buffer[4])
		errx(1, "perf has not counted");
	close(member);
	close(leader);
	return cost;
}

static unsigned long long module_cost(struct spec *spec)
{
	int fd = pg_open(), id = pg_start(fd, spec);
	unsigned long long cost = COST(pg_read(fd, id, &totals));

	if (totals.size <= 0 || !first_sample(&totals)->values[1].count)
		errx(1, "the module has not counted");
	close(fd);
	return cost;
}

static void print(const char *way, unsigned long long cost)
{
	printf("%-46s %10llu\n", way, cost);
}

int main(void)
{
	struct spec spec;

	spec_init(&spec, 2);
	spec_on_task(&spec, PERFGROUP_TARGET_THREADS, 0, 0);
	for (int i = 0; i < 2; i++) {
		spec.members[i].type = PERF_TYPE_HARDWARE;
		spec.members[i].config = i ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES;
	}
	print("libperfgroup, directly", library_cost(PERFGROUP_SELF_DIRECT));
	print("libperfgroup, by system call", library_cost(PERFGROUP_SELF_SYSCALL));
	print("read(2) of a perf group", perf_cost(&spec));
	print("the module's ioctl", module_cost(&spec));
	print("a region's begin and end, directly", region_cost());
	return 0;
}
