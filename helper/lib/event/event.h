/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_EVENT_H
#define LIB_EVENT_EVENT_H

#include "lib/util/strvec.h"

/* One perf event to open. A name can stand for several: a box each, or a type of core each. */
struct counter {
	const char *pmu;
	uint32_t type;
	uint32_t bp_type;
	uint64_t config[3];
	uint64_t period;
	const char *cpus; /* as sysfs spells them, or NULL */
	bool uncore;
	bool hybrid; /* of one among several types of core */
	bool per_package;
	bool level; /* a gauge, such as a temperature */
	bool needs_slots; /* a topdown event, which has to follow the slots event */
	double scale;
	const char *unit;
};

/* Times in nanoseconds that the command measures itself. */
enum event_tool {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

/* What the user named, and what gets a row. */
struct event {
	const char *name;
	uint32_t flags; /* enum perfgroup_member_flag */
	uint32_t named; /* the exclusions that modifiers have lifted */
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
	const char *filter;
};

struct events {
	struct event *event;
	size_t nr;
	unsigned int nr_lists;
	unsigned int nr_groups;
};

int events_parse(struct context *ctx, struct events *events, const char *expression);

#endif
