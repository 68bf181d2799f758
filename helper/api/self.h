/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef API_SELF_H
#define API_SELF_H

/* The inside of a struct perfgroup_self. Only the regions change after it has been opened. */

#include <linux/perf_event.h>

#include "api/count.h"
#include "lib/event/event.h"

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
	bool adds; /* an earlier group has this event on another type of core */
	bool never_scaled; /* it is for one type of core, and cannot run on the others */
};

/* A perf group. Its first member leads it. */
struct self_group {
	struct self_member *members;
	size_t nr;
	bool is_direct;
	const struct event *first;
	const char *core_type; /* the PMU, on a machine with several types of core */
	const char *cpus; /* of that type */
	const char *why_syscall; /* or NULL, as far as is known before its pages are mapped */
};

struct perfgroup_self {
	const uintptr_t *owner; /* the opener's &opener_tid, in a page that fork() zeroes */
	struct self_group *groups;
	size_t nr_groups;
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
