/* SPDX-License-Identifier: GPL-2.0-only */
/* What the torture's threads share, and the random groups that they make. */
#ifndef TORTURE_GROUPS_H
#define TORTURE_GROUPS_H

#include "history.h"
#include "kinds.h"
#include "kselftest.h"
#include "pmus.h"

#define SLOTS 10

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

#endif
