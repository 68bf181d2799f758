/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ROW_H
#define ROW_H

#include "lib/description.h"

enum line_kind {
	LINE_HIDDEN, /* a CPU whose counts print as threads or cgroups */
	LINE_ALL,
	LINE_CPU,
	LINE_THREAD,
	LINE_CGROUP,
	LINE_OTHER,
};

/* Whom some rows are about. The first three fields tell lines apart. */
struct line {
	enum line_kind kind;
	int cpu; /* or -1 */
	uint64_t key;
	uint32_t tid;
	const char *name;
};

enum status {
	STATUS_OK,
	STATUS_SCALED,
	STATUS_NOT_COUNTED,
	STATUS_GONE,
	STATUS_NOT_SUPPORTED,
	STATUS_ERROR,
};

enum row_flag {
	ROW_GAP = 1 << 0,
	ROW_PARTIAL = 1 << 1,
	ROW_LATE = 1 << 2,
	ROW_STALE = 1 << 3,
	ROW_DETACHED = 1 << 4,
	ROW_SPREAD = 1 << 5,
	ROW_ATTRIBUTED = 1 << 6,
	ROW_OTHER = 1 << 7,
	ROW_GONE = 1 << 8, /* prints as the status */
	ROW_OVERFLOW = 1 << 9, /* prints as the ip */
};

struct row {
	uint64_t time_ns;
	uint64_t span_ns;
	uint64_t tick; /* 0 for none */
	const struct line *line;
	const char *comm;
	const char *cgroup;
	uint64_t ip;
	size_t index; /* of the event; metrics follow the events */
	const struct layout_event *event; /* NULL for a metric */
	const char *name;
	bool has_value;
	bool is_count; /* the value is exactly @count */
	uint64_t count;
	double value;
	uint64_t raw;
	uint64_t enabled_ns;
	uint64_t running_ns;
	enum status status;
	bool together;
	uint64_t missed;
	uint64_t lost;
	uint32_t flags;
	uint32_t run; /* 0 for none */
	const char *statistic;
};

const char *row_status(const struct row *row);
const char *row_no_value(const struct row *row);
double row_share(const struct row *row);
void row_flags(struct text *text, uint32_t flags);
const char *row_remarks(const struct row *row);
void row_who(struct text *text, const struct row *row);
void row_value(struct text *text, const struct row *row, void (*inexact)(struct text *, double));

static inline int line_compare(const struct line *a, const struct line *b)
{
	if (a->kind != b->kind)
		return compare_u64(a->kind, b->kind);
	return compare_u64(a->key, b->key) ?: (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

#endif
