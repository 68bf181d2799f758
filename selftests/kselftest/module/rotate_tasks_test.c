// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rotation for each kind of target. That takes a core PMU which perf multiplexes: Arm's own, an
 * x86 model's, or from Linux 6.2 the test module's.
 */
#include "kinds.h"
#include "rotate.h"

TEST_F(rotation, serves_every_kind_of_target)
{
	static const int sources[] = {
		[ON_CPUS] = PERFGROUP_SOURCE_CPU,      [ON_THREAD] = PERFGROUP_SOURCE_TASKS,
		[ON_PROCESS] = PERFGROUP_SOURCE_TASKS, [BY_THREAD] = PERFGROUP_SOURCE_THREAD,
		[BY_CGROUP] = PERFGROUP_SOURCE_CGROUP, [BY_SUM] = PERFGROUP_SOURCE_TASKS,
	};

	self->child = start_spinner(0);
	for (size_t kind = 0; kind < ARRAY_SIZE(sources); kind++) {
		int id;

		spec_of_kind(&self->spec, kind, self->child, 0);
		if (kind == ON_CPUS || self->spec.create.split)
			spec_on_cpu(&self->spec, 0);
		spec_crowd(&self->spec, MS);
		id = pg_start(self->fd, &self->spec);
		ASSERT_GT(id, 0)
		TH_LOG("kind %zu: %s", kind, self->spec.create.error.text);
		EXPECT_TRUE(eventually(has_spread(self->fd, id, sources[kind])))
		TH_LOG("kind %zu", kind);
		EXPECT_TRUE(is_rotating(self->fd, id));
		/* Perf's timer stops while a task is off its CPU, as it is for this look. */
		if (kind != ON_THREAD && kind != ON_PROCESS)
			EXPECT_GE(steps_off_the_grid(5), 4);
		pg_destroy(self->fd, id);
	}
}

/* The first member is like one of "msr": a software event of a dynamic type. */
TEST_F(rotation, looks_past_a_member_that_is_not_multiplexed)
{
	int id;

	ASSERT_TRUE(load_write(KNOBS "card_counts_tasks", "1"));
	ASSERT_TRUE(load_write(CARD_DRIVER "unbind", "pgtest_card"));
	ASSERT_TRUE(load_write(CARD_DRIVER "bind", "pgtest_card"));
	spec_init(&self->spec, 1);
	test_pmu_member(&self->spec.members[0], "card", RATE);
	spec_on_cpu(&self->spec, 0);
	spec_crowd(&self->spec, MS);
	id = pg_start(self->fd, &self->spec);
	ASSERT_GT(id, 0);
	EXPECT_TRUE(eventually(has_spread(self->fd, id, PERFGROUP_SOURCE_CPU)));
	EXPECT_EQ(PERFGROUP_STATE_OK, first_sample(&totals)->values[0].state);
}

static void __attribute__((noreturn)) have_brief_children(void)
{
	raise(SIGSTOP);
	for (int i = 0; i < 100; i++) {
		if (!fork()) {
			load_spin(MS);
			_exit(0);
		}
		wait(NULL);
	}
	_exit(0);
}

/* The first member never waits, so its time is the truth. */
TEST_F(rotation, children_that_exit_while_a_member_waits_leave_it_their_time)
{
	const struct perfgroup_value *values;
	pid_t parent = fork();
	int id;

	if (!parent)
		have_brief_children();
	waitpid(parent, NULL, WUNTRACED);
	spec_of_kind(&self->spec, ON_PROCESS, parent, 0);
	spec_crowd(&self->spec, MS);
	for (unsigned int i = 0; i < self->spec.create.nr_members; i++)
		self->spec.members[i].cpus = 0;
	id = pg_start(self->fd, &self->spec);
	kill(parent, SIGCONT);
	waitpid(parent, NULL, 0);
	ASSERT_GT(id, 0);
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	values = first_sample(&totals)->values;
	ASSERT_GT(values[0].enabled_ns, 50 * MS);
	for (unsigned int i = 1; i < self->spec.create.nr_members; i++)
		EXPECT_GT(values[i].enabled_ns, values[0].enabled_ns * 9 / 10);
}

TEST_F(rotation, a_pause_by_an_events_opener_is_not_taken_for_a_wait)
{
	struct perf_event_attr attr;
	int id, event;

	self->child = start_spinner(0);
	ASSERT_TRUE(eventually(!next_rotation()));
	spec_init(&self->spec, 0);
	spec_on_task(&self->spec, PERFGROUP_TARGET_PROCESSES, self->child,
		     PERFGROUP_CREATE_INHERIT | PERFGROUP_CREATE_ADOPT);
	spec_crowd(&self->spec, MS);
	self->spec.create.nr_members = 1;
	self->spec.members[0].cpus = 0;
	attr = perf_attr(self->spec.members);
	attr.inherit = true;
	attr.disabled = false;
	event = syscall(SYS_perf_event_open, &attr, self->child, -1, -1, 0);
	id = pg_create(self->fd, &self->spec);
	ASSERT_EQ(0, pg_adopt(self->fd, id, -1, &event));
	ASSERT_EQ(0, pg_enable(self->fd, id));
	for (int step = 0; step < 3; step++) {
		ioctl(event, step == 1 ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
		usleep(100000);
	}
	ASSERT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_GT(first_sample(&totals)->values[0].count, 0);
	EXPECT_EQ(PERFGROUP_STATE_OK, first_sample(&totals)->values[0].state);
	close(event);
}

TEST_HARNESS_MAIN
