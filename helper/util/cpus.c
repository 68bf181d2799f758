// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sets of CPUs. */
#include <ctype.h>
#include <sched.h>

#include "util/cpus.h"
#include "util/files.h"

static bool cpus_take_number(const char **at, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*cpu = strtoul(*at, &end, 10);
	*at = end;
	return *cpu < MAX_CPUS;
}

/**
 * cpus_parse() - add a list such as "0,2-3" to @cpus
 *
 * Return: false if it is not such a list.
 */
bool cpus_parse(struct cpus *cpus, const char *list)
{
	do {
		unsigned long first, last;

		if (!cpus_take_number(&list, &first))
			return false;
		last = first;
		if (*list == '-') {
			list++;
			if (!cpus_take_number(&list, &last) || last < first)
				return false;
		}
		for (; first <= last; first++)
			cpus->words[first / 32] |= 1U << (first % 32);
	} while (*list++ == ',');
	return !list[-1];
}

/**
 * cpus_next() - the lowest CPU in the set that is at least @from, or -1
 */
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

/**
 * cpus_and() - keep only the CPUs that are also in @other
 *
 * Return: whether any is left.
 */
bool cpus_and(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus->words); i++)
		cpus->words[i] &= other->words[i];
	return cpus_next(cpus, 0) >= 0;
}

/**
 * cpus_add() - put in the CPUs that are in @other
 */
void cpus_add(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus->words); i++)
		cpus->words[i] |= other->words[i];
}

/**
 * cpus_add_allowed() - add those on which a thread may run; none if it has ended
 */
void cpus_add_allowed(struct cpus *cpus, int32_t tid)
{
	cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(tid, sizeof(allowed), allowed))
		return;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed) && !cpus_has(cpus, cpu))
			cpus_flip(cpus, cpu);
	}
}

/**
 * cpus_remove() - take out the CPUs that are in @other
 */
void cpus_remove(struct cpus *cpus, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus->words); i++)
		cpus->words[i] &= ~other->words[i];
}

/**
 * cpus_online() - set @cpus to those that are online
 *
 * Return: 0 or a negative errno.
 */
int cpus_online(struct context *ctx, struct cpus *cpus)
{
	/* SYSFS_PATH may name a tree that has only the PMUs. */
	char *list = file_value(ctx, sysfs_path(ctx, "devices/system/cpu/online")) ?:
			     file_value(ctx, "/sys/devices/system/cpu/online");

	*cpus = (struct cpus){};
	if (!list || !cpus_parse(cpus, list))
		return ctx_fail(ctx, -EINVAL,
				"cannot read the list of online CPUs: is sysfs mounted on /sys?");
	return ctx_error(ctx);
}

/**
 * cpus_offline() - set @cpus to those that may yet come online
 *
 * Return: 0 or a negative errno.
 */
int cpus_offline(struct context *ctx, struct cpus *cpus)
{
	/* The file "offline" also lists CPUs that the kernel has no room for. */
	char *possible = file_value(ctx, sysfs_path(ctx, "devices/system/cpu/possible"));
	struct cpus online;

	*cpus = (struct cpus){};
	if (possible && !cpus_online(ctx, &online) && cpus_parse(cpus, possible))
		cpus_remove(cpus, &online);
	return ctx_error(ctx);
}

/**
 * cpus_one_per_package() - keep only the first CPU of each package or die
 */
void cpus_one_per_package(struct context *ctx, struct cpus *cpus)
{
	struct strvec seen = {};

	cpus_for_each(cpu, cpus) {
		const char *topology = sysfs_path(ctx, "devices/system/cpu/cpu%d/topology", cpu);
		char *package =
			file_value(ctx, ctx_printf(ctx, "%s/physical_package_id", topology));
		char *key;

		if (!package)
			continue;
		key = ctx_printf(ctx, "%s/%s", package,
				 file_value(ctx, ctx_printf(ctx, "%s/die_id", topology)) ?: "");
		if (strvec_has(&seen, key))
			cpus_flip(cpus, cpu);
		else
			strvec_add(ctx, &seen, key);
	}
}
