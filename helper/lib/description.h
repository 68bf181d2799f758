/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_DESCRIPTION_H
#define LIB_DESCRIPTION_H

#include "lib/event/event.h"
#include "lib/topology.h"

#define DESCRIPTION_MAGIC "perfgroup-description 1\n"

struct description_event {
	const char *name;
	const char *unit; /* "" for none */
	double scale;
	unsigned int group; /* braces, or a loose event, numbered in the order written */
	bool braced;
	bool level;
	bool absent; /* none of the counted CPUs has it */
	bool host_only; /* its PMU demanded exclude_guest */
	bool uncore; /* it counts for a package or device, and not for one CPU */
	bool refused; /* it is @absent because perf refused it, and gets no note */
	unsigned int tool; /* enum event_tool */
};

/* A group in the kernel. Its members' ids are indexes of events. */
struct description_group {
	uint32_t id;
	int cpu; /* if it is one of a group per CPU; otherwise -1 */
	bool whole; /* it holds every counter of one pair of braces */
	bool sampled;
};

/* All that a reader has to know about some groups. It travels as text. */
struct description {
	const char *name;
	const char *target; /* for people */
	unsigned int split; /* enum perfgroup_split */
	bool per_cpu; /* a cgroup is a source on each CPU */
	uint64_t interval;
	struct description_event *events;
	size_t nr_events;
	struct description_group *groups;
	size_t nr_groups;
	struct strvec cgroups;
	const char *cgroup_regex;
	struct strvec metrics; /* NAME=EXPR, for every reader */
	struct strvec arguments; /* of "create" */
	struct strvec command; /* with its arguments, if one was run */
	uint64_t history; /* of kept groups: how much of the stream the module keeps, in ns */
	uint64_t start; /* of kept groups: when they were made */
	struct topology topology; /* empty until topology_read() */
};

void description_write(const struct description *desc, struct strbuf *text);
void description_write_kept(const struct description *desc, struct strbuf *text);
int description_parse(struct context *ctx, struct description *desc, const char *data, size_t size);
bool description_is_sampled(const struct description *desc);

/* Whether the counts can be told apart by CPU. */
static inline bool description_has_cpus(const struct description *desc)
{
	return !desc->split || desc->per_cpu || desc->groups->cpu >= 0;
}

static inline bool description_is_by_process(const struct description *desc)
{
	return desc->split == PERFGROUP_SPLIT_PROCESSES;
}

/* Whether rows are of threads or of processes. */
static inline bool description_is_by_task(const struct description *desc)
{
	return desc->split == PERFGROUP_SPLIT_THREADS || description_is_by_process(desc);
}

/* The index of the group with @id, or the number of groups if there is none. */
static inline size_t description_find_group(const struct description *desc, uint32_t id)
{
	size_t group = 0;

	while (group < desc->nr_groups && desc->groups[group].id != id)
		group++;
	return group;
}

#endif
