/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUS_FIXTURE_H
#define PMUS_FIXTURE_H

/* For programs whose tests all need PMUs. The test module is loaded once. */

#include "fixture.h"
#include "pmus.h"

static pid_t loader;
static int last_cpu;

static void __attribute__((constructor)) pmus_begin(void)
{
	last_cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	if (!test_pmus_load())
		ksft_exit_skip("needs the test module\n");
	if (has_model()) {
		load_module("/lib/modules/rapl.ko");
		load_module("/lib/modules/intel-cstate.ko");
	}
	loader = getpid();
}

static void __attribute__((destructor)) pmus_end(void)
{
	if (getpid() == loader && !test_pmus_unload())
		_exit(KSFT_FAIL);
}

FIXTURE(pmus)
{
	int fd;
	struct spec spec;
};

FIXTURE_SETUP(pmus)
{
	self->fd = pg_open();
	ASSERT_GE(self->fd, 0);
	spec_init(&self->spec, 2);
}

FIXTURE_TEARDOWN(pmus)
{
	load_write(KNOBS "accept_period", "0");
	load_write(KNOBS "fail_init", "0");
	load_write(KNOBS "slow_init", "0");
	for (int cpu = 1; cpu <= last_cpu; cpu++)
		load_set_online(cpu, true);
	close(self->fd);
}

/* Reads a group into "totals". Returns the sample of @cpu, which is all zeros if there is none. */
static inline struct perfgroup_sample *read_cpu(int fd, int id, int cpu)
{
	static uint64_t none[64];

	pg_read(fd, id, &totals);
	samples_for_each(sample, &totals) {
		if (sample->cpu == cpu && sample->source <= PERFGROUP_SOURCE_TASKS)
			return sample;
	}
	return (void *)none;
}

/*
 * Whether a value has counted @rate in each microsecond that it ran. Outside of the models,
 * which run under icount, an emulated CPU can stall.
 */
static inline bool counted_at(const struct perfgroup_value *value, uint64_t rate)
{
	uint64_t slack = has_model() ? value->running_ns / 1000 + 20 * US :
				       value->running_ns / 20 + 30 * MS;

	return llabs((int64_t)(value->count / rate - value->running_ns / US)) <
	       (int64_t)(slack / US);
}

#endif
