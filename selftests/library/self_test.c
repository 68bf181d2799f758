// SPDX-License-Identifier: GPL-2.0-only
/* A thread's own software events, and regions. It needs root and two CPUs, and no PMU. */
#include <sys/prctl.h>

#include "check.h"
#include "no_memory.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

static void counts_exactly_across_migration(void)
{
	struct perfgroup_count before[3], after[4] = { [3].count = 77 };
	struct perfgroup_self *self;

	CHECK(!load_pin(0));
	self = check_open(WORK ",migrations,task-clock", DIRECT);
	CHECK_IS(perfgroup_self_read(self, before, 3), 0);
	for (int i = 1; i <= 10; i++) {
		check_work(100);
		CHECK(!load_pin(i % 2));
	}
	CHECK_IS(perfgroup_self_read(self, after, 2), -ERANGE);
	CHECK_IS(perfgroup_self_read(self, after, 4), 0);
	perfgroup_subtract(after, before, 3);
	CHECK_IS(after[0].count, 1000);
	CHECK_IS(after[0].scaled, 1000);
	CHECK_IS(after[0].state, PERFGROUP_COUNT_OK);
	CHECK_IS(after[0].flags, 0);
	CHECK(after[0].enabled_ns && after[0].running_ns == after[0].enabled_ns);
	CHECK_IS(after[1].count, 10);
	CHECK_IS(after[3].count, 77);
	CHECK_IS(perfgroup_self_nr_events(self), 3);
	CHECK_HAS(perfgroup_self_event(self, 2)->unit, "msec");
	CHECK(!perfgroup_self_event(self, 3));
	CHECK_HAS(perfgroup_self_why_syscall(self), "hardware events");
	CHECK(!*perfgroup_self_error(self));
	perfgroup_self_close(self);
}

static void a_read_is_one_system_call(void)
{
	struct perfgroup_self *self =
		check_open("raw_syscalls:sys_enter,faults,cs,task-clock", DIRECT);
	struct perfgroup_count before[4], after[4];

	perfgroup_self_read(self, before, 4);
	perfgroup_self_read(self, after, 4);
	CHECK_IS(after->count - before->count, 1);
	perfgroup_self_close(self);
}

static void a_failed_read_leaves_no_values(void)
{
	struct perfgroup_count before[2] = {}, after[2] = {};
	struct perfgroup_self *self = check_open("faults,cs", DIRECT);
	pid_t child;

	CHECK_IS(perfgroup_self_read(self, before, 1), -ERANGE);
	CHECK(before[0].state == PERFGROUP_COUNT_ERROR && !before[1].state);
	CHECK_IS(perfgroup_self_read(self, after, 2), 0);
	perfgroup_subtract(after, before, 1);
	CHECK_IS(after[0].state, PERFGROUP_COUNT_ERROR);
	child = fork();
	if (!child) {
		CHECK_IS(perfgroup_self_read(self, after, 2), -ECHILD);
		CHECK_IS(after[1].state, PERFGROUP_COUNT_ERROR);
		_exit(0);
	}
	check_reap(child);
	perfgroup_self_close(self);
}

static void *read_while_cancelled(void *result)
{
	struct perfgroup_self *self = check_open("faults", DIRECT);
	struct perfgroup_count count;

	pthread_cancel(pthread_self());
	*(int *)result = perfgroup_self_read(self, &count, 1);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	perfgroup_self_close(self);
	return NULL;
}

static void a_read_is_no_cancellation_point(void)
{
	int result = 1;

	check_threads(read_while_cancelled, &result, 0, 1);
	CHECK_IS(result, 0);
}

static void a_difference_is_scaled_by_its_own_times(void)
{
	const struct perfgroup_count before[] = {
		{ 100, 10, 10 }, { 100, 10, 5 }, { 100, 30, 5 }, { UINT64_MAX, 9, 9 }, { 1, 1, 1 },
	};
	struct perfgroup_count after[] = {
		{ 150, 50, 20 },
		{ 100, 20, 5 },
		{ 130, 40, 15 },
		{ 4, 8, 8 },
		{ .state = PERFGROUP_COUNT_ERROR },
	};

	perfgroup_subtract(after, before, 5);
	CHECK(after[0].state == PERFGROUP_COUNT_SCALED && after[0].scaled == 200);
	CHECK(after[1].state == PERFGROUP_COUNT_NOT_COUNTED && after[1].scaled == 0);
	CHECK(after[2].state == PERFGROUP_COUNT_OK && after[2].scaled == 30);
	CHECK(after[3].scaled == 5 && after[3].enabled_ns == 0);
	CHECK(after[4].state == PERFGROUP_COUNT_ERROR && after[4].scaled == 0);
}

static void refusals_name_their_cause(void)
{
	static const char *const cases[][2] = {
		{ "faults,cylces", "cylces" },
		{ "{faults,cs", "{" },
		{ "faults,duration_time", "no counter" },
		{ "{faults/period=5/,cs}:S", ":S" },
		{ "{faults,cs:D}", "whole group" },
		{ "", "event" },
		{ NULL, "event" },
	};
	int descriptors = check_nr_descriptors();
	struct perfgroup_count count;
	struct perfgroup_self *self;
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int error = perfgroup_self_open(&self, cases[i][0], 0);

		CHECK_HAS(perfgroup_self_error(self), cases[i][1]);
		CHECK(error < 0);
		CHECK_IS(check_nr_descriptors(), descriptors);
		CHECK_IS(perfgroup_self_read(self, &count, 1), error);
		CHECK_IS(perfgroup_region_begin(self, "a"), error);
		CHECK_IS(perfgroup_region_report(&self, 1, PERFGROUP_REPORT_JSON, &text), error);
		perfgroup_self_close(self);
	}
	CHECK_IS(perfgroup_self_open(&self, "faults", 4), -EINVAL);
	perfgroup_self_close(self);
}

static void more_events_than_a_group_holds(void)
{
	struct perfgroup_count counts[100];
	struct perfgroup_self *self;
	char events[1024] = "{faults";

	for (int i = 1; i < 100; i++)
		strcat(events, ",faults");
	self = check_open(events + 1, DIRECT);
	load_faults(1);
	CHECK_IS(perfgroup_self_read(self, counts, 100), 0);
	CHECK(counts[0].count && counts[99].count);
	perfgroup_self_close(self);
	CHECK_IS(perfgroup_self_open(&self, strcat(events, "}"), 0), -E2BIG);
	perfgroup_self_close(self);
}

static void as_nobody(int paranoid, void (*function)(void))
{
	long long old = load_read(PARANOID);
	int status = -1;

	CHECK(load_write(PARANOID, "%d", paranoid));
	if (!fork()) {
		CHECK(!load_become(NOBODY, NOBODY));
		function();
		_exit(0);
	}
	wait(&status);
	load_write(PARANOID, "%lld", old);
	CHECK_IS(status, 0);
}

static void count_user_space(void)
{
	struct perfgroup_self *self = check_open("faults", DIRECT);
	struct perfgroup_count before, after;
	struct rusage first, last;

	/* A sanitizer adds faults in its shadow memory, of which the kernel's own count knows. */
	getrusage(RUSAGE_THREAD, &first);
	perfgroup_self_read(self, &before, 1);
	load_faults(500);
	perfgroup_self_read(self, &after, 1);
	getrusage(RUSAGE_THREAD, &last);
	CHECK_WITHIN(after.count - before.count, 500, last.ru_minflt - first.ru_minflt);
	CHECK_HAS(perfgroup_self_event(self, 0)->name, "faults:u");
	/* Without the kernel, these would be a wrong 0. */
	CHECK_IS(perfgroup_self_open(&self, "cs", 0), -EACCES);
	CHECK_IS(perfgroup_self_open(&self, "faults:k", 0), -EACCES);
	CHECK_HAS(perfgroup_self_error(self), "perf_event_paranoid");
}

static void needs_only_the_rights_of_perf(void)
{
	as_nobody(2, count_user_space);
}

static void *work_in_regions(void *result)
{
	struct perfgroup_self *self = check_open(WORK, DIRECT);

	for (int i = 0; i < 100; i++) {
		CHECK_IS(perfgroup_region_begin(self, "work"), 0);
		check_work(7);
		CHECK_IS(perfgroup_region_end(self, "work"), 0);
	}
	*(struct perfgroup_self **)result = self;
	return NULL;
}

static void *try_a_region(void *self)
{
	CHECK_IS(perfgroup_region_begin(*(struct perfgroup_self **)self, "foreign"), -EPERM);
	return NULL;
}

static char *report(struct perfgroup_self **selves, size_t nr, unsigned int format)
{
	char *text = NULL;

	CHECK_IS(perfgroup_region_report(selves, nr, format, &text), 0);
	return text;
}

static void threads_have_their_own_regions(void)
{
	static const char sums[] = "\"total\":700,\"min\":7,\"max\":7,\"exact_calls\":100,";
	struct perfgroup_self *selves[4];
	char *text, *at;

	check_threads(work_in_regions, selves, sizeof(*selves), 4);
	/* These get the stacks, and so the pthread_t, of those that have ended. */
	for (int i = 0; i < 4; i++)
		check_threads(try_a_region, &selves[i], 0, 4);
	text = report(selves, 4, PERFGROUP_REPORT_JSON);
	at = text;
	for (int i = 0; i < 4; i++) {
		CHECK_HAS(at, sums);
		at = strchr(at, '\n') + 1;
		perfgroup_self_close(selves[i]);
	}
	CHECK(!*at);
	free(text);
}

static void regions_nest(void)
{
	struct perfgroup_self *self;
	char *text;

	prctl(PR_SET_NAME, "tester");
	self = check_open(WORK ",raw_syscalls:sys_enter", DIRECT);
	perfgroup_region_begin(self, "outer");
	for (int i = 1; i <= 3; i++) {
		perfgroup_region_begin(self, "inner");
		check_work(10 * i);
		perfgroup_region_end(self, "inner");
	}
	check_work(5);
	CHECK_IS(perfgroup_region_end(self, "inner"), -EINVAL);
	CHECK_HAS(perfgroup_self_error(self), "the innermost region is 'outer'");
	CHECK_IS(perfgroup_region_end(self, "outer"), 0);
	CHECK_IS(perfgroup_region_end(self, "outer"), -EINVAL);
	CHECK_IS(perfgroup_region_begin(self, NULL), -EINVAL);
	perfgroup_region_begin(self, "inner");

	text = report(&self, 1, PERFGROUP_REPORT_JSON);
	CHECK_HAS(text,
		  "\"comm\":\"tester\",\"region\":\"outer\",\"id\":1,\"parent\":null,\"calls\":1,");
	CHECK_HAS(text, "\"total\":65,\"min\":65,\"max\":65,");
	CHECK_HAS(text, "\"region\":\"inner\",\"id\":2,\"parent\":1,\"calls\":3,");
	CHECK_HAS(text, "\"total\":60,\"min\":10,\"max\":30,");
	CHECK_HAS(text, "\"region\":\"inner\",\"id\":3,\"parent\":null,\"calls\":0,");
	CHECK_HAS(text, "\"total\":null,\"min\":null,\"max\":null,");
	/* A call counts its own second read, and both reads of a call inside it. */
	CHECK_HAS(text, "\"total\":63,\"min\":11,\"max\":31,");
	CHECK_HAS(text, "\"status\":\"ok\",\"cost\":1,\"nested_cost\":2}");
	CHECK_HAS(text, "\"status\":\"ok\",\"cost\":0,\"nested_cost\":0}");
	free(text);

	text = report(&self, 1, PERFGROUP_REPORT_TABLE);
	CHECK_HAS(
		text,
		"\n  inner          3              60              20              10              30  " WORK
		"\n");
	CHECK_HAS(text, "4 of 4 calls were read by system call");
	CHECK_HAS(text, "               1               2  raw_syscalls:sys_enter\n");
	free(text);
	CHECK_IS(perfgroup_region_report(&self, 1, 2, &text), -EINVAL);
	perfgroup_self_close(self);
}

static void names_stay_text(void)
{
	struct perfgroup_self *self = check_open("faults", DIRECT);
	char *text;

	perfgroup_region_begin(self, "a\"b\\\n\033[2J\377 caf\303\251");
	text = report(&self, 1, PERFGROUP_REPORT_JSON);
	CHECK_HAS(text, "\"a\\\"b\\\\");
	CHECK_IS(strcspn(text, "\n\033\377"), strlen(text) - 1);
	free(text);
	text = report(&self, 1, PERFGROUP_REPORT_TABLE);
	CHECK_HAS(text, "caf\303\251");
	CHECK(!strpbrk(text, "\033\377"));
	free(text);
	perfgroup_self_close(self);
}

static void regions_recurse(void)
{
	struct perfgroup_self *self = check_open("faults", DIRECT);
	char *text;

	for (int i = 0; i < 600; i++)
		CHECK_IS((i < 300 ? perfgroup_region_begin : perfgroup_region_end)(self, "r"), 0);
	text = report(&self, 1, PERFGROUP_REPORT_JSON);
	CHECK_HAS(text, "\"id\":300,\"parent\":299,\"calls\":1,");
	free(text);
	perfgroup_self_close(self);
}

static void any_allocation_can_fail(void)
{
	int descriptors = check_nr_descriptors();

	for (long fatal = 1; !allocations_left; fatal++) {
		struct perfgroup_self *self;
		char *text = NULL;
		int error;

		allocations_left = fatal;
		error = perfgroup_self_open(&self, "{faults,minor-faults},major-faults", 0);
		error = error ?: perfgroup_region_begin(self, "a");
		error = error ?: perfgroup_region_end(self, "a");
		if (error)
			CHECK_HAS(perfgroup_self_error(self), "out of memory");
		error = error ?: perfgroup_region_report(&self, 1, PERFGROUP_REPORT_TABLE, &text);
		CHECK(error ? error == -ENOMEM && !text : !!strstr(text, "1 of 1 calls"));
		CHECK(!allocations_left || (!error && fatal > 10));
		free(text);
		perfgroup_self_close(self);
	}
	CHECK_IS(check_nr_descriptors(), descriptors);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(counts_exactly_across_migration),
		TEST(a_read_is_one_system_call),
		TEST(a_failed_read_leaves_no_values),
		TEST(a_read_is_no_cancellation_point),
		TEST(a_difference_is_scaled_by_its_own_times),
		TEST(refusals_name_their_cause),
		TEST(more_events_than_a_group_holds),
		TEST(needs_only_the_rights_of_perf),
		TEST(threads_have_their_own_regions),
		TEST(regions_nest),
		TEST(names_stay_text),
		TEST(regions_recurse),
		TEST(any_allocation_can_fail),
	};

	return check_main(tests, ARRAY_SIZE(tests), argv + 1);
}
