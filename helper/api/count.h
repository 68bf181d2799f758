/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_COUNT_H
#define API_COUNT_H

#include "api/libperfgroup.h"
#include "util/base.h"

/* With 32-bit registers, a plain cast is a call that costs as much as the rest of a read. */
static inline double count_to_double(uint64_t number)
{
	if (sizeof(long) == sizeof(number))
		return (double)number;
	return (uint32_t)(number >> 32) * 0x1p32 + (uint32_t)number;
}

static inline uint64_t count_from_double(double number)
{
	uint32_t high;

	if (sizeof(long) == sizeof(uint64_t) || number >= 0x1p63)
		return saturate(number);
	high = (uint32_t)(number * 0x1p-32);
	return (uint64_t)high << 32 | (uint32_t)(number - high * 0x1p32);
}

/* Sets the scaled count and the state by the times. */
static inline void count_scale(struct perfgroup_count *count)
{
	count->scaled = count->count;
	if (count->running_ns >= count->enabled_ns) {
		count->state = PERFGROUP_COUNT_OK;
	} else if (count->running_ns) {
		count->state = PERFGROUP_COUNT_SCALED;
		count->scaled = count_from_double(count_to_double(count->count) *
						  count_to_double(count->enabled_ns) /
						  count_to_double(count->running_ns));
	} else {
		count->state = PERFGROUP_COUNT_NOT_COUNTED;
	}
}

#endif
