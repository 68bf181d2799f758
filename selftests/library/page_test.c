// SPDX-License-Identifier: GPL-2.0-only
/*
 * A direct read at moments that no guest meets on demand. A handle of software events is given
 * made-up pages. The library's own rdpmc and rdtsc then trap, and a signal handler plays the kernel.
 */
#include <sys/prctl.h>
#include <ucontext.h>

#include "api/self.h"
#undef ARRAY_SIZE
#include "check.h"

#define WIDTH 48
#define MASK ((1ULL << WIDTH) - 1)
#define FIXED (1U << 30)

static struct perf_event_mmap_page pages[2];
static struct perfgroup_count counts[2];
static struct perfgroup_self *self;

static struct {
	uint64_t tsc, general[8], fixed[4];
	int nr_rdpmc;
	void (*after_rdpmc)(void); /* the kernel, in an interrupt */
} cpu;

static void emulate(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const void *instruction = (void *)registers[REG_RIP];
	uint32_t counter = registers[REG_RCX];
	uint64_t value = cpu.tsc;

	if (!memcmp(instruction, "\x0f\x33", 2)) {
		CHECK(counter < 8 || counter - FIXED < 4);
		value = (counter < 8 ? cpu.general[counter] : cpu.fixed[counter - FIXED]) & MASK;
		cpu.nr_rdpmc++;
		if (cpu.after_rdpmc)
			cpu.after_rdpmc();
	} else {
		CHECK(!memcmp(instruction, "\x0f\x31", 2));
	}
	registers[REG_RAX] = (uint32_t)value;
	registers[REG_RDX] = (greg_t)(value >> 32);
	registers[REG_RIP] += 2;
}

/* As the kernel starts an event that has counted @total: half the counter's range below zero. */
static void load(int member, uint32_t counter, uint64_t total)
{
	uint64_t period = MASK >> 1;

	*(counter < 8 ? &cpu.general[counter] : &cpu.fixed[counter - FIXED]) = -period;
	pages[member].index = counter + 1;
	pages[member].offset = (int64_t)(total + period);
	pages[member].lock += 2;
}

static uint64_t tsc_ns(void)
{
	return (__uint128_t)cpu.tsc * pages->time_mult >> pages->time_shift;
}

static void set_up(void)
{
	struct sigaction action = { .sa_sigaction = emulate, .sa_flags = SA_SIGINFO };

	self = check_open("major-faults,alignment-faults", DIRECT);
	self->groups->is_direct = true;
	for (int i = 0; i < 2; i++) {
		pages[i] = (struct perf_event_mmap_page){
			.cap_user_rdpmc = 1,
			.cap_user_time = 1,
			.pmc_width = WIDTH,
			.time_mult = 858993459, /* 2.5 GHz */
			.time_shift = 31,
			.time_enabled = 4000,
			.time_running = 4000,
		};
		self->groups->members[i].page = &pages[i];
	}
	/* A year after boot, when the product has more than 64 bits. */
	cpu.tsc = 2500000000ULL * 86400 * 365;
	pages->time_offset = -tsc_ns();
	load(0, 3, 1000);
	load(1, FIXED + 1, 1ULL << 60);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGILL, &action, NULL);
	CHECK(!prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
}

static void check_direct(uint64_t first, uint64_t second)
{
	CHECK_IS(perfgroup_self_read(self, counts, 2), 0);
	CHECK(counts[0].flags & counts[1].flags & PERFGROUP_COUNT_DIRECT);
	CHECK_IS(counts[0].count, first);
	CHECK_IS(counts[1].count, second);
}

/* The real events have counted nothing. */
static void check_syscall(void)
{
	CHECK_IS(perfgroup_self_read(self, counts, 2), 0);
	CHECK(!counts[0].flags && !counts[1].flags && !counts[0].count && !counts[1].count);
}

static void a_counter_passes_zero_before_its_interrupt(void)
{
	set_up();
	cpu.general[3] = 9;
	check_direct(1000 + (MASK >> 1) + 9, 1ULL << 60);
}

static void times_run_on_from_the_page(void)
{
	uint64_t age;

	set_up();
	pages->time_enabled = 4000 + 14000;
	cpu.tsc += 25000;
	age = tsc_ns() + pages->time_offset;
	CHECK_WITHIN(age, 9999, 10001);
	check_direct(1000, 1ULL << 60);
	CHECK_IS(counts[1].enabled_ns, 18000 + age);
	CHECK_IS(counts[1].running_ns, 4000 + age);
	CHECK_IS(counts[0].state, PERFGROUP_COUNT_SCALED);
	CHECK_WITHIN(counts[0].scaled, 1999, 2001);
}

/* This is Arm's, where no guest's clock is short enough to wrap. */
static void a_short_clock_wraps(void)
{
	set_up();
	pages->cap_user_time_short = 1;
	pages->time_mask = UINT32_MAX;
	cpu.tsc |= UINT32_MAX;
	pages->time_cycles = cpu.tsc;
	pages->time_offset = -tsc_ns();
	cpu.tsc = 2499;
	check_direct(1000, 1ULL << 60);
	CHECK_WITHIN(counts[0].enabled_ns, 4999, 5001);
}

static int interrupted_read;

static void swap_counters(void)
{
	if (cpu.nr_rdpmc != interrupted_read)
		return;
	load(0, FIXED + 1, 7000);
	load(1, 3, 8000);
}

static void a_switch_starts_the_read_again(void)
{
	set_up();
	cpu.after_rdpmc = swap_counters;
	for (interrupted_read = 1; interrupted_read <= 2; interrupted_read++) {
		cpu.nr_rdpmc = 0;
		load(0, 3, 1);
		load(1, FIXED + 1, 2);
		check_direct(7000, 8000);
	}
}

static void overflow_second(void)
{
	if (cpu.nr_rdpmc == 2)
		load(1, FIXED + 1, 555);
}

static void a_members_overflow_does_too(void)
{
	set_up();
	cpu.fixed[1] += 99;
	cpu.after_rdpmc = overflow_second;
	check_direct(1000, 555);
}

static void switch_tasks(void)
{
	pages->lock += 2;
}

static void endless_switches_end_in_a_system_call(void)
{
	set_up();
	cpu.after_rdpmc = switch_tasks;
	check_syscall();
}

static void no_rdpmc_without_leave(void)
{
	set_up();
	pages->index = 0;
	check_syscall();
	load(0, 3, 1);
	pages->cap_user_rdpmc = 0;
	check_syscall();
	pages->cap_user_rdpmc = 1;
	pages->cap_user_time = 0;
	check_syscall();
	CHECK_IS(cpu.nr_rdpmc, 0);
}

static void *open_and_end(void *unused)
{
	set_up();
	check_direct(1000, 1ULL << 60);
	return NULL;
}

static void *read_as_another(void *unused)
{
	check_syscall();
	perfgroup_self_close(check_open("major-faults", DIRECT));
	check_syscall();
	return NULL;
}

/* A thread can be joined, and its stack and pthread_t used again, before perf has seen it exit. */
static void no_rdpmc_for_the_openers_successor(void)
{
	check_threads(open_and_end, NULL, 0, 1);
	check_threads(read_as_another, NULL, 0, 1);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(a_counter_passes_zero_before_its_interrupt),
		TEST(times_run_on_from_the_page),
		TEST(a_short_clock_wraps),
		TEST(a_switch_starts_the_read_again),
		TEST(a_members_overflow_does_too),
		TEST(endless_switches_end_in_a_system_call),
		TEST(no_rdpmc_without_leave),
		TEST(no_rdpmc_for_the_openers_successor),
	};

	return check_main(tests, ARRAY_SIZE(tests), argv + 1);
}
