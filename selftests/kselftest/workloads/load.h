/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LOAD_H
#define LOAD_H

/* Things for a test to do, that do not involve perfgroup. */

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static inline unsigned long long load_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Exactly this many page faults. */
static inline void load_faults(long pages)
{
	size_t page = getpagesize(), size = pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		__atomic_store_n(&memory[at], 1, __ATOMIC_RELAXED);
	munmap(memory, size);
}

/* Reading the clock is slow to emulate, so most of the time goes to a bare loop. */
static inline void load_spin(unsigned long long ns)
{
	for (unsigned long long end = load_now() + ns; load_now() < end;) {
		for (int i = 0; i < 20000; i++)
			__asm__ __volatile__("");
	}
}

static inline int load_pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

static inline int load_become(uid_t uid, gid_t gid)
{
	return setgroups(0, NULL) || setgid(gid) || setuid(uid);
}

static inline __attribute__((__format__(printf, 2, 3))) bool load_write(const char *path,
									const char *format, ...)
{
	int fd = open(path, O_WRONLY), ret;
	va_list args;

	va_start(args, format);
	ret = vdprintf(fd, format, args);
	va_end(args);
	close(fd);
	return ret > 0;
}

/* The number that a file starts with, or -1. */
static inline long long load_read(const char *path)
{
	int fd = open(path, O_RDONLY);
	char text[32] = "";
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	return size > 0 ? atoll(text) : -1;
}

static inline bool load_set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return load_write(path, "%d", online);
}

#endif
