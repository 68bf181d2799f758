/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libperfgroup: perf counters inside a program. libperfgroup(3) has examples.
 *
 * A "self" counts the thread that opened it, and needs no module. A "stream" gives the intervals
 * of groups in the perfgroup module.
 *
 * A function that returns int gives a negative errno when it fails. Nothing exits or prints.
 * Separate handles can be used by separate threads at once. A thread must not be cancelled in a
 * function that opens or closes a handle, or that takes a stream. A struct that the library hands
 * out by pointer may gain fields at its end, and an enum may gain values.
 */
#ifndef LIBPERFGROUP_H
#define LIBPERFGROUP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * perfgroup_version() - the version of the library that is running, such as "0.1.0"
 */
const char *perfgroup_version(void);

/* The numbers are those of the module's enum perfgroup_state. */
enum perfgroup_count_state {
	PERFGROUP_COUNT_OK = 0, /* counted all the time */
	PERFGROUP_COUNT_SCALED = 1, /* counted part of it; the rest is an estimate */
	PERFGROUP_COUNT_NOT_COUNTED = 2, /* never on the PMU, so there is no value */
	PERFGROUP_COUNT_GONE = 4, /* streams: the last of a CPU, thread or cgroup */
	PERFGROUP_COUNT_UNSUPPORTED = 5, /* streams: the CPUs lack the event; no value */
	PERFGROUP_COUNT_ERROR = 6 /* pinned and lost the PMU, or the read failed; no value */
};

enum perfgroup_count_flag {
	PERFGROUP_COUNT_DIRECT = 1 /* read without a system call */
};

/**
 * struct perfgroup_count - what one event has counted over some time
 * @count: as counted
 * @enabled_ns: time that it should have been counting; for a thread, time on a CPU
 * @running_ns: time that it was
 * @scaled: @count, plus an estimate for the rest of @enabled_ns
 * @state: enum perfgroup_count_state
 * @flags: enum perfgroup_count_flag
 * @reserved: zero; later fields go here, since callers make arrays of this struct
 */
struct perfgroup_count {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t scaled;
	uint32_t state;
	uint32_t flags;
	uint64_t reserved;
};

/**
 * struct perfgroup_event - what is counted; valid until its handle is closed
 * @name: as written, or with ":u" added if only user space could be counted
 * @unit: of a count times @scale; "" for none
 * @scale: usually 1
 */
struct perfgroup_event {
	const char *name;
	const char *unit;
	double scale;
};

/* Counters on one thread, and that thread's regions. */
struct perfgroup_self;

enum perfgroup_self_flag {
	PERFGROUP_SELF_SYSCALL = 1, /* never read the hardware directly, which is the default */
	/* Read it directly where that works. If root then switches that off, a read can be fatal. */
	PERFGROUP_SELF_DIRECT = 2
};

/**
 * perfgroup_self_open() - start counting the calling thread
 * @self: gets the handle, even after a failure, for perfgroup_self_error(); close it either way.
 *	It gets NULL if there was no memory for one, which every function accepts.
 * @events: as for "perfgroup stat -e", such as "cycles,instructions:u". Braces make a group,
 *	which is on the PMU as a whole or not at all. Other events share as few groups as they fit.
 * @flags: enum perfgroup_self_flag
 *
 * It takes the rights of perf_event_open(2), and only during this call. If the kernel may not be
 * counted, events without a modifier count user space, and their names say so.
 *
 * Return: 0 or a negative errno.
 */
int perfgroup_self_open(struct perfgroup_self **self, const char *events, unsigned int flags);

/**
 * perfgroup_self_read() - get each event's totals since perfgroup_self_open()
 * @self: the handle
 * @counts: gets one for each event, in the order written
 * @nr: room in @counts; a read that succeeds does not touch any that is left over
 *
 * It is async-signal-safe, is no cancellation point and keeps errno. It changes nothing in the
 * handle, so a failure has no message; the counts then have the state PERFGROUP_COUNT_ERROR.
 * Another thread may call it too, and then reads the opener's counts by system call.
 *
 * Return: 0; -ERANGE if @nr is too small; -ECHILD in a child of fork(); or another negative errno.
 */
int perfgroup_self_read(const struct perfgroup_self *self, struct perfgroup_count *counts,
			size_t nr);

/**
 * perfgroup_subtract() - turn totals into what was counted since an earlier read
 * @counts: the later totals; gets the differences, each scaled by its own times
 * @before: the earlier totals
 * @nr: the number of events
 *
 * It is async-signal-safe. A difference is PERFGROUP_COUNT_DIRECT if both reads were.
 */
void perfgroup_subtract(struct perfgroup_count *counts, const struct perfgroup_count *before,
			size_t nr);

/**
 * perfgroup_self_nr_events() - the number of events; a wildcard can stand for several
 * @self: the handle
 */
size_t perfgroup_self_nr_events(const struct perfgroup_self *self);

/**
 * perfgroup_self_event() - describe an event
 * @self: the handle
 * @index: from 0, in the order written
 *
 * Return: NULL past the last.
 */
const struct perfgroup_event *perfgroup_self_event(const struct perfgroup_self *self, size_t index);

/**
 * perfgroup_self_why_syscall() - ask whether reads are direct
 * @self: the handle
 *
 * Return: NULL if they are, whenever the events are on the PMU. Otherwise the reason, in English.
 */
const char *perfgroup_self_why_syscall(const struct perfgroup_self *self);

/**
 * perfgroup_self_error() - why the opening failed, or the last of the opener's region calls that did
 * @self: the handle
 *
 * Return: English text, which may quote the caller's own unescaped, or "" if nothing has failed.
 */
const char *perfgroup_self_error(const struct perfgroup_self *self);

/**
 * perfgroup_self_close() - stop counting and free the handle
 * @self: the handle, or NULL. Any thread may close it, and a child of fork() its own copy.
 */
void perfgroup_self_close(struct perfgroup_self *self);

/**
 * perfgroup_region_begin() - enter a region, inside the one that was entered last
 * @self: a handle that this thread has opened
 * @name: any text; it is copied. The same name inside another region is another region.
 *
 * It is not for signal handlers. After a failure the region has not been entered.
 *
 * Return: 0; -EPERM in another thread; -ECHILD in a child of fork(); or another negative errno.
 */
int perfgroup_region_begin(struct perfgroup_self *self, const char *name);

/**
 * perfgroup_region_end() - leave the region that was entered last, and add up the call
 * @self: a handle that this thread has opened
 * @name: that region's name
 *
 * Return: as perfgroup_region_begin(), or -EINVAL if that is not its name. It then stays open.
 */
int perfgroup_region_end(struct perfgroup_self *self, const char *name);

enum perfgroup_report_format {
	PERFGROUP_REPORT_TABLE,
	PERFGROUP_REPORT_JSON /* an object on each line */
};

/**
 * perfgroup_region_report() - describe the regions' finished calls, and what measuring them cost
 * @selves: a handle for each thread. None may be in a region call meanwhile; its thread may be gone.
 * @nr: their number
 * @format: enum perfgroup_report_format
 * @text: gets a string for the caller to free(), or NULL after a failure
 *
 * Return: 0 or a negative errno.
 */
int perfgroup_region_report(struct perfgroup_self *const *selves, size_t nr, unsigned int format,
			    char **text);

/* A reader of groups in the module. */
struct perfgroup_stream;

enum perfgroup_stream_flag {
	PERFGROUP_STREAM_PER_CPU = 1, /* rows for each CPU, not their sum */
	PERFGROUP_STREAM_PER_THREAD = 2, /* rows for each thread; only when creating */
	PERFGROUP_STREAM_PER_PROCESS = 4, /* rows for each process; only when creating */
	PERFGROUP_STREAM_TIDS = 8, /* the pids are single threads; only when creating */
	PERFGROUP_STREAM_OWN =
		16 /* a cgroup's rows leave out the cgroups below it, as with --own */
};

/**
 * struct perfgroup_stream_config - what to count; zero it, then set what is wanted
 * @size: sizeof(struct perfgroup_stream_config), by which the struct can grow
 * @flags: enum perfgroup_stream_flag
 * @events: as for "perfgroup stat -e"; NULL for its default events
 * @cpus: a list such as "0,2-3"; NULL for all
 * @pids: processes to count in place of CPUs, with their later threads and children
 * @nr_pids: their number
 * @cgroups: paths below the cgroup v2 root, each of which gets rows
 * @nr_cgroups: their number
 * @cgroup_pattern: as for "--for-each-cgroup": cgroups that match get rows, also later ones
 * @interval_ns: from 10 us to a day; the only field besides @size that has to be set
 */
struct perfgroup_stream_config {
	uint32_t size;
	uint32_t flags;
	const char *events;
	const char *cpus;
	const int32_t *pids;
	size_t nr_pids;
	const char *const *cgroups;
	size_t nr_cgroups;
	const char *cgroup_pattern;
	uint64_t interval_ns;
};

/* perfgroup(1) explains each, under the same name in lower case. */
enum perfgroup_row_flag {
	PERFGROUP_ROW_GAP = 1 << 0, /* counting was interrupted, so some counts are missing */
	PERFGROUP_ROW_PARTIAL = 1 << 1, /* it lacks some counts */
	PERFGROUP_ROW_LATE = 1 << 2,
	PERFGROUP_ROW_STALE = 1 << 3,
	PERFGROUP_ROW_DETACHED = 1 << 4,
	PERFGROUP_ROW_SPREAD = 1 << 5,
	PERFGROUP_ROW_ATTRIBUTED = 1 << 6,
	PERFGROUP_ROW_OTHER = 1 << 7,
	PERFGROUP_ROW_EXITED = 1 << 8,
	PERFGROUP_ROW_THROTTLED = 1 << 9,
	PERFGROUP_ROW_INTERPOLATED = 1 << 10,
	PERFGROUP_ROW_TOGETHER = 1 << 11 /* the events of its braces cover the same time */
};

/**
 * struct perfgroup_row - one event's value in one interval, for all CPUs or one source
 * @count: the figures, which saturate at UINT64_MAX
 * @value: the scaled count in the event's unit; NaN if there is none
 * @margin: half the width of a 95% interval round @value; 0 if that is exact, NaN if unknown
 * @span_ns: the time that the row covers
 * @event: what was counted
 * @comm: the thread's or process's name, or NULL
 * @cgroup: the cgroup's path, or NULL
 * @index: of @event, in the order written
 * @cpu: or -1
 * @tid: of a thread, or 0
 * @pid: of a process, or of a thread's if the module tells it; or 0
 * @flags: enum perfgroup_row_flag
 */
struct perfgroup_row {
	struct perfgroup_count count;
	double value;
	double margin;
	uint64_t span_ns;
	const struct perfgroup_event *event;
	const char *comm;
	const char *cgroup;
	uint32_t index;
	int32_t cpu;
	int32_t tid;
	int32_t pid;
	uint32_t flags;
};

/**
 * struct perfgroup_interval - the rows of one tick
 * @time_ns: of its end, since counting began; for a kept group, since that was created
 * @monotonic_ns: the same instant on CLOCK_MONOTONIC, outside any time namespace
 * @realtime_ns: the same instant since 1970
 * @missed: ticks that sources have missed since the last interval
 * @lost: samples that were lost since then. Their counts come in later rows, or rows are partial.
 * @rows: by source, then by event. Threads and cgroups that did not run may have none.
 * @nr_rows: their number
 */
struct perfgroup_interval {
	uint64_t time_ns;
	uint64_t monotonic_ns;
	uint64_t realtime_ns;
	uint64_t missed;
	uint64_t lost;
	const struct perfgroup_row *const *rows;
	size_t nr_rows;
};

/**
 * perfgroup_stream_create() - create groups, which last until the handle is closed, and start them
 * @stream: gets the handle, even after a failure, for perfgroup_stream_error(); close it either way.
 *	It gets NULL if there was no memory for one, which every function accepts.
 * @config: what to count; nothing of it is needed after the call
 *
 * It takes CAP_PERFMON. Intervals of CPUs and cgroups go on without it, but a stream of pids, and
 * perfgroup_stream_stop(), then fail with -EPERM.
 *
 * Return: 0; -E2BIG if @config sets fields of a later version; -EBUSY if a process starts threads
 * faster than they can be followed; or another negative errno, but never -EAGAIN.
 */
int perfgroup_stream_create(struct perfgroup_stream **stream,
			    const struct perfgroup_stream_config *config);

/**
 * perfgroup_stream_open() - read a kept group, from its next whole interval on
 * @stream: as for perfgroup_stream_create()
 * @name: as given to "perfgroup create"
 * @flags: PERFGROUP_STREAM_PER_CPU and PERFGROUP_STREAM_OWN, or 0
 *
 * It takes CAP_PERFMON, or membership of the group's readers, for as long as the stream is read.
 * To a thread that has given that up, the group seems deleted.
 *
 * Return: 0; -ENOENT if there is no such group; or another negative errno.
 */
int perfgroup_stream_open(struct perfgroup_stream **stream, const char *name, unsigned int flags);

/**
 * perfgroup_stream_fd() - a descriptor that is readable when perfgroup_stream_next() has work
 * @stream: the handle, which keeps the descriptor: only poll it
 *
 * Return: the descriptor; -ECHILD in a child of fork(); or the negative errno with which the
 * opening failed.
 */
int perfgroup_stream_fd(const struct perfgroup_stream *stream);

/**
 * perfgroup_stream_next() - take the next interval, in order of time, without waiting for one
 * @stream: the handle
 * @interval: gets it, or NULL. It is valid until the next call of this function, or the closing.
 *
 * The end and a failure are told after the intervals that came before them, and on every call
 * from then on.
 *
 * Return: 1 with an interval; -EAGAIN if there is none yet; 0 at the end, when the tasks have
 * exited or the stream was stopped; -ENOENT if the kept group was deleted or replaced; or another
 * negative errno.
 */
int perfgroup_stream_next(struct perfgroup_stream *stream,
			  const struct perfgroup_interval **interval);

/**
 * perfgroup_stream_stop() - end the stream with what has been counted since the last tick
 * @stream: the handle; perfgroup_stream_next() then gives the remaining intervals
 *
 * A kept group goes on counting for its other readers.
 *
 * Return: 0 or a negative errno.
 */
int perfgroup_stream_stop(struct perfgroup_stream *stream);

/**
 * perfgroup_stream_event() - describe an event
 * @stream: the handle
 * @index: from 0, in the order written
 *
 * Return: NULL past the last.
 */
const struct perfgroup_event *perfgroup_stream_event(const struct perfgroup_stream *stream,
						     size_t index);

/**
 * perfgroup_stream_note() - take the oldest remark that is no failure, such as an event left out
 * @stream: the handle
 *
 * Return: English text that is valid until the next call of this function, or NULL.
 */
const char *perfgroup_stream_note(struct perfgroup_stream *stream);

/**
 * perfgroup_stream_error() - why the stream has failed
 * @stream: the handle
 *
 * Return: English text, which may quote the caller's own unescaped, or "" if it has not.
 */
const char *perfgroup_stream_error(const struct perfgroup_stream *stream);

/**
 * perfgroup_stream_close() - free the handle, and the groups that it created
 * @stream: the handle, or NULL. A child of fork() can close its copy without harm to the parent's.
 *
 * Without CAP_PERFMON, the groups last until such children have closed it, called exec or exited.
 */
void perfgroup_stream_close(struct perfgroup_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
