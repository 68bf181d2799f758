/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_SELF_H
#define API_SELF_H

/* The inside of a struct perfgroup_self. Only the regions change after it has been opened. */

#include <linux/perf_event.h>

#include "api/count.h"
#include "event/event.h"

/* What read(2) gives for a leader. */
struct group_reading {
	uint64_t nr;
	uint64_t enabled;
	uint64_t running;
	uint64_t counts[PERFGROUP_MAX_MEMBERS];
};

struct self_member {
	const struct perf_event_mmap_page *page; /* if the group is direct */
	size_t index; /* of its event */
	int fd;
	bool is_hidden; /* a slots counter that is there only to lead topdown events */
	bool adds; /* an earlier group has this event on another type of core */
};

/*
 * A clock is a software event with a hardware sibling, so perf times it as it does that sibling,
 * and runs it only on that type of core. The sibling stays disabled, so as to take no counter.
 */
struct self_clock {
	int fd;
	int member_fd;
	bool is_open;
};

/*
 * An event for one type of core is enabled wherever the thread runs, so its two times cannot tell
 * another type from multiplexing. This clock is pinned, so as never to wait: its running time is
 * the thread's time on one type.
 */
struct core_clock {
	const char *core_type;
	struct self_clock clock;
};

/* A perf group. Its first member leads it. */
struct self_group {
	struct self_member *members;
	size_t nr;
	bool is_direct;
	bool has_parts; /* it is for one type of core, or has a hidden member */
	const struct event *first;
	const struct counter *slots; /* its leader, if topdown events may follow that */
	const char *core_type; /* the PMU, on a machine with several types of core */
	const char *cpus; /* of that type */
	int clock_fd; /* that type's core_clock */
	uint64_t clock_lead; /* the most that it can have run before this group was enabled */
	/* If the group is pinned: a clock that is not, and so goes on when the group fails. */
	struct self_clock witness;
	const char *why_syscall; /* or NULL, as far as is known before its pages are mapped */
};

struct perfgroup_self {
	const uintptr_t *owner; /* the opener's &opener_tid, in a page that fork() zeroes */
	struct self_group *groups;
	size_t nr_groups;
	struct core_clock *clocks;
	size_t nr_clocks;
	bool *misses_a_type; /* for each event, as in struct event; NULL if none does */
	bool needs_amending; /* it misses a type, or a group has a witness */
	uint64_t clocks_lead; /* the most that the first core_clock has run before the last began */
	size_t nr_events; /* 0 if the opening failed */
	struct perfgroup_event *events;
	struct context *ctx;
	struct regions *regions; /* from the first one on */
	const char *why_syscall;
	size_t max_loose; /* members in a group of events that have no braces */
	bool has_failed; /* in a region call */
	int tid;
	char comm[16];
};

/* In a loaded library, glibc's default model may allocate, which a signal handler must not. */
#ifdef __GLIBC__
#define SIGNAL_SAFE __attribute__((tls_model("initial-exec")))
#else
#define SIGNAL_SAFE
#endif

/* The calling thread's tid when it last opened a handle, or 0. */
extern __thread int opener_tid SIGNAL_SAFE;

/* 0 if the handle can be read in this process, and otherwise a negative errno. */
static inline int self_check(const struct perfgroup_self *self)
{
	if (!self)
		return -ENOMEM;
	if (!self->nr_events)
		return ctx_error(self->ctx);
	return *self->owner ? 0 : -ECHILD;
}

/* A later thread can get the opener's memory while perf still counts for the opener. */
static inline bool self_is_mine(const struct perfgroup_self *self)
{
	return *self->owner == (uintptr_t)&opener_tid && self->tid == opener_tid;
}

#endif
