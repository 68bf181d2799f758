/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef OUTAGE_H
#define OUTAGE_H

/*
 * One group of each kind goes through an outage, in which the last CPU is offline
 * for a while. The first member of each counts once a microsecond.
 */

#include "awkward_fixture.h"

struct subject {
	const char *name;
	const char *pmu;
	bool adopted;
	bool recreate;
	bool filter;
	bool topdown;
	bool both; /* the second member is on the PMU too, and not a software event */
	bool only_last; /* otherwise also on CPU 0 */
	bool split;
	bool lost; /* on the last CPU, until it is handed new events, which takes @recreate */

	struct spec spec;
	int id;
	uint64_t count; /* on the last CPU, before the outage */
	uint32_t breaks[2]; /* likewise, on the first and on the last */
};

/* No PMU gets more events than it has counters, so the subjects come in two lots. */
#define LOT 5
static struct subject lots[][LOT] = {
	{
		{ "created", "cpu" },
		{ "together", "cpu", .adopted = true, .recreate = true },
		{ "filter", "cpu", .adopted = true, .recreate = true, .filter = true,
		  .lost = true },
		{ "topdown", "little", .adopted = true, .recreate = true, .topdown = true,
		  .both = true, .only_last = true, .lost = true },
		{ "package", "power", .both = true },
	},
	{
		{ "adopted", "cpu", .adopted = true, .lost = true },
		{ "split", "cpu", .split = true },
		{ "split together", "cpu", .adopted = true, .recreate = true, .split = true },
		{ "core type", "little", .adopted = true, .recreate = true, .only_last = true },
		{ "package together", "power", .both = true, .adopted = true, .recreate = true },
	},
};

#define CHECK(subject, condition)                                                       \
	do {                                                                            \
		bool holds = (condition);                                               \
		EXPECT_TRUE(holds) TH_LOG("%s of \"%s\"", #condition, (subject)->name); \
	} while (0)

static int subject_adopt(int fd, struct subject *subject, int cpu)
{
	struct perf_event_attr leader = perf_attr(&subject->spec.members[0]);
	int fds[2], ret = 0;

	/* Until it is adopted, it must not take counters from the members that stand in for it. */
	leader.disabled = 1;
	fds[0] = syscall(SYS_perf_event_open, &leader, -1, cpu, -1, 0);
	fds[1] = perf_open(&subject->spec.members[1], cpu, fds[0]);
	if (subject->filter)
		ret = pg_call(fds[1], PERF_EVENT_IOC_SET_FILTER, "prev_pid == 1");
	ret = ret ?: pg_adopt(fd, subject->id, cpu, fds);
	close(fds[0]);
	close(fds[1]);
	return ret;
}

static int subject_start(int fd, struct subject *subject)
{
	struct spec *spec = &subject->spec;
	int ret = 0;

	spec_init(spec, 2);
	awkward_member(&spec->members[0], subject->pmu, subject->topdown ? SLOTS_EVENT : RATE);
	if (subject->both)
		awkward_member(&spec->members[1], subject->pmu, subject->topdown ? RETIRING : RATE);
	if (subject->filter) {
		spec->members[1].type = PERF_TYPE_TRACEPOINT;
		spec->members[1].config =
			load_read("/sys/kernel/tracing/events/sched/sched_switch/id");
	}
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

/* Whether the count on @cpu rises, and has been true to its time all along. */
static bool subject_counts(int fd, struct subject *subject, int cpu)
{
	uint64_t from = read_cpu(fd, subject->id, cpu)->values[0].count;
	struct perfgroup_sample *sample;

	return eventually((sample = read_cpu(fd, subject->id, cpu))->values[0].count >
			  from + 5000) &&
	       sample->values[0].state == PERFGROUP_STATE_OK && counted_at(&sample->values[0], 1) &&
	       !(sample->flags & (PERFGROUP_SAMPLE_GONE | PERFGROUP_SAMPLE_UNCOUNTED));
}

static void check_lost_and_restored(struct __test_metadata *_metadata, int fd,
				    struct subject *subject)
{
	struct perfgroup_sample *sample;

	CHECK(subject, eventually(pg_status(fd, subject->id).flags & PERFGROUP_STATUS_UNCOUNTED));
	sample = read_cpu(fd, subject->id, last_cpu);
	CHECK(subject, sample->flags & PERFGROUP_SAMPLE_UNCOUNTED);
	CHECK(subject, sample->values[0].state == PERFGROUP_STATE_GONE);
	CHECK(subject, sample->values[0].count >= subject->count);
	CHECK(subject, !subject_adopt(fd, subject, last_cpu) == subject->recreate);
}

static void check_resumed(struct __test_metadata *_metadata, int fd, struct subject *subject)
{
	bool recreated = subject->adopted && !subject->lost;
	struct perfgroup_sample *sample;

	CHECK(subject, subject_counts(fd, subject, last_cpu));
	sample = read_cpu(fd, subject->id, last_cpu);
	CHECK(subject, sample->values[0].count > subject->count);
	CHECK(subject, sample->breaks > subject->breaks[1]);
	CHECK(subject, !subject->topdown || counted_at(&sample->values[1], 1));
	CHECK(subject, pg_status(fd, subject->id).flags ==
			       (PERFGROUP_STATUS_ENABLED | recreated * PERFGROUP_STATUS_RECREATED));
	if (!recreated)
		return;
	CHECK(subject, !subject_adopt(fd, subject, last_cpu));
	CHECK(subject, pg_status(fd, subject->id).flags == PERFGROUP_STATUS_ENABLED);
	CHECK(subject, subject_counts(fd, subject, last_cpu));
}

/* With @everywhere, the outage is one that CPU 0 has to flag too. */
static void check_outage(struct __test_metadata *_metadata, int fd, struct subject *lot,
			 bool (*outage)(void), bool everywhere)
{
	for (struct subject *subject = lot; subject < lot + LOT; subject++) {
		ASSERT_EQ(0, subject_start(fd, subject))
		TH_LOG("\"%s\": %s", subject->name, subject->spec.create.error.text);
	}
	/* Long enough that a total which began again would be the smaller. */
	usleep(300000);
	for (struct subject *subject = lot; subject < lot + LOT; subject++) {
		subject->count = read_cpu(fd, subject->id, last_cpu)->values[0].count;
		subject->breaks[0] = read_cpu(fd, subject->id, 0)->breaks;
		subject->breaks[1] = read_cpu(fd, subject->id, last_cpu)->breaks;
	}
	ASSERT_TRUE(outage());
	for (struct subject *subject = lot; subject < lot + LOT; subject++) {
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
