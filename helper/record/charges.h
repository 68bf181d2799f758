/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_CHARGES_H
#define RECORD_CHARGES_H

#include "util/context.h"

/* What a thread or cgroup has counted on one CPU in one tick. */
struct charge {
	uint64_t tick;
	int cpu; /* or -1 */
	bool is_merged; /* see PERFGROUP_CHARGE_MERGED */
	struct charge_counts {
		uint64_t count, enabled, running;
	} values[PERFGROUP_MAX_MEMBERS];
};

/* The payload of a PERFGROUP_A_CHARGES, and how far it has been read. A copy reads it again. */
struct charges {
	const struct perfgroup_charges *head;
	const char *at, *end;
	unsigned int taken; /* of the ticks that the charge at @at stands for */
};

bool charges_open(struct charges *charges, const void *payload, size_t size);
bool charges_next(struct charges *charges, struct charge *charge);

/* The part of @sum that falls to one of @nr ticks. The parts add up to it. */
static inline uint64_t even_share(uint64_t sum, unsigned int index, unsigned int nr)
{
	return sum / nr + (index < sum % nr);
}

#endif
