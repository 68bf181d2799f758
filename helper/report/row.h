/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_ROW_H
#define REPORT_ROW_H

#include "lib/description.h"
#include "lib/stream/delta.h"
#include "lib/stream/margin.h"
#include "lib/stream/record.h"

enum status {
	STATUS_OK,
	STATUS_SCALED,
	STATUS_NOT_COUNTED,
	STATUS_GONE,
	STATUS_NOT_SUPPORTED,
	STATUS_ERROR,
};

/* One event's or metric's value, for one aggr_id in one tick. */
struct row {
	const struct aggr_id *aggr;
	const char *comm;
	const char *cgroup;
	const struct description_event *event; /* NULL for a metric */
	const char *name;
	const char *unit; /* "" for none */
	size_t index; /* of the event; metrics follow the events */
	bool follows; /* the previous row has the same time, aggr_id and ip */
	bool has_value;
	bool is_integer; /* @value is exactly @sum.scaled */
	bool together;
	enum status status;
	uint32_t flags; /* enum row_flag */
	uint32_t run; /* 0 for none */
	const char *statistic; /* "mean" and so on, in the summary of repeated runs */
	double value; /* in the event's unit */
	double margin; /* of @value: 0 if it is exact, or MARGIN_UNKNOWN */
	uint64_t time_ns; /* since the start */
	uint64_t span_ns; /* that it covers */
	uint64_t missed;
	uint64_t lost;

	uint64_t early_ns; /* by how much @span_ns ends before @time_ns, the tick's last snapshot */
	uint64_t tick; /* 0 for none */
	uint64_t ip;
	uint32_t nr_cpus; /* that are in the sum, if @aggr has a place */
	struct counts sum; /* its @scaled has an estimate for the time off the PMU */
	struct total_margin total; /* what this row changes, in counts */
};

/* Follows a tick's rows, even if there were none. */
struct tick_summary {
	uint64_t time_ns;
	uint32_t flags; /* that all its rows have, and those of sources without rows */
	uint64_t missed; /* in this tick, over all sources */
	uint64_t lost;
	const struct record_end *times; /* of a command that has ended, or NULL */
};

/* The stage after an aggregator. What it is given is valid only during the call. */
struct row_ops {
	void (*start)(void *data, uint64_t wall_ns);
	void (*row)(void *data, const struct row *row);
	void (*end_tick)(void *data, const struct tick_summary *summary);
};

#endif
