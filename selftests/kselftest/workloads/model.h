/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MODEL_H
#define MODEL_H

/* Questions to the x86 PMU model of selftests/x86-pmu, in a guest that has PMU_MODEL set. */

#include <stdint.h>

#include "../../x86-pmu/truth.h"

#define ALL_CPUS (-1)

static inline uint64_t model_ask(uint32_t leaf, uint64_t question, uint32_t more)
{
	uint32_t low = question, high = question >> 32;

	__asm__ __volatile__("cpuid" : "+a"(leaf), "+b"(high), "+c"(low), "+d"(more) : : "memory");
	return (uint64_t)more << 32 | leaf;
}

static inline uint64_t model_truth(enum model_truth kind, int cpu)
{
	return model_ask(MODEL_LEAF_TRUTH, kind + 256 * (cpu + 1), 0);
}

/* What a raw event counts on this CPU in each nanosecond of the modes that it is for. */
static inline double model_rate(uint64_t config, uint32_t config1)
{
	return (double)model_ask(MODEL_LEAF_RATE, config, config1) / MODEL_ONE;
}

#endif
