/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_ROW_H
#define ROWS_ROW_H

#include "record/description.h"
#include "rows/delta.h"
#include "rows/margin.h"
#include "record/record.h"

enum status {
	STATUS_OK,
	STATUS_SCALED,
	STATUS_NOT_COUNTED,
	STATUS_GONE,
	STATUS_NOT_SUPPORTED,
	STATUS_ERROR,
};

enum statistic {
	STATISTIC_NONE,
	STATISTIC_SUMMARY, /* the total after the intervals */
	/* The rest are over repeated runs. */
	STATISTIC_MEAN,
	STATISTIC_DEVIATION,
	STATISTIC_MIN,
	STATISTIC_MAX,
};

/* One event's or metric's value, for one aggr_id in one tick. */
struct row {
	/* These are the same for all of an aggr_id's rows, except that an event can add flags. */
	const struct aggr_id *aggr;
	const char *comm;
	const char *cgroup;
	uint64_t time_ns; /* since the start, or on the rows' clock */
	uint64_t span_ns; /* that it covers */
	uint64_t early_ns; /* by how much its own last snapshot precedes @time_ns */
	uint64_t tick; /* 0 for none */
	uint64_t ip;
	uint64_t missed;
	uint64_t lost;
	uint32_t flags; /* enum row_flag */
	uint32_t run; /* 0 for none */
	enum statistic statistic;

	enum status status;
	const struct description_event *event; /* NULL for a metric */
	const char *name;
	const char *unit; /* "" for none */
	size_t index; /* of the event; metrics follow the events */
	bool has_value;
	bool is_integer; /* @value is exactly @sum.scaled */
	bool together;
	uint32_t nr_cpus; /* that are in the sum, if @aggr has a place */
	float stood_still; /* as in a cell, in the event's unit; a rate per CPU time includes it */
	double value; /* in the event's unit */
	double margin; /* of @value: 0 if it is exact, or MARGIN_UNKNOWN */
	struct counts sum; /* of an event; its @scaled has an estimate for the time off the PMU */
};

/* Copies the fields that an aggr_id's rows share. */
static inline void row_begin(struct row *row, const struct row *head)
{
	memcpy(row, head, offsetof(struct row, status));
}

/* All the rows of one aggr_id in one tick, by index. */
struct row_set {
	struct row *rows;
	size_t nr;
};

/* Follows a tick's rows, even if there were none. */
struct tick_summary {
	uint64_t tick; /* the module's number; beyond all others for the final read */
	uint64_t time_ns; /* since the start */
	uint64_t zero_ns; /* the start, on the rows' clock */
	uint64_t span_ns;
	uint32_t flags; /* that all its rows have, and those of sources without rows */
	uint64_t missed; /* in this tick, over all sources */
	uint64_t lost;
	const struct record_end *times; /* of a command that has ended, or NULL */
};

/* Whoever takes the rows of a pipeline. What it is given is valid only during the call. */
struct row_ops {
	void (*start)(void *data, uint64_t wall_ns);
	void (*rows)(void *data, const struct row_set *set);
	void (*end_tick)(void *data, const struct tick_summary *summary);
};

#endif
