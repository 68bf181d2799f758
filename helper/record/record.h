/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

/*
 * What a reader learns from the module, in order. Rows are made from these and
 * nothing else, so a raw file replays exactly. docs/raw-format.md defines them.
 */

#include "util/base.h"

enum record_type {
	RECORD_SILENCE, /* in no file: nothing has come for RECORD_SILENCE_NS */
	RECORD_DESCRIPTION,
	RECORD_BASELINE, /* struct record_read */
	RECORD_START,
	RECORD_DATAGRAM,
	RECORD_FINAL, /* struct record_read */
	RECORD_END, /* struct record_end, or nothing */
	RECORD_CLOCKS, /* struct record_clocks */
	RECORD_TRIGGER, /* a u64 time since the start, and text */
	RECORD_PAUSED, /* a u64: perfgroup_status.paused_ns */
	RECORD_RESCTRL, /* struct record_resctrl */
};

/* Well beyond ESTIMATE_REACH_NS, and the time for which the module gathers samples. */
#define RECORD_SILENCE_NS NS_PER_SEC

typedef void record_handler(void *data, enum record_type type, const void *bytes, size_t size);

/* Samples follow. */
struct record_read {
	uint32_t id;
	uint32_t lost; /* in files of 0.1.0: removed cgroups whose only sample was lost */
};

enum {
	START_DELTAS = 1 << 0, /* there are ticks, and rows for each */
	START_STREAMED = 1 << 1, /* the reader is subscribed */
	START_COMMAND = 1 << 2, /* the target is a command, whose exit is no news */
};

struct record_start {
	uint32_t flags;
	uint32_t run;
	uint64_t time_ns; /* what prints as time 0 */
	uint64_t wall_ns; /* the same instant, since 1970 */
	uint64_t origin_ns;
	uint64_t tick; /* what prints as tick 0 */
	uint64_t baseline_tick; /* ticks up to this one give no rows */
	uint64_t limit; /* of intervals, or 0 */
	uint64_t lost; /* before this reader came */
};

/* What a command and its waited-for children have used, if it has ended. */
struct record_end {
	uint64_t user_ns;
	uint64_t system_ns;
};

enum resctrl_flag {
	RESCTRL_UNAVAILABLE = 1 << 0, /* none of its files has a number now */
	RESCTRL_PARTIAL = 1 << 1, /* some have none */
	RESCTRL_GAP = 1 << 2, /* since the last record, a counter was reset or removed */
	RESCTRL_STRAYED = 1 << 3, /* since then, the group has not had just the wanted threads */
};

/* The flags that tell of something that has happened, and not of a state. */
#define RESCTRL_EVENTS (RESCTRL_GAP | RESCTRL_STRAYED)

#define RESCTRL_NO_CPU UINT16_MAX
#define RESCTRL_MAX_FIGURES 1024

/* One event in one L3 cache. */
struct resctrl_figure {
	uint64_t value; /* a level, or the total over the time that has been counted */
	uint16_t tool; /* enum event_tool */
	uint16_t cpu; /* one that is behind the cache */
	uint32_t flags; /* enum resctrl_flag */
};

struct record_resctrl {
	uint64_t time_ns;
	struct resctrl_figure figures[];
};

#endif
