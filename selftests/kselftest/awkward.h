/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef AWKWARD_H
#define AWKWARD_H

/* The PMUs of the test module; see selftests/pmu. */

#include "client.h"

#define KNOBS "/sys/module/perfgroup_test/parameters/"

/* The events' configs. */
#define RATE 0x1
#define POKES 0x3
#define ENERGY 0x4
#define SLOTS_EVENT 0x400
#define RETIRING 0x8000

enum {
	POKE_IN_READ = 1,
	POKE_IN_SWITCH = 2,
	POKE_IN_TIMER = 4,
};

static inline bool awkward_load(void)
{
	int fd = open(getenv("TEST_MODULE") ?: "/lib/modules/perfgroup_test.ko", O_RDONLY);
	bool loaded = !syscall(SYS_finit_module, fd, "awkward=1", 0);

	close(fd);
	return loaded;
}

static inline bool awkward_unload(void)
{
	return eventually(!syscall(SYS_delete_module, "perfgroup_test", O_NONBLOCK));
}

/* Makes @member an event that counts once a microsecond; or, if it is POKES, each poke. */
static inline void awkward_member(struct perfgroup_member *member, const char *pmu, int config)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/pgtest_%s/type", pmu);
	member->type = load_read(path);
	member->config = config;
	member->config1 = config != POKES;
}

/* @nr members that count microseconds on an uncore PMU, which every kernel can multiplex. */
static inline void spec_on_box(struct spec *spec, int nr, uint32_t rotate_ns)
{
	spec_init(spec, nr);
	for (int i = 0; i < nr; i++)
		awkward_member(&spec->members[i], "box_0", RATE);
	spec_on_cpu(spec, 0);
	spec->create.rotate_ns = rotate_ns;
}

/* Adds more members than a core has counters. Before Linux 6.2, only Arm's are multiplexed. */
static inline void spec_crowd(struct spec *spec, uint32_t rotate_ns)
{
	spec->create.flags &= ~PERFGROUP_CREATE_PINNED;
	spec->create.rotate_ns = rotate_ns;
	for (int i = 0; i < 8; i++) {
		struct perfgroup_member *member = &spec->members[spec->create.nr_members++];

		*member = (struct perfgroup_member){ .type = PERF_TYPE_HARDWARE, .id = i };
#if !defined(__aarch64__) && !defined(__arm__)
		awkward_member(member, "cpu", RATE);
#endif
	}
}

/* A trigger that overflows at each poke, and a member whose reads can poke. */
static inline void spec_sample_pokes(struct spec *spec)
{
	spec_init(spec, 2);
	awkward_member(&spec->members[0], "cpu", POKES);
	awkward_member(&spec->members[1], "cpu", RATE);
	spec->members[0].period = 1;
}

#endif
