/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_DESCRIPTION_H
#define RECORD_DESCRIPTION_H

#include "record/topology.h"
#include "util/cpus.h"

#define DESCRIPTION_MAGIC "perfgroup-description 1\n"

/* The ids of members that get no rows. The last two explain a wait-clock beside them. */
#define HIDDEN_MEMBER UINT32_MAX
#define THROTTLED_MEMBER (UINT32_MAX - 1)
#define WAIT_SQUARES_MEMBER (UINT32_MAX - 2)

/* What the command measures itself: times in nanoseconds, and then resctrl's bytes. */
enum event_tool {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_LLC_OCCUPANCY,
	TOOL_MBM_TOTAL_BYTES,
	TOOL_MBM_LOCAL_BYTES,
};

#define NR_RESCTRL_TOOLS 3

static inline bool tool_is_resctrl(unsigned int tool)
{
	return tool - TOOL_LLC_OCCUPANCY < NR_RESCTRL_TOOLS;
}

static inline bool tool_is_time(unsigned int tool)
{
	return tool && !tool_is_resctrl(tool);
}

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
	/* With @uncore, a bit for each topology level in whose every unit it has a counter. */
	unsigned int resolves;
	unsigned int brace_modes; /* modes_of() the modifiers of its braces, which @name lacks */
	bool has_own_cpus; /* a cpu= term limits it, so it does not cover the time of the rest */
	bool per_core; /* a row for one CPU has the sum of its core */
};

/* A group in the kernel. Its members' ids are indexes of events. */
struct description_group {
	uint32_t id;
	int cpu; /* -1; but 0.1.0 made a group for each CPU, to have cgroups by CPU */
	bool has_all_members; /* it holds every counter of one pair of braces */
	bool sampled;
};

enum target_kind {
	TARGET_TASKS,
	TARGET_COMMAND,
	TARGET_CPUS,
};

/* All that a reader has to know about some groups. It travels as text. */
struct description {
	const char *name;
	const char *target; /* for people; description_set_target() sets it and the next two */
	enum target_kind target_kind;
	const char *cpu_list; /* of TARGET_CPUS, or NULL for all */
	unsigned int split; /* enum perfgroup_split */
	bool per_cpu; /* a cgroup is a source on each CPU */
	bool compact; /* the stream that is being read has PERFGROUP_FORM_COMPACT */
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
	unsigned int nr_present; /* CPUs, online or not; 0 until description_read_machine() */
};

void description_write(const struct description *desc, struct strbuf *text);
int description_parse(struct context *ctx, struct description *desc, const char *data, size_t size);
void description_set_target(struct description *desc, const char *text);
void description_read_machine(struct context *ctx, struct description *desc);
bool description_find_cpus(const struct description *desc, struct cpus *cpus);
bool description_is_sampled(const struct description *desc);
uint32_t *description_ids(struct context *ctx, const struct description *desc);

/* A bit for each of the modifiers u, k, h, G and H that is among the first @nr of @letters. */
static inline unsigned int modes_of(const char *letters, size_t nr)
{
	static const char modes[] = "ukhGH";
	unsigned int bits = 0;

	for (size_t i = 0; modes[i]; i++)
		bits |= memchr(letters, modes[i], nr) ? 1U << i : 0;
	return bits;
}

/* Whether the counts can be told apart by CPU. */
static inline bool description_has_cpus(const struct description *desc)
{
	return !desc->split || desc->per_cpu || desc->compact || desc->groups->cpu >= 0;
}

/* Whether the counts of @sample's source come as charges. */
static inline bool description_has_charges(const struct description *desc,
					   const struct perfgroup_sample *sample)
{
	return desc->compact && desc->split && sample->source != PERFGROUP_SOURCE_CPU;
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

static inline bool description_has_resctrl(const struct description *desc)
{
	for (size_t i = 0; i < desc->nr_events; i++) {
		if (tool_is_resctrl(desc->events[i].tool))
			return true;
	}
	return false;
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
