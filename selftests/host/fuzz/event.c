// SPDX-License-Identifier: GPL-2.0-only
/* Event expressions, against the tree that SYSFS_PATH names. */
#include <assert.h>

#include "arena.h"
#include "lib/event/event.h"

void fuzz_setup(void)
{
}

void fuzz_one(char *data, size_t size)
{
	struct events events = {};

	events_parse(&events, data);
	assert(events.nr);
	for (size_t i = 0; i < events.nr; i++) {
		const struct event *event = &events.event[i];

		assert(*event->name && event->nr_counters && event->group < events.nr_groups);
		for (size_t j = 0; j < event->nr_counters; j++)
			assert(*event->counters[j].pmu && event->counters[j].scale > 0);
	}
}
