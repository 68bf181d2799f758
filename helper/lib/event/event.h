/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef EVENT_H
#define EVENT_H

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
	bool level;
	bool needs_slots; /* a topdown event, which has to follow the slots event */
	double scale;
	const char *unit;
};

struct event {
	const char *name;
	uint32_t flags; /* enum perfgroup_member_flag */
	uint32_t named; /* the exclusions that modifiers have lifted */
	struct counter *counters;
	size_t nr_counters;
	unsigned int list; /* which -e it came from */
	unsigned int group;
	bool braced;
	bool pinned_group;
	bool sampled;
	bool optional; /* of the default set */
	const char *filter;
};

struct events {
	struct event *event;
	size_t nr;
	unsigned int nr_lists;
	unsigned int nr_groups;
};

/* An expression, and how far it has been read. */
struct cursor {
	const char *text;
	const char *at;
};

/* "name" or "name=value", between slashes. */
struct term {
	const char *name;
	const char *value;
	const char *at;
};

struct terms {
	struct term *term;
	size_t nr;
};

void events_parse(struct events *events, const char *expression);

_Noreturn __printf(3, 4) void cursor_die(const struct cursor *cursor, const char *at,
					 const char *format, ...);
_Noreturn void cursor_die_unknown(const struct cursor *cursor, const char *at, const char *what,
				  const char *name, const struct words *known);
uint64_t term_number(const struct cursor *cursor, const struct term *term);
bool term_apply_common(const struct cursor *cursor, const struct term *term,
		       struct counter *counter);

#endif
