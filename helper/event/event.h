/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include <linux/perf_event.h>

#include "record/description.h"

/* One perf event to open. A name can stand for several: a box each, or a type of core each. */
struct counter {
	const char *pmu;
	uint32_t type;
	uint32_t bp_type;
	uint64_t config[3];
	uint64_t period;
	const char *cpus; /* as sysfs spells them, or NULL */
	const char *chosen_cpus; /* the list that its cpu= terms limit it to, or NULL */
	bool uncore;
	bool hybrid; /* of one among several types of core */
	bool per_package;
	bool per_core; /* a row for one CPU has the sum of its core */
	bool level; /* a gauge, such as a temperature */
	bool is_slots; /* Intel's count of pipeline slots */
	bool needs_slots; /* a topdown event, which has to follow the slots event */
	double scale;
	const char *unit;
};

/* What the user named, and what gets a row. */
struct event {
	const char *name;
	uint32_t flags; /* enum perfgroup_member_flag */
	uint32_t named; /* the exclusions that modifiers have lifted */
	unsigned int brace_modes; /* as in struct description_event */
	struct counter *counters;
	size_t nr_counters;
	enum event_tool tool; /* such an event has no counters */
	unsigned int list; /* which call of events_parse() it came from */
	unsigned int group;
	bool braced;
	bool pinned_group;
	bool weak; /* its group has :W, and may be split if it does not fit */
	bool sampled; /* its group has :S */
	bool optional; /* of the default set: left out if the machine lacks it */
	bool absent; /* none of the counted CPUs is of its type of core */
	bool lacks_a_type; /* a generic event that only some types of core have */
	bool misses_a_type; /* on tasks: a type of core that has it was offline, and has no counter */
	const char *filter;
};

struct events {
	struct event *event;
	size_t nr;
	unsigned int nr_lists;
	unsigned int nr_groups;
	bool for_tasks; /* set by the caller: a name that a device has too means the core's event */
};

typedef bool counter_test(const struct counter *counter, const void *data);

/* Keeps the counters that pass @test, unless none does. Returns how many do. */
static inline size_t event_keep_counters(struct event *event, counter_test *test, const void *data)
{
	size_t nr = 0;

	for (size_t i = 0; i < event->nr_counters; i++) {
		if (test(&event->counters[i], data))
			event->counters[nr++] = event->counters[i];
	}
	event->nr_counters = nr ?: event->nr_counters;
	return nr;
}

/* A slots event with a period can have no followers. */
static inline bool counter_is_topdown(const struct counter *counter)
{
	return (counter->is_slots && !counter->period) || counter->needs_slots;
}

enum topdown_role {
	TOPDOWN_NONE,
	TOPDOWN_LEADS, /* it is the slots counter */
	TOPDOWN_FOLLOWS,
};

/* How an event uses the slots counter, on any type of core. */
static inline enum topdown_role event_topdown_role(const struct event *event)
{
	enum topdown_role role = TOPDOWN_NONE;

	for (size_t i = 0; i < event->nr_counters; i++) {
		if (event->counters[i].needs_slots)
			return TOPDOWN_FOLLOWS;
		if (counter_is_topdown(&event->counters[i]))
			role = TOPDOWN_LEADS;
	}
	return role;
}

static inline bool counter_is_wait(const struct counter *counter)
{
	return counter->type == PERF_TYPE_SOFTWARE && counter->config[0] == PERFGROUP_WAIT_TIME;
}

/* Whether it counts for a package or device, and not for one CPU. */
static inline bool counter_is_shared(const struct counter *counter)
{
	return counter->uncore || counter->per_package;
}

#endif
