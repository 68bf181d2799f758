// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread's hardware counters, in a guest with two CPUs under icount. Arm64 reads them directly,
 * and the others by system call. On x86 task-clock stands in, since a nanosecond is an instruction
 * there, in the kernel too. It is in a group with an event of the test module's PMU.
 */
#include <sys/time.h>

#include "check.h"

#define LOOP 200000
#define RUNS 41
#define USER_ACCESS "/proc/sys/kernel/perf_user_access"

#if defined(__x86_64__)
#define HARDWARE "pgtest_cpu/event=1,rate=1000/"
#define EVENT "{task-clock," HARDWARE "}"
#define COUNTERS 4
#define COUNTS_KERNEL 1
#define TWO_INSTRUCTIONS "1: dec %0; jnz 1b"
#else
#define HARDWARE "instructions:u"
#define EVENT HARDWARE
#define COUNTERS 6
#define COUNTS_KERNEL 0
#define TWO_INSTRUCTIONS "1: subs %0, %0, #1; bne 1b"
#endif

#ifdef __aarch64__
#define FLAGS PERFGROUP_COUNT_DIRECT
#else
#define FLAGS 0
#endif

/* Under icount ARMv7 has only one CPU. self_test migrates there. */
#ifdef __arm__
#define MIGRATES false
#else
#define MIGRATES true
#endif

static inline void execute(unsigned long instructions)
{
	unsigned long turns = instructions / 2;

	__asm__ __volatile__(TWO_INSTRUCTIONS : "+r"(turns) : : "cc", "memory");
}

static const char *repeat(const char *before, int nr, const char *after)
{
	static char text[1024];
	char *end = stpcpy(text, before);

	for (int i = 0; i < nr; i++)
		end = stpcpy(end, i ? "," HARDWARE : HARDWARE);
	stpcpy(end, after);
	return text;
}

/* Of the first event. */
static inline struct perfgroup_count first_count(struct perfgroup_self *self)
{
	struct perfgroup_count counts[2];

	if (perfgroup_self_read(self, counts, 2))
		abort();
	return counts[0];
}

/* Returns what the kernel has added to the count, which differs from one move to the next. */
static inline uint64_t move(struct perfgroup_self *self, const cpu_set_t *cpus)
{
	uint64_t before = COUNTS_KERNEL ? first_count(self).count : 0;

	if (sched_setaffinity(0, sizeof(*cpus), cpus))
		abort();
	return COUNTS_KERNEL ? first_count(self).count - before : 0;
}

/* With @cpus, it moves there half-way. */
static struct perfgroup_count measure(struct perfgroup_self *self, unsigned long instructions,
				      const cpu_set_t *cpus)
{
	struct perfgroup_count before[2], after[2];
	uint64_t moving = 0;
	int error = perfgroup_self_read(self, before, 2);

	execute(instructions / 2);
	if (cpus)
		moving = move(self, cpus);
	execute(instructions / 2);
	error |= perfgroup_self_read(self, after, 2);
	CHECK(!error);
	perfgroup_subtract(after, before, 1);
	after->count -= moving;
	return after[0];
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/*
 * The median of runs that were counted throughout. QEMU's counter also counts what the other
 * emulated CPU does meanwhile, and task-clock counts interrupts.
 */
static double median(struct perfgroup_self *self, unsigned long instructions, bool migrate,
		     unsigned int flags)
{
	double counts[RUNS];

	for (int nr = 0, tries = 0; nr < RUNS; tries++) {
		struct perfgroup_count count;
		int cpu = !sched_getcpu();
		cpu_set_t other;

		CHECK(tries < 100000);
		CPU_ZERO(&other);
		CPU_SET(cpu, &other);
		count = measure(self, instructions, migrate ? &other : NULL);
		CHECK(!migrate || sched_getcpu() == cpu);
		if (count.state == PERFGROUP_COUNT_OK && count.flags == flags)
			counts[nr++] = count.count;
	}
	qsort(counts, RUNS, sizeof(*counts), compare);
	return counts[RUNS / 2];
}

/* Where the kernel is counted too, its part of an empty loop is taken off. */
static void check_loop(struct perfgroup_self *self, bool migrate, unsigned int flags)
{
	double count = median(self, LOOP, migrate, flags);

	if (COUNTS_KERNEL)
		count -= median(self, 4, migrate, flags);
	printf("# %d instructions read as %.0f\n", LOOP, count);
	CHECK_WITHIN(count, LOOP * 0.999, LOOP * 1.001);
}

static void loop(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);

	CHECK_IS(!perfgroup_self_why_syscall(self), FLAGS);
	check_loop(self, false, FLAGS);
}

#ifndef __arm__
static void loop_while_migrating(void)
{
	check_loop(check_open(EVENT, 0), true, FLAGS);
}
#endif

static void loop_while_multiplexed(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);
	struct perfgroup_count before, after;
	int states[3] = {};

	check_open(repeat("{", COUNTERS, "}"), 0);
	check_loop(self, false, FLAGS);
	check_loop(self, MIGRATES, FLAGS);
	for (int i = 0; i < 300; i++) {
		struct perfgroup_count count = measure(self, LOOP, NULL);

		CHECK(count.state < 3);
		states[count.state]++;
		if (count.state == PERFGROUP_COUNT_OK)
			CHECK(count.count >= LOOP);
		else
			CHECK(!count.flags && count.running_ns < count.enabled_ns);
		CHECK(count.state != PERFGROUP_COUNT_NOT_COUNTED || !count.count);
	}
	CHECK(states[0] && states[1] && states[2]);

	before = first_count(self);
	execute(1000 * LOOP);
	after = first_count(self);
	perfgroup_subtract(&after, &before, 1);
	printf("# %d instructions, counted for %.0f%% of the time, scale to %llu\n", 1000 * LOOP,
	       100.0 * after.running_ns / after.enabled_ns, (unsigned long long)after.scaled);
	CHECK_IS(after.state, PERFGROUP_COUNT_SCALED);
	CHECK_WITHIN((double)after.running_ns / after.enabled_ns, 0.3, 0.7);
	/* This is an estimate, by times that include perf's rotations. */
	CHECK_WITHIN((double)after.scaled / (COUNTS_KERNEL ? after.enabled_ns : 1000 * LOOP), 0.995,
		     1.005);
}

static void loop_without_privileges(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);

	CHECK(!load_become(NOBODY, NOBODY));
	check_loop(self, false, FLAGS);
}

/* Another thread always reads by system call. */
static void *read_elsewhere(void *self)
{
	static struct perfgroup_count count;

	count = first_count(self);
	return &count;
}

static void both_ways_agree(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);
	struct perfgroup_count before, *between, after;
	pthread_t thread;

	execute(10 * LOOP);
	usleep(10000);
	execute(LOOP);
	before = first_count(self);
	pthread_create(&thread, NULL, read_elsewhere, self);
	pthread_join(thread, (void **)&between);
	after = first_count(self);
	CHECK(before.flags == FLAGS && !between->flags);
	CHECK_WITHIN(between->count, before.count, after.count);
	CHECK_WITHIN(between->enabled_ns, before.enabled_ns, after.enabled_ns);
	CHECK_WITHIN(between->running_ns, before.running_ns, after.running_ns);
	CHECK_WITHIN(before.enabled_ns, 11 * LOOP, 14 * LOOP);
	CHECK_WITHIN(measure(self, LOOP, NULL).enabled_ns, LOOP, LOOP * 1.2);
}

static struct perfgroup_self *interrupted;
static struct perfgroup_count in_handler;
static int nr_signals;

static void read_in_handler(int signal)
{
	uint64_t earlier = in_handler.count;
	int saved = errno;

	in_handler = first_count(interrupted);
	if (in_handler.count <= earlier)
		abort();
	/* The read that this has interrupted goes on with another CPU's counters. */
	load_pin(++nr_signals % 2);
	errno = saved;
}

static void reads_interrupt_reads(void)
{
	struct itimerval often = { { 0, 197 }, { 0, 197 } };
	struct perfgroup_count last, now;

	interrupted = check_open(EVENT, 0);
	signal(SIGALRM, read_in_handler);
	last = first_count(interrupted);
	setitimer(ITIMER_REAL, &often, NULL);
	while (__atomic_load_n(&nr_signals, __ATOMIC_RELAXED) < 100) {
		errno = EDOM;
		now = first_count(interrupted);
		CHECK_IS(errno, EDOM);
		CHECK_WITHIN(now.count - last.count, 1, 10 * MS);
		CHECK_WITHIN(now.enabled_ns - last.enabled_ns, 0, 10 * MS);
		last = now;
	}
	signal(SIGALRM, SIG_IGN);
}

static void a_child_fails_cleanly(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);
	struct perfgroup_count count;
	pid_t child = fork();

	if (!child) {
		struct perfgroup_self *own = check_open(EVENT, 0);

		CHECK_IS(perfgroup_self_read(self, &count, 1), -ECHILD);
		CHECK_IS(perfgroup_region_begin(self, "a"), -ECHILD);
		CHECK_HAS(perfgroup_self_error(self), "fork");
		/* Its own page may be where the parent's was. */
		perfgroup_self_close(self);
		check_loop(own, false, FLAGS);
		_exit(0);
	}
	check_reap(child);
	check_loop(self, false, FLAGS);
}

static void groups_fit_the_counters_that_are_left(void)
{
	struct perfgroup_count counts[COUNTERS + 1];
	struct perfgroup_self *self;

	CHECK_IS(perfgroup_self_open(&self, repeat("{", COUNTERS + 1, "}"), 0), -EINVAL);
	CHECK_HAS(perfgroup_self_error(self), "does not fit");
	perfgroup_self_close(check_open(repeat("{", COUNTERS + 1, "}:W"), 0));

	check_open(repeat("{", 1, "}:D"), 0);
	self = check_open(repeat("", COUNTERS + 1, ""), 0);
	execute(150 * LOOP);
	perfgroup_self_read(self, counts, COUNTERS + 1);
	for (int i = 0; i <= COUNTERS; i++) {
		CHECK_IS(counts[i].state, PERFGROUP_COUNT_SCALED);
		CHECK_WITHIN(counts[i].scaled, 145 * LOOP, 160 * LOOP);
	}
}

static void a_pinned_group_can_lose_the_pmu(void)
{
	struct perfgroup_self *self;
	char *text;

	check_open(repeat("{", COUNTERS, "}:D"), 0);
	self = check_open(repeat("{", 1, "}:D"), 0);
	CHECK_IS(measure(self, LOOP, NULL).state, PERFGROUP_COUNT_ERROR);
	perfgroup_region_begin(self, "a");
	perfgroup_region_end(self, "a");
	perfgroup_region_report(&self, 1, PERFGROUP_REPORT_JSON, &text);
	CHECK_HAS(text, "\"total\":null");
	CHECK_HAS(text, "\"status\":\"error\"");
}

static void closing_frees_counters_that_a_child_shares(void)
{
	struct perfgroup_self *self = check_open(repeat("{", COUNTERS, "}:D"), 0);

	check_fork_idler();
	perfgroup_self_close(self);
	CHECK_IS(measure(check_open(EVENT, 0), LOOP, NULL).state, PERFGROUP_COUNT_OK);
}

static double json_count(const char *text, const char *key, double scale)
{
	CHECK_HAS(text, key);
	return atof(strstr(text, key) + strlen(key)) / scale;
}

static void regions_state_their_cost(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);
	double scale = perfgroup_self_event(self, 0)->scale, cost, nested;
	char *text;

	for (int i = 0; i < 10; i++) {
		perfgroup_region_begin(self, "outer");
		perfgroup_region_begin(self, "inner");
		execute(LOOP);
		perfgroup_region_end(self, "inner");
		perfgroup_region_end(self, "outer");
	}
	perfgroup_region_report(&self, 1, PERFGROUP_REPORT_JSON, &text);
	cost = json_count(text, "\"cost\":", scale);
	nested = json_count(text, "\"nested_cost\":", scale);
	printf("# a call costs %.0f, and a nested one %.0f\n", cost, nested);
	CHECK_WITHIN(json_count(text, "\"min\":", scale) - cost - nested, LOOP - 20, LOOP + 20);
	CHECK_WITHIN(json_count(strstr(text, "inner"), "\"min\":", scale) - cost, LOOP - 20,
		     LOOP + 20);
}

#ifdef __aarch64__
static void every_counter_is_read(void)
{
	struct perfgroup_self *self = check_open(repeat("cycles:u,", COUNTERS, ""), 0);
	struct perfgroup_count counts[COUNTERS + 1];

	/* So long that counters of 32 bits overflow. */
	execute(2200 * MS);
	perfgroup_self_read(self, counts, COUNTERS + 1);
	for (int i = 0; i <= COUNTERS; i++) {
		CHECK_IS(counts[i].flags, PERFGROUP_COUNT_DIRECT);
		CHECK_WITHIN(counts[i].count, 2200 * MS, 2210 * MS);
	}
}

static void access_can_be_switched_off(void)
{
	struct perfgroup_self *self = check_open(EVENT, 0);
	struct perfgroup_count count;

	check_loop(check_open(EVENT, PERFGROUP_SELF_SYSCALL), false, 0);
	load_write(USER_ACCESS, "0");
	count = first_count(self);
	CHECK(count.count && !count.flags);
	check_loop(self, false, 0);
	self = check_open(EVENT, 0);
	load_write(USER_ACCESS, "1");
	CHECK_HAS(perfgroup_self_why_syscall(self), "perf_user_access");
	check_loop(self, false, 0);
}
#endif

#ifdef __x86_64__
/* The test module's two types of core have a CPU each. They count once a microsecond. */
static void types_of_core_add_up(void)
{
	struct perfgroup_self *self = check_open("work,pgtest_big/work/", 0), *uncore;
	struct perfgroup_count counts[2];

	execute(50 * MS);
	load_pin(1);
	execute(25 * MS);
	perfgroup_self_read(self, counts, 2);
	CHECK_WITHIN(counts[0].count, 75000, 77000);
	CHECK_WITHIN(counts[0].scaled, 75000, 77000);
	CHECK_WITHIN(counts[1].scaled, 50000, 52000);
	CHECK_IS(perfgroup_self_open(&uncore, "pgtest_box_0/event=1/", 0), -EINVAL);
	CHECK_HAS(perfgroup_self_error(uncore), "not to a thread");
}

/* Each type has two counters. */
static void groups_fit_what_is_left_of_a_type_of_core(void)
{
	struct perfgroup_self *pinned = check_open("pgtest_big/work/D", 0);
	struct perfgroup_self *self = check_open("work,work", 0);
	struct perfgroup_count counts[2];

	execute(50 * MS);
	perfgroup_self_read(self, counts, 2);
	for (int i = 0; i < 2; i++) {
		CHECK_IS(counts[i].state, PERFGROUP_COUNT_SCALED);
		CHECK_WITHIN(counts[i].scaled, 49000, 52000);
	}
	load_pin(1);
	execute(25 * MS);
	CHECK_IS(first_count(pinned).state, PERFGROUP_COUNT_OK);
	CHECK_WITHIN(first_count(pinned).scaled, 50000, 60000);
}
#endif

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(loop),
#ifndef __arm__
		TEST(loop_while_migrating),
#endif
		TEST(loop_while_multiplexed),
		TEST(loop_without_privileges),
		TEST(both_ways_agree),
		TEST(reads_interrupt_reads),
		TEST(a_child_fails_cleanly),
		TEST(groups_fit_the_counters_that_are_left),
		TEST(a_pinned_group_can_lose_the_pmu),
		TEST(closing_frees_counters_that_a_child_shares),
		TEST(regions_state_their_cost),
#ifdef __aarch64__
		TEST(every_counter_is_read),
		TEST(access_can_be_switched_off),
#endif
#ifdef __x86_64__
		TEST(types_of_core_add_up),
		TEST(groups_fit_what_is_left_of_a_type_of_core),
#endif
	};

	if (FLAGS)
		load_write(USER_ACCESS, "1");
	load_pin(0);
	return check_main(tests, ARRAY_SIZE(tests), argv + 1);
}
