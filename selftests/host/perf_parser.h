/* SPDX-License-Identifier: GPL-2.0-only */
/* What the checks in perf's tests/parse-events.c need of perf, to be run on our parser. */
#ifndef PERF_PARSER_H
#define PERF_PARSER_H

#include <dirent.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "util/context.h"

#define HAVE_LIBTRACEEVENT
#define __maybe_unused
#define TEST_OK 0
#ifndef PERF_ATTR_SIZE_VER8
#define config3 aux_watermark /* older headers lack it; both are 0 here */
#endif

/* An array of these ends with one that has no name. */
struct evsel {
	struct perf_evsel {
		struct perf_event_attr attr;
		int nr_members;
	} core;
	const char *name, *group_name, *pmu_name;
	struct evsel *leader;
	bool sample_read;
	bool names_guest; /* it has :G or :H */
};

struct evlist {
	struct perf_evlist {
		int nr_entries;
		struct evsel entries[64];
	} core;
	int nr_groups;
};

struct perf_pmu {
	uint32_t type;
	bool is_core;
};

extern struct perf_pmu core_pmu;
extern struct evsel *evsel; /* NULL, for the checks that have no variable of this name */

void check_condition(bool holds, const char *condition, const void *subject);
void check_string(const char *text, int (*check)(struct evlist *list));
char *get_events_file(const char *name);

#define TEST_ASSERT_VAL(text, condition) check_condition(condition, #condition, evsel)

#define evlist__first(list) ((list)->core.entries)
#define evlist__nr_groups(list) ((list)->nr_groups)
#define evlist__for_each_entry(list, at) for ((at) = evlist__first(list); (at)->name; (at)++)
#define perf_evlist__for_each_entry(list, at)                             \
	for ((at) = &(list)->entries->core; ((struct evsel *)(at))->name; \
	     (at) = &((struct evsel *)(at))[1].core)
#define perf_evlist__for_each_evsel perf_evlist__for_each_entry
#define evsel__next(at) ((at) + 1)
#define evsel__name_is(at, text) streq((at)->name, text)
#define evsel__has_leader(at, first) ((at)->leader == (first))
#define evsel__is_group_leader(at) evsel__has_leader(at, at)
#define evsel__group_idx(at) ((at) - (at)->leader)
#define evsel__has_callchain(at) false
#define default_breakpoint_len() sizeof(long)
#define put_events_file ctx_release
#define tracing_events__opendir() opendir(get_events_file(""))

/* The machine has one type of core, whose sysfs has no alias for a generic event. */
#define evsel__find_pmu(at) (&core_pmu)
#define perf_pmus__find(name) (&core_pmu)
#define perf_pmus__find_by_type(type) (&core_pmu)
#define perf_pmus__scan(previous) ((previous) ? NULL : &core_pmu)
#define perf_pmus__num_core_pmus() 1
#define perf_pmus__supports_extended_type() false
#define perf_pmu__has_format(pmu, name) true
#define perf_pmu__have_event(pmu, name) false

#endif
