/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_COUNT_H
#define API_COUNT_H

#include "api/libperfgroup.h"
#include "lib/util/base.h"

/* Sets the scaled count and the state by the times. */
static inline void count_scale(struct perfgroup_count *count)
{
	count->scaled = count->count;
	if (count->running_ns >= count->enabled_ns) {
		count->state = PERFGROUP_COUNT_OK;
	} else if (count->running_ns) {
		count->state = PERFGROUP_COUNT_SCALED;
		count->scaled = saturate((double)count->count * (double)count->enabled_ns /
					 (double)count->running_ns);
	} else {
		count->state = PERFGROUP_COUNT_NOT_COUNTED;
	}
}

#endif
