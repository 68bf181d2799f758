/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef OUTAGE_H
#define OUTAGE_H

/*
 * One group of each kind goes through an outage, in which the last CPU is offline for a while.
 * On the x86 models that CPU is a package of its own, and on Alder Lake an Atom.
 */

#include "pmus_fixture.h"

#define SLOTS 0x400
#define RETIRING 0x8000
#define ENERGY_OF_PACKAGE 0x2
#define C6_RESIDENCY 0x2

/* What the first member counts. */
enum what {
	NANOSECONDS, /* on the core's PMU if that has counters enough, and otherwise by cpu-clock */
	TOPDOWN, /* slots, which the second member needs */
	JOULES,
	IDLE_TIME, /* of a core, by a PMU like an uncore one */
	TEST_PMU, /* microseconds, as does the second member */
};

struct subject {
	const char *name;
	enum what what;
	const char *pmu; /* for TEST_PMU */
	bool adopted;
	bool recreate;
	bool filter;
	bool only_last; /* otherwise also on CPU 0 */
	bool split;
	bool lost; /* on the last CPU, until it is handed new events, which takes @recreate */

	struct spec spec;
	uint32_t cpus[2][8]; /* of each type of core */
	int id;
	uint64_t count; /* on the last CPU, before the outage */
	uint32_t breaks[2]; /* likewise, on the first and on the last */
};

/* No PMU gets more events than it has counters, so the subjects come in two lots. */
#define LOT 5
static __attribute__((__unused__)) struct subject lots[][LOT] = {
	{
		{ "created" },
		{ "together", .adopted = true, .recreate = true },
		{ "filter", .adopted = true, .recreate = true, .filter = true, .lost = true },
		{ "topdown", TOPDOWN, .adopted = true, .recreate = true, .lost = true },
		{ "package", JOULES },
	},
	{
		{ "adopted", .adopted = true, .lost = true },
		{ "split", .split = true },
		{ "split together", .adopted = true, .recreate = true, .split = true },
		{ "one CPU", .adopted = true, .recreate = true, .only_last = true },
		{ "package together", JOULES, .adopted = true, .recreate = true },
	},
};

static inline bool subject_is_possible(const struct subject *subject)
{
	return subject->what == TOPDOWN ? is_model("spr") : subject->what != JOULES || has_model();
}

/* The first from @subject on that this machine has the PMU for, or the lot's end. */
static inline struct subject *subject_next(struct subject *subject, struct subject *lot)
{
	while (subject < lot + LOT && !subject_is_possible(subject))
		subject++;
	return subject;
}

#define subjects_for_each(subject, lot)                                               \
	for (struct subject *subject = subject_next(lot, lot); subject < (lot) + LOT; \
	     subject = subject_next(subject + 1, lot))

#define CHECK(subject, condition)                                                       \
	do {                                                                            \
		bool holds = (condition);                                               \
		EXPECT_TRUE(holds) TH_LOG("%s of \"%s\"", #condition, (subject)->name); \
	} while (0)

/* The first member that the sample's CPU has. */
static inline const struct perfgroup_value *first_value(const struct perfgroup_sample *sample)
{
	return &sample->values[sample->values->state == PERFGROUP_STATE_ABSENT];
}

static inline int subject_adopt(int fd, struct subject *subject, int cpu)
{
	const struct perfgroup_member *members = subject->spec.members;
	int last = subject->spec.create.nr_members - 1, first = last == 2 && cpu == last_cpu;
	struct perf_event_attr leader = perf_attr(&members[first]);
	int fds[3] = { -1, -1, -1 }, ret = 0;

	/* Until it is adopted, it must not take counters from the members that stand in for it. */
	leader.disabled = 1;
	fds[first] = syscall(SYS_perf_event_open, &leader, -1, cpu, -1, 0);
	fds[last] = perf_open(&members[last], cpu, fds[first]);
	if (subject->filter)
		ret = pg_call(fds[last], PERF_EVENT_IOC_SET_FILTER, "prev_pid == 1");
	ret = ret ?: pg_adopt(fd, subject->id, cpu, fds);
	close(fds[first]);
	close(fds[last]);
	return ret;
}

/* On a hybrid, that takes a member for each type. The last member is a software event. */
static inline void subject_count_nanoseconds(struct subject *subject)
{
	struct spec *spec = &subject->spec;

	spec_init(spec, is_model("adl") ? 3 : 2);
	if (has_hardware() && sizeof(long) == 8)
		clock_member(&spec->members[0], 0);
	if (!is_model("adl"))
		return;
	clock_member(&spec->members[1], last_cpu);
	for (int type = 0; type < 2; type++) {
		subject->cpus[type][0] = 1U << type * last_cpu;
		spec->members[type].cpus = (uintptr_t)subject->cpus[type];
		spec->members[type].id = 0;
	}
}

static inline void subject_choose_members(struct subject *subject)
{
	struct perfgroup_member *members = subject->spec.members;

	spec_init(&subject->spec, 2);
	if (subject->what == NANOSECONDS)
		subject_count_nanoseconds(subject);
	for (int i = 0; i < 2; i++) {
		if (subject->what == TOPDOWN) {
			members[i].type = PERF_TYPE_RAW;
			members[i].config = i ? RETIRING : SLOTS;
		} else if (subject->what == JOULES) {
			members[i].type = pmu_type("", "power");
			members[i].config = ENERGY_OF_PACKAGE;
		} else if (subject->what == IDLE_TIME) {
			members[i].type = pmu_type("", "cstate_core");
			members[i].config = C6_RESIDENCY;
		} else if (subject->what == TEST_PMU) {
			test_pmu_member(&members[i], subject->pmu, RATE);
		}
	}
	if (subject->filter) {
		members += subject->spec.create.nr_members - 1;
		members->type = PERF_TYPE_TRACEPOINT;
		members->config = load_read("/sys/kernel/tracing/events/sched/sched_switch/id");
	}
}

static inline int subject_start(int fd, struct subject *subject)
{
	struct spec *spec = &subject->spec;
	int ret = 0;

	subject_choose_members(subject);
	spec_on_cpu(spec, last_cpu);
	if (!subject->only_last)
		spec_on_cpu(spec, 0);
	spec->create.flags = subject->adopted ? PERFGROUP_CREATE_ADOPT : 0;
	spec->create.options = subject->recreate ? PERFGROUP_OPTION_RECREATE : 0;
	spec->create.split = subject->split ? PERFGROUP_SPLIT_THREADS : 0;
	subject->id = pg_create(fd, spec);
	if (subject->id < 0)
		return subject->id;
	if (subject->adopted && !subject->only_last)
		ret = subject_adopt(fd, subject, 0);
	if (subject->adopted)
		ret = ret ?: subject_adopt(fd, subject, last_cpu);
	return ret ?: pg_enable(fd, subject->id);
}

static inline bool subject_is_true(const struct subject *subject,
				   const struct perfgroup_sample *sample)
{
	const struct perfgroup_value *value = first_value(sample);
	/* The unit is 2^-32 J. A package takes 20 W, and 10 more for each busy CPU. */
	double watts = value->count / 4.294967296 / value->running_ns;

	switch (subject->what) {
	case TOPDOWN: /* 10% of the kernel's slots retire, and 40% of a program's */
		return value[1].count > value->count * 0.09 && value[1].count < value->count * 0.41;
	case JOULES:
		return watts > 19.9 && watts < 40.1;
	case IDLE_TIME:
		return value->count < value->running_ns;
	default:
		return counted_at(value, subject->what == NANOSECONDS ? 1000 : 1);
	}
}

/* Whether the count on @cpu rises, and has been true all along. */
static inline bool subject_counts(int fd, struct subject *subject, int cpu)
{
	struct perfgroup_value from = *first_value(read_cpu(fd, subject->id, cpu));
	struct perfgroup_sample *sample;

	return eventually(first_value(sample = read_cpu(fd, subject->id, cpu))->running_ns >
			  from.running_ns + 20 * MS) &&
	       first_value(sample)->count > from.count &&
	       first_value(sample)->state == PERFGROUP_STATE_OK &&
	       subject_is_true(subject, sample) &&
	       !(sample->flags & (PERFGROUP_SAMPLE_GONE | PERFGROUP_SAMPLE_UNCOUNTED));
}

static inline void check_lost_and_restored(struct __test_metadata *_metadata, int fd,
					   struct subject *subject)
{
	struct perfgroup_sample *sample;

	CHECK(subject, eventually(pg_status(fd, subject->id).flags & PERFGROUP_STATUS_UNCOUNTED));
	sample = read_cpu(fd, subject->id, last_cpu);
	CHECK(subject, sample->flags & PERFGROUP_SAMPLE_UNCOUNTED);
	CHECK(subject, first_value(sample)->state == PERFGROUP_STATE_GONE);
	CHECK(subject, first_value(sample)->count >= subject->count);
	CHECK(subject, !subject_adopt(fd, subject, last_cpu) == subject->recreate);
}

static inline void check_resumed(struct __test_metadata *_metadata, int fd, struct subject *subject)
{
	bool recreated = subject->adopted && !subject->lost;
	struct perfgroup_sample *sample;

	CHECK(subject, subject_counts(fd, subject, last_cpu));
	sample = read_cpu(fd, subject->id, last_cpu);
	CHECK(subject, first_value(sample)->count > subject->count);
	CHECK(subject, sample->breaks > subject->breaks[1]);
	CHECK(subject, pg_status(fd, subject->id).flags ==
			       (PERFGROUP_STATUS_ENABLED | recreated * PERFGROUP_STATUS_RECREATED));
	if (!recreated)
		return;
	CHECK(subject, !subject_adopt(fd, subject, last_cpu));
	CHECK(subject, pg_status(fd, subject->id).flags == PERFGROUP_STATUS_ENABLED);
	CHECK(subject, subject_counts(fd, subject, last_cpu));
}

/* With @everywhere, the outage is one that CPU 0 has to flag too. */
static inline void check_outage(struct __test_metadata *_metadata, int fd, struct subject *lot,
				bool (*outage)(void), bool everywhere)
{
	subjects_for_each(subject, lot) {
		ASSERT_EQ(0, subject_start(fd, subject))
		TH_LOG("\"%s\": %s", subject->name, subject->spec.create.error.text);
	}
	/* Long enough that a total which began again would be the smaller. */
	usleep(300000);
	subjects_for_each(subject, lot) {
		subject->count = first_value(read_cpu(fd, subject->id, last_cpu))->count;
		subject->breaks[0] = read_cpu(fd, subject->id, 0)->breaks;
		subject->breaks[1] = read_cpu(fd, subject->id, last_cpu)->breaks;
	}
	ASSERT_TRUE(outage());
	subjects_for_each(subject, lot) {
		if (subject->lost)
			check_lost_and_restored(_metadata, fd, subject);
		if (subject->recreate || !subject->adopted)
			check_resumed(_metadata, fd, subject);
		if (subject->only_last)
			continue;
		CHECK(subject, subject_counts(fd, subject, 0));
		CHECK(subject,
		      (read_cpu(fd, subject->id, 0)->breaks > subject->breaks[0]) == everywhere);
		CHECK(subject, !subject->recreate || subject_adopt(fd, subject, 0) == -EBUSY);
	}
}

#endif
