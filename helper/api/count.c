// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public functions that take no handle. libperfgroup.h documents all public functions. */
#include "api/count.h"

const char *perfgroup_version(void)
{
	return VERSION;
}

static uint64_t count_off_ns(const struct perfgroup_count *count)
{
	return sub_or_zero(count->enabled_ns, count->running_ns);
}

/*
 * A direct read and the kernel round the clock differently, so a later time can be a little lower.
 * The time off the PMU comes from the kernel either way, and decides the state.
 */
void perfgroup_subtract(struct perfgroup_count *counts, const struct perfgroup_count *before,
			size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		const struct perfgroup_count *now = &counts[i], *then = &before[i];
		uint64_t off = sub_or_zero(count_off_ns(now), count_off_ns(then));
		struct perfgroup_count change = {
			.count = now->count - then->count,
			.running_ns = sub_or_zero(now->running_ns, then->running_ns),
			.flags = now->flags & then->flags,
		};

		change.enabled_ns = change.running_ns + off;
		count_scale(&change);
		if (now->state == PERFGROUP_COUNT_ERROR || then->state == PERFGROUP_COUNT_ERROR)
			change = (struct perfgroup_count){ .state = PERFGROUP_COUNT_ERROR };
		counts[i] = change;
	}
}
