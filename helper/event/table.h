/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_TABLE_H
#define EVENT_TABLE_H

#include "util/strvec.h"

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
	double latency; /* of an event: its mean retirement latency in cycles, or 0 */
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

#endif
