/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_TABLES_H
#define LIB_EVENT_TABLES_H

#include "lib/util/strvec.h"

/*
 * An event or a metric of perf's pmu-events tables. What a table does not give is "", never NULL.
 * perf compares names without regard to case. With several types of core, a name can have an
 * entry for each.
 */
struct table_entry {
	const char *name;
	const char *definition; /* an event's terms, "event=0x3c,umask=1"; a metric's expression */
	const char *pmu; /* as pmu_match() takes it: "cpu_atom", "imc"; "" for any core's */
	const char *description;
	const char *scale_unit; /* a factor, then a unit: "100%", "64Bytes" */
	const char *groups; /* of a metric: "TopdownL1;tma_L1_group" */
	const char *constraint; /* of a metric: "NO_GROUP_EVENTS", "NO_GROUP_EVENTS_NMI", ... */
};

struct table {
	struct table_entry *entry;
	size_t nr;
};

struct tables {
	struct table events;
	struct table metrics;
	const char *missing; /* why both are empty and what to do about it, or NULL */
};

const struct tables *tables_get(struct context *ctx);
struct table tables_find_events(struct context *ctx, const char *name);
bool tables_cpuid_matches(struct context *ctx, const char *pattern);

#endif
