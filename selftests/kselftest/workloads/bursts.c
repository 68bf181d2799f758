// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bursts of page faults at known times.
 * usage: bursts COUNT FAULTS PAUSE_MS [DELAY_MS]
 *
 * After the delay, each burst follows a pause. At the end it prints a line for each: when it
 * began and when it ended in ns of CLOCK_MONOTONIC, and then when it began on CLOCK_BOOTTIME and
 * on CLOCK_REALTIME.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MAX_BURSTS 1000

static uintmax_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	long count = argc >= 4 ? atol(argv[1]) : 0, page = sysconf(_SC_PAGESIZE);
	static uintmax_t log[MAX_BURSTS][4];
	char *memory;
	size_t size;

	if (count < 1 || count > MAX_BURSTS) {
		fputs("usage: bursts COUNT FAULTS PAUSE_MS [DELAY_MS]\n", stderr);
		return 2;
	}
	size = atol(argv[2]) * page;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED) {
		perror("mmap");
		return 1;
	}
	madvise(memory, size, MADV_NOHUGEPAGE);
	/* The log and the clock take their own faults now. */
	mlock(log, count * sizeof(*log));
	read_clock(CLOCK_MONOTONIC);
	if (argc > 4)
		usleep(atol(argv[4]) * 1000);
	for (long i = 0; i < count; i++) {
		usleep(atol(argv[3]) * 1000);
		log[i][3] = read_clock(CLOCK_REALTIME);
		log[i][2] = read_clock(CLOCK_BOOTTIME);
		log[i][0] = read_clock(CLOCK_MONOTONIC);
		for (size_t at = 0; at < size; at += page)
			memory[at] = 1;
		log[i][1] = read_clock(CLOCK_MONOTONIC);
		madvise(memory, size, MADV_DONTNEED);
	}
	/* Printing and exiting take faults too, which must not touch the last burst. */
	usleep(10000);
	for (long i = 0; i < count; i++)
		printf("%ju %ju %ju %ju\n", log[i][0], log[i][1], log[i][2], log[i][3]);
	return 0;
}
