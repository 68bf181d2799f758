// SPDX-License-Identifier: LGPL-2.1-or-later
/* How fast x86's time stamp counter ticks, which metrics ask as #system_tsc_freq. */
#include <time.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#define HAVE_CPUID
#endif

#include "event/tsc.h"
#include "util/base.h"

#ifdef HAVE_CPUID
/* Reads the TSC and a clock that nothing slews. Of several tries, the least disturbed counts. */
static uint64_t tsc_read_with_clock(uint64_t *ns)
{
	uint64_t tsc = 0, shortest = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		uint64_t before = __builtin_ia32_rdtsc(), took;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		took = __builtin_ia32_rdtsc() - before;
		if (took <= shortest) {
			shortest = took;
			tsc = before + took / 2;
			*ns = now.tv_sec * NS_PER_SEC + now.tv_nsec;
		}
	}
	return tsc;
}

/* It spins, since the TSC of an old CPU stops in sleep. Whole MHz are all that it can tell. */
static double tsc_measure(void)
{
	uint64_t began, ended, first = tsc_read_with_clock(&began), ticks;

	do
		ticks = tsc_read_with_clock(&ended) - first;
	while (ended - began < NS_PER_MS);
	return 1e6 * (double)(uint64_t)(1e3 * (double)ticks / (double)(ended - began) + 0.5);
}
#endif

/**
 * tsc_frequency() - in Hz; 0 on other architectures than x86
 *
 * Older Intel CPUs have it only at the end of their name, as "@ 2.10GHz". AMD's and many virtual
 * ones do not tell it at all, so it is measured.
 */
double tsc_frequency(void)
{
#ifdef HAVE_CPUID
	unsigned int divisor, factor, crystal, unused, name[13] = {};
	const char *at;

	if (__get_cpuid(0x15, &divisor, &factor, &crystal, &unused) && divisor && factor && crystal)
		return (double)crystal * factor / divisor;
	for (unsigned int i = 0, *part = name; i < 3; i++, part += 4)
		__get_cpuid(0x80000002 + i, part, part + 1, part + 2, part + 3);
	at = strchr((char *)name, '@');
	return at && strstr(at, "GHz") ? 1e9 * strtod(at + 1, NULL) : tsc_measure();
#else
	return 0;
#endif
}
