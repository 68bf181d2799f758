/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUS_H
#define PMUS_H

/* Members on the PMUs of the test module (selftests/pmu), of the x86 models, and of Arm's guests. */

#include "../../x86-pmu/truth.h"
#include "client.h"

#define KNOBS "/sys/module/perfgroup_test/parameters/"
#define CARD_DRIVER "/sys/bus/platform/drivers/pgtest_card/"

/* The configs of the test module's events. */
#define RATE 0x1
#define ENERGY 0x4

#if defined(__aarch64__) || defined(__arm__)
#define IS_ARM true
#else
#define IS_ARM false
#endif

static inline bool is_model(const char *name)
{
	return !strcmp(getenv("PMU_MODEL") ?: "", name);
}

static inline bool has_model(void)
{
	return !is_model("");
}

static inline bool has_hardware(void)
{
	return IS_ARM || has_model();
}

static inline bool load_module(const char *path)
{
	int fd = open(path, O_RDONLY);
	bool loaded = !syscall(SYS_finit_module, fd, "", 0);

	close(fd);
	return loaded;
}

static inline bool test_pmus_load(void)
{
	return load_module(getenv("TEST_MODULE") ?: "/lib/modules/perfgroup_test.ko");
}

static inline bool test_pmus_unload(void)
{
	return eventually(!syscall(SYS_delete_module, "perfgroup_test", O_NONBLOCK));
}

/* The PMU's number, or -1 if there is none of that name. */
static inline int pmu_type(const char *prefix, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s%s/type", prefix, name);
	return load_read(path);
}

/* Makes @member an event of the test module's, which counts once a microsecond. */
static inline void test_pmu_member(struct perfgroup_member *member, const char *pmu, int config)
{
	member->type = pmu_type("pgtest_", pmu);
	member->config = config;
	member->config1 = 1;
}

/* Makes @member a hardware event of @cpu that counts once a nanosecond, busy or not. */
static inline void clock_member(struct perfgroup_member *member, int cpu)
{
	char path[] = "/sys/bus/event_source/devices/cpu_atom/cpus";

	member->type = IS_ARM ? PERF_TYPE_HARDWARE : PERF_TYPE_RAW;
	member->config = IS_ARM ? PERF_COUNT_HW_CPU_CYCLES : MODEL_EVENT_CLOCK;
	/* CPU 0 is a big core, and where it is alone the list of small ones is empty. */
	if (is_model("adl") && cpu && cpu >= load_read(path))
		member->type = pmu_type("", "cpu_atom");
}

/* @nr members that count microseconds on an uncore PMU, which every kernel can multiplex. */
static inline void spec_on_box(struct spec *spec, int nr, uint32_t rotate_ns)
{
	spec_init(spec, nr);
	for (int i = 0; i < nr; i++)
		test_pmu_member(&spec->members[i], "box_0", RATE);
	spec_on_cpu(spec, 0);
	spec->create.rotate_ns = rotate_ns;
}

/*
 * Adds more members than a core has counters. Without hardware they are the test module's, for
 * CPU 0, and perf multiplexes those only from Linux 6.2 on.
 */
static inline void spec_crowd(struct spec *spec, uint32_t rotate_ns)
{
	static const uint32_t first_cpu[sizeof(spec->cpus) / sizeof(*spec->cpus)] = { 1 };

	spec->create.flags &= ~PERFGROUP_CREATE_PINNED;
	spec->create.rotate_ns = rotate_ns;
	for (int i = 0; i < (has_model() ? 12 : 8); i++) {
		struct perfgroup_member *member = &spec->members[spec->create.nr_members++];

		*member = (struct perfgroup_member){ .type = PERF_TYPE_HARDWARE, .id = i };
		if (has_hardware())
			continue;
		test_pmu_member(member, "big", RATE);
		member->cpus = (uintptr_t)first_cpu;
		spec->create.cpus_size = sizeof(first_cpu);
	}
}

/* Stores when perf next rotates each PMU that it multiplexes, up to @room. Returns how many. */
static inline int list_rotations(unsigned long long *expiries, int room)
{
	FILE *timers = fopen("/proc/timer_list", "r");
	char line[256];
	int nr = 0;

	while (timers && nr < room && fgets(line, sizeof(line), timers)) {
		if (strstr(line, "perf_mux_hrtimer_handler"))
			nr += fscanf(timers, " # expires at %llu", &expiries[nr]) == 1;
	}
	if (timers)
		fclose(timers);
	return nr;
}

/* When perf next rotates, or 0 if it has nothing to rotate. */
static inline unsigned long long next_rotation(void)
{
	unsigned long long expiry = 0;

	list_rotations(&expiry, 1);
	return expiry;
}

/* Samples at overflows of the hardware's cycles, with its instructions. */
static inline void spec_sample_cycles(struct spec *spec, uint64_t period)
{
	spec_init(spec, 2);
	spec->members[0].type = PERF_TYPE_HARDWARE;
	spec->members[0].config = PERF_COUNT_HW_CPU_CYCLES;
	spec->members[0].period = period;
	spec->members[1].type = PERF_TYPE_HARDWARE;
	spec->members[1].config = PERF_COUNT_HW_INSTRUCTIONS;
}

#endif
