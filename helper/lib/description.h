/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAYOUT_H
#define LAYOUT_H

#include "lib/util/strvec.h"

#define LAYOUT_MAGIC "perfgroup-description 1\n"

struct layout_event {
	const char *name;
	const char *unit; /* "" for none */
	double scale;
	unsigned int group; /* as the user wrote them */
	bool braced;
	bool level;
};

/* A group in the kernel. Its members' ids are indexes of events. */
struct layout_group {
	uint32_t id;
	int cpu; /* if it is one of a group per CPU; otherwise -1 */
	bool whole; /* it is all of one braced group */
	bool sampled;
};

/* All that a reader has to know about some groups. It travels as text. */
struct layout {
	const char *name;
	struct words arguments; /* of "create" */
	const char *target; /* for people */
	unsigned int split;
	uint64_t interval;
	uint64_t start;
	struct words cgroups;
	const char *cgroup_regex;
	struct layout_event *events;
	size_t nr_events;
	struct layout_group *groups;
	size_t nr_groups;
};

void layout_write(const struct layout *layout, struct text *text);
void layout_parse(struct layout *layout, const char *data, size_t size);
bool layout_is_sampled(const struct layout *layout);

#endif
