/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_CPUS_H
#define UTIL_CPUS_H

#include "util/context.h"

#define MAX_CPUS 8192

/* In the layout that the ioctls take. */
struct cpus {
	uint32_t words[MAX_CPUS / 32];
};

#define cpus_for_each(cpu, cpus) \
	for (int cpu = cpus_next(cpus, 0); cpu >= 0; cpu = cpus_next(cpus, cpu + 1))

bool cpus_parse(struct cpus *cpus, const char *list);
int cpus_next(const struct cpus *cpus, int from);
bool cpus_and(struct cpus *cpus, const struct cpus *other);
void cpus_add(struct cpus *cpus, const struct cpus *other);
void cpus_add_allowed(struct cpus *cpus, int32_t tid);
void cpus_remove(struct cpus *cpus, const struct cpus *other);
int cpus_online(struct context *ctx, struct cpus *cpus);
int cpus_offline(struct context *ctx, struct cpus *cpus);
void cpus_one_per_package(struct context *ctx, struct cpus *cpus);

static inline bool cpus_has(const struct cpus *cpus, int cpu)
{
	return cpus->words[cpu / 32] >> (cpu % 32) & 1;
}

static inline void cpus_flip(struct cpus *cpus, int cpu)
{
	cpus->words[cpu / 32] ^= 1U << (cpu % 32);
}

#endif
