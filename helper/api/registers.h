/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_REGISTERS_H
#define API_REGISTERS_H

/*
 * The instructions of a direct read.
 *
 * registers_clock() waits for the instructions before it, and reads the clock that an event's
 * page converts to nanoseconds. registers_counter() reads the counter that the page's index names,
 * and returns false for an index that names none. It traps unless the kernel has allowed it.
 * registers_are_open() says whether it has, where the CPU tells.
 */

#include "util/base.h"

#if defined(__x86_64__) || defined(__i386__)
#define HAVE_REGISTERS 1

static inline bool registers_are_open(void)
{
	return true;
}

static inline uint64_t registers_clock(void)
{
	uint32_t low, high;

	__asm__ __volatile__("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

static inline bool registers_counter(uint32_t index, uint64_t *value)
{
	uint32_t low, high;

	if (!index)
		return false;
	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
	*value = (uint64_t)high << 32 | low;
	return true;
}

#elif defined(__aarch64__)
#define HAVE_REGISTERS 1

/* Clearing kernel.perf_user_access closes them at once, and changes pages only at a task switch. */
static inline bool registers_are_open(void)
{
	uint64_t allowed;

	__asm__ __volatile__("mrs %0, pmuserenr_el0" : "=r"(allowed) : : "memory");
	return allowed;
}

static inline uint64_t registers_clock(void)
{
	uint64_t ticks;

	__asm__ __volatile__("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
}

/* A register's name is part of the instruction, so this jumps into a table of three instructions each. */
static inline bool registers_counter(uint32_t index, uint64_t *value)
{
	uint64_t read;

	if (index - 1 > 31)
		return false;
	/* Each entry starts with "bti j", which is a no-op where branch targets are not checked. */
	__asm__ __volatile__(
		"	adr %0, 1f\n"
		"	add %0, %0, %w1, uxtw #2\n"
		"	br %0\n"
		"1:	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		"	hint #36\n"
		"	mrs %0, pmevcntr\\n\\()_el0\n"
		"	b 2f\n"
		"	.endr\n"
		"	hint #36\n"
		"	mrs %0, pmccntr_el0\n"
		"2:"
		: "=&r"(read)
		: "r"(3 * (index - 1))
		: "memory");
	*value = read;
	return true;
}

#else
#define HAVE_REGISTERS 0

static inline bool registers_are_open(void)
{
	return false;
}

static inline uint64_t registers_clock(void)
{
	return 0;
}

static inline bool registers_counter(uint32_t index, uint64_t *value)
{
	return false;
}

#endif
#endif
