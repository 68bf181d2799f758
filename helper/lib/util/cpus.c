// SPDX-License-Identifier: GPL-2.0-only
/* Sets of CPUs. */
#include <ctype.h>

#include "lib/util/cpus.h"
#include "lib/util/files.h"

static bool take_cpu(const char **at, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*cpu = strtoul(*at, &end, 10);
	*at = end;
	return *cpu < MAX_CPUS;
}

/* Adds a list such as "0,2-3" to @cpus. */
bool cpus_parse(struct cpus *cpus, const char *list)
{
	do {
		unsigned long first, last;

		if (!take_cpu(&list, &first))
			return false;
		last = first;
		if (*list == '-') {
			list++;
			if (!take_cpu(&list, &last) || last < first)
				return false;
		}
		for (; first <= last; first++)
			cpus->words[first / 32] |= 1U << (first % 32);
	} while (*list++ == ',');
	return !list[-1];
}

int cpus_next(const struct cpus *cpus, int from)
{
	for (int cpu = from; cpu < MAX_CPUS; cpu++) {
		if (!cpus->words[cpu / 32])
			cpu |= 31;
		else if (cpus_has(cpus, cpu))
			return cpu;
	}
	return -1;
}

/* Returns whether any CPU is left. */
bool cpus_and(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus->words); i++)
		cpus->words[i] &= other->words[i];
	return cpus_next(cpus, 0) >= 0;
}

/* SYSFS_PATH may describe only the PMUs. */
void cpus_online(struct cpus *cpus)
{
	char *list = file_value(sysfs_path("devices/system/cpu/online")) ?:
			     file_value("/sys/devices/system/cpu/online");

	*cpus = (struct cpus){};
	if (!list || !cpus_parse(cpus, list))
		die("cannot read the list of online CPUs: is sysfs mounted on /sys?");
}

void cpus_one_per_package(struct cpus *cpus)
{
	struct words seen = {};

	cpus_for_each(cpu, cpus) {
		const char *topology = sysfs_path("devices/system/cpu/cpu%d/topology", cpu);
		char *package = file_value(xprintf("%s/physical_package_id", topology));
		char *key;
		size_t i = 0;

		if (!package)
			continue;
		key = xprintf("%s/%s", package, file_value(xprintf("%s/die_id", topology)) ?: "");
		while (i < seen.nr && !streq(seen.word[i], key))
			i++;
		if (i < seen.nr)
			cpus_flip(cpus, cpu);
		else
			words_add(&seen, key);
	}
	words_free(&seen);
}
