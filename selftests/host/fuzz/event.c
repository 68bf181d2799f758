// SPDX-License-Identifier: GPL-2.0-only
/* Event expressions, against the tree that SYSFS_PATH names. */
#include <assert.h>

#include "entry.h"
#include "event/event.h"
#include "event/parse.h"

void fuzz_setup(struct context *ctx)
{
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	struct events events = {};

	if (events_parse(ctx, &events, data))
		return;
	assert(events.nr);
	for (size_t i = 0; i < events.nr; i++) {
		const struct event *event = &events.event[i];

		assert(*event->name && event->group < events.nr_groups);
		assert(!event->tool != !event->nr_counters);
		for (size_t j = 0; j < event->nr_counters; j++)
			assert(*event->counters[j].pmu && event->counters[j].scale > 0);
	}
}
