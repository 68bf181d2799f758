// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread's hardware counters, under icount: on Arm, and on the x86 PMU models. CPUs 0 and 1 are
 * of one type. Alder Lake's CPU 2 is an Atom.
 */
#include <pthread.h>
#include <sys/time.h>

#include "check.h"

#define LOOP 200000
#define RUNS 41
#define USER_ACCESS "/proc/sys/kernel/perf_user_access"

#ifdef __x86_64__
#define IS_X86 true
#define TWO_INSTRUCTIONS "1: dec %0; jnz 1b"
#else
#define IS_X86 false
#define TWO_INSTRUCTIONS "1: subs %0, %0, #1; bne 1b"
#endif

static const struct pmu {
	const char *model; /* NULL for Arm's */
	const char *instructions;
	int counters; /* that can count those */
	unsigned int flags; /* of a count that is on the PMU */
} pmus[] = {
	{ "skx", "instructions:u", 5, PERFGROUP_COUNT_DIRECT },
	{ "spr", "instructions:u", 9, PERFGROUP_COUNT_DIRECT },
	{ "zen4", "instructions:u", 6, PERFGROUP_COUNT_DIRECT },
	{ "adl", "cpu_core/instructions/u", 9, 0 },
	{ NULL, "instructions:u", 6, sizeof(long) == 8 ? PERFGROUP_COUNT_DIRECT : 0 },
}, *pmu = pmus;

#define EVENT (pmu->instructions)
#define COUNTERS (pmu->counters)
#define FLAGS (pmu->flags)

/* Under icount ARMv7 has only one CPU. self_test migrates there. */
#ifdef __arm__
#define MIGRATES false
#else
#define MIGRATES true
#endif

static inline bool is_model(const char *name)
{
	return pmu->model && !strcmp(pmu->model, name);
}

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
		end = stpcpy(stpcpy(end, i ? "," : ""), EVENT);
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

/* With @cpus, it moves there half-way. */
static struct perfgroup_count measure(struct perfgroup_self *self, unsigned long instructions,
				      const cpu_set_t *cpus)
{
	struct perfgroup_count before[2], after[2];
	int error = perfgroup_self_read(self, before, 2);

	execute(instructions / 2);
	if (cpus)
		error |= sched_setaffinity(0, sizeof(*cpus), cpus);
	/* A model's CPU would count the turns of the one that it has left, until that is idle. */
	if (IS_X86 && cpus)
		usleep(100);
	execute(instructions / 2);
	error |= perfgroup_self_read(self, after, 2);
	CHECK(!error);
	perfgroup_subtract(after, before, 1);
	return after[0];
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/*
 * The median of runs that were counted throughout. An emulated counter also counts what the other
 * CPUs do meanwhile.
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

/* On x86 a read itself takes about 0.1% of the loop, so what an empty loop counts is taken off. */
static void check_loop(struct perfgroup_self *self, bool migrate, unsigned int flags)
{
	double count = median(self, LOOP, migrate, flags);

	if (IS_X86)
		count -= median(self, 4, migrate, flags);
	printf("# %d instructions read as %.0f\n", LOOP, count);
	CHECK_WITHIN(count, LOOP * 0.999, LOOP * 1.001);
}

static void loop(void)
{
	struct perfgroup_self *self = check_open(EVENT, DIRECT);

	CHECK_IS(!perfgroup_self_why_syscall(self), FLAGS);
	check_loop(self, false, FLAGS);
}

#ifndef __arm__
static void loop_while_migrating(void)
{
	check_loop(check_open(EVENT, DIRECT), true, FLAGS);
}
#endif

static void loop_while_multiplexed(void)
{
	struct perfgroup_self *self = check_open(EVENT, DIRECT);
	struct perfgroup_count before, after;
	int states[3] = {};

	check_open(repeat("{", COUNTERS, "}"), DIRECT);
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
	CHECK_WITHIN((double)after.scaled / (1000 * LOOP), 0.995, 1.005);
}

static void loop_without_privileges(void)
{
	struct perfgroup_self *self = check_open(EVENT, DIRECT);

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
	struct perfgroup_self *self = check_open(EVENT, DIRECT);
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

	interrupted = check_open(EVENT, DIRECT);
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
	struct perfgroup_self *self = check_open(EVENT, DIRECT);
	struct perfgroup_count count;
	pid_t child = fork();

	if (!child) {
		struct perfgroup_self *own = check_open(EVENT, DIRECT);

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
	perfgroup_self_close(check_open(repeat("{", COUNTERS + 1, "}:W"), DIRECT));

	check_open(repeat("{", 1, "}:D"), DIRECT);
	self = check_open(repeat("", COUNTERS + 1, ""), DIRECT);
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

	check_open(repeat("{", COUNTERS, "}:D"), DIRECT);
	self = check_open(repeat("{", 1, "}:D"), DIRECT);
	CHECK_IS(measure(self, LOOP, NULL).state, PERFGROUP_COUNT_ERROR);
	perfgroup_region_begin(self, "a");
	perfgroup_region_end(self, "a");
	perfgroup_region_report(&self, 1, PERFGROUP_REPORT_JSON, &text);
	CHECK_HAS(text, "\"total\":null");
	CHECK_HAS(text, "\"status\":\"error\"");
}

static void *open_and_exit(void *is_ousted)
{
	struct perfgroup_self *self;

	/* The earlier of two pinned groups wins. */
	if (is_ousted)
		check_open(repeat("{", COUNTERS, "}:D"), 0);
	self = check_open(repeat("{", 1, "}:D"), 0);
	execute(10 * LOOP);
	usleep(100);
	return self;
}

static void a_pinned_groups_loss_outlives_its_thread(void)
{
	for (uintptr_t is_ousted = 0; is_ousted < 2; is_ousted++) {
		pthread_t thread;
		void *self;

		CHECK(!pthread_create(&thread, NULL, open_and_exit, (void *)is_ousted));
		pthread_join(thread, &self);
		usleep(10000);
		CHECK_IS(first_count(self).state,
			 is_ousted ? PERFGROUP_COUNT_ERROR : PERFGROUP_COUNT_OK);
	}
}

static void closing_frees_counters_that_a_child_shares(void)
{
	struct perfgroup_self *self = check_open(repeat("{", COUNTERS, "}:D"), DIRECT);

	check_fork_idler();
	perfgroup_self_close(self);
	CHECK_IS(measure(check_open(EVENT, DIRECT), LOOP, NULL).state, PERFGROUP_COUNT_OK);
}

static double json_count(const char *text, const char *key, double scale)
{
	CHECK_HAS(text, key);
	return atof(strstr(text, key) + strlen(key)) / scale;
}

static void regions_state_their_cost(void)
{
	struct perfgroup_self *self = check_open(EVENT, DIRECT);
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

#ifndef __arm__
static void every_counter_is_read(void)
{
	/* AMD has no counter of its own for cycles. */
	int nr = COUNTERS - is_model("zen4");
	struct perfgroup_self *self = check_open(repeat("cycles:u,", nr, ""), DIRECT);
	struct perfgroup_count counts[COUNTERS + 1];
	/* So long that Arm's counters of 32 bits overflow. */
	uint64_t length = pmu->model ? 100 * MS : 2200 * MS;

	execute(length);
	perfgroup_self_read(self, counts, COUNTERS + 1);
	for (int i = 0; i <= nr; i++) {
		/* The x86 models take two cycles for an instruction. */
		uint64_t truth = pmu->model && !i ? 2 * length : length;

		CHECK_IS(counts[i].flags, FLAGS);
		CHECK_WITHIN(counts[i].count, truth, truth * 1.0045);
	}
}
#endif

static void a_default_read_survives_the_administrator(void)
{
	const char *knob = pmu->model ? "/sys/bus/event_source/devices/cpu/rdpmc" : USER_ACCESS;
	struct perfgroup_self *self = check_open(EVENT, 0);
	long long before = load_read(knob);
	struct perfgroup_count count;

	load_write(knob, "0");
	count = first_count(self);
	load_write(knob, "%lld", before);
	CHECK(count.count && !count.flags);
	CHECK(!first_count(self).flags);
}

#ifdef __aarch64__
static void access_can_be_switched_off(void)
{
	struct perfgroup_self *self = check_open(EVENT, DIRECT);
	struct perfgroup_count count;

	check_loop(check_open(EVENT, PERFGROUP_SELF_SYSCALL), false, 0);
	load_write(USER_ACCESS, "0");
	count = first_count(self);
	CHECK(count.count && !count.flags);
	check_loop(self, false, 0);
	self = check_open(EVENT, DIRECT);
	load_write(USER_ACCESS, "1");
	CHECK_HAS(perfgroup_self_why_syscall(self), "perf_user_access");
	check_loop(self, false, 0);
}
#endif

/* A big core takes two cycles for an instruction, and an Atom three. */
static void run_on_both_types(void)
{
	execute(100 * MS);
	load_pin(2);
	execute(50 * MS);
}

static void types_of_core_add_up(void)
{
	struct perfgroup_self *self =
		check_open("cycles:u,cpu_core/cycles/u,cpu_atom/cycles/u", DIRECT);
	static const double truths[] = { 350 * MS, 200 * MS, 150 * MS };
	struct perfgroup_count counts[3];

	run_on_both_types();
	perfgroup_self_read(self, counts, 3);
	for (int i = 0; i < 3; i++) {
		CHECK_IS(counts[i].state, PERFGROUP_COUNT_OK);
		CHECK_IS(counts[i].scaled, counts[i].count);
		CHECK_WITHIN(counts[i].count, truths[i], truths[i] * 1.005);
	}
}

/* Only the big cores are crowded, so neither the whole time nor the mean rate will do. */
static void each_type_is_scaled_by_its_own_time(void)
{
	struct perfgroup_count counts[3];
	struct perfgroup_self *self;

	check_open(repeat("{", COUNTERS, "}"), DIRECT);
	self = check_open("{branches:u,cycles:u},{cpu_core/branches/u}", DIRECT);
	run_on_both_types();
	perfgroup_self_read(self, counts, 3);
	for (int i = 1; i < 3; i++) {
		double truth = i == 1 ? 350 * MS : 25 * MS;

		CHECK_IS(counts[i].state, PERFGROUP_COUNT_SCALED);
		CHECK_WITHIN(counts[i].scaled, truth * 0.99, truth * 1.01);
	}
	CHECK_WITHIN(counts[2].enabled_ns, 100 * MS, 102 * MS);
}

/* An Atom has six general counters, and a pinned event leaves five. */
static void groups_fit_what_is_left_of_a_type_of_core(void)
{
	struct perfgroup_self *pinned, *self;
	struct perfgroup_count counts[6];

	load_pin(2);
	pinned = check_open("cpu_atom/branches/uD", DIRECT);
	self = check_open("branches:u,branches:u,branches:u,branches:u,branches:u,branches:u",
			  DIRECT);
	execute(100 * MS);
	perfgroup_self_read(self, counts, 6);
	for (int i = 0; i < 6; i++) {
		CHECK_IS(counts[i].state, PERFGROUP_COUNT_SCALED);
		CHECK_WITHIN(counts[i].scaled, 24.5 * MS, 25.5 * MS);
	}
	load_pin(0);
	execute(25 * MS);
	CHECK_IS(first_count(pinned).state, PERFGROUP_COUNT_OK);
	CHECK_WITHIN(first_count(pinned).scaled, 25 * MS, 27 * MS);
}

static void a_type_that_comes_later_is_estimated(void)
{
	struct perfgroup_count counts[2];
	struct perfgroup_self *self;

	load_set_online(2, false);
	self = check_open("instructions:u,cpu_core/instructions/u", 0);
	CHECK(load_set_online(2, true));
	CHECK_IS(first_count(self).state, PERFGROUP_COUNT_OK);
	run_on_both_types();
	perfgroup_self_read(self, counts, 2);
	CHECK_IS(counts[0].state, PERFGROUP_COUNT_SCALED);
	CHECK_WITHIN(counts[0].enabled_ns - counts[0].running_ns, 50 * MS, 52 * MS);
	CHECK_IS(counts[1].state, PERFGROUP_COUNT_OK);
}

static void a_package_is_not_a_threads_to_count(void)
{
	struct perfgroup_self *self;

	CHECK_IS(perfgroup_self_open(&self, "power/energy-pkg/", 0), -EINVAL);
	CHECK_HAS(perfgroup_self_error(self), "not to a thread");
}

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
		TEST(a_default_read_survives_the_administrator),
		TEST(reads_interrupt_reads),
		TEST(a_child_fails_cleanly),
		TEST(groups_fit_the_counters_that_are_left),
		TEST(a_pinned_group_can_lose_the_pmu),
		TEST(a_pinned_groups_loss_outlives_its_thread),
		TEST(closing_frees_counters_that_a_child_shares),
		TEST(regions_state_their_cost),
#ifndef __arm__
		TEST(every_counter_is_read),
#endif
#ifdef __aarch64__
		TEST(access_can_be_switched_off),
#endif
		/* The rest is for Alder Lake. */
		TEST(types_of_core_add_up),
		TEST(each_type_is_scaled_by_its_own_time),
		TEST(groups_fit_what_is_left_of_a_type_of_core),
		TEST(a_type_that_comes_later_is_estimated),
		TEST(a_package_is_not_a_threads_to_count),
	};

	while (pmu->model && !is_model(getenv("PMU_MODEL") ?: ""))
		pmu++;
	load_write(pmu->model ? "/proc/sys/kernel/nmi_watchdog" : USER_ACCESS, "%d",
		   !pmu->model && FLAGS);
	load_pin(0);
	return check_main(tests, ARRAY_SIZE(tests) - (is_model("adl") ? 0 : 5), argv + 1);
}
