/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef AWKWARD_FIXTURE_H
#define AWKWARD_FIXTURE_H

/* For programs whose tests all run on the test module, which is loaded once. */

#include "awkward.h"
#include "fixture.h"

static pid_t loader;
static int last_cpu;

static void __attribute__((constructor)) awkward_begin(void)
{
	last_cpu = sysconf(_SC_NPROCESSORS_CONF) - 1;
	if (last_cpu % 2 == 0 || !awkward_load())
		ksft_exit_skip("needs the test module, and an even number of CPUs\n");
	loader = getpid();
}

static void __attribute__((destructor)) awkward_end(void)
{
	if (getpid() == loader && !awkward_unload())
		_exit(KSFT_FAIL);
}

FIXTURE(awkward)
{
	int fd;
	struct spec spec;
};

FIXTURE_SETUP(awkward)
{
	self->fd = pg_open();
	ASSERT_GE(self->fd, 0);
	spec_init(&self->spec, 2);
}

FIXTURE_TEARDOWN(awkward)
{
	load_write(KNOBS "poke_in", "0");
	load_write(KNOBS "throttle", "0");
	load_write(KNOBS "accept_period", "0");
	load_write(KNOBS "fail_init", "0");
	load_set_online(last_cpu, true);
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

/* Whether a value has counted @rate in each microsecond that it ran. An emulated CPU can stall. */
static inline bool counted_at(const struct perfgroup_value *value, uint64_t rate)
{
	return llabs((int64_t)(value->count / rate - value->running_ns / US)) <
	       (int64_t)((value->running_ns / 20 + 30 * MS) / US);
}

#endif
