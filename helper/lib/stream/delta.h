/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIB_STREAM_DELTA_H
#define LIB_STREAM_DELTA_H

#include "lib/context.h"

enum aggr_kind {
	AGGR_HIDDEN, /* a CPU whose counts print as threads or cgroups */
	AGGR_ALL,
	AGGR_CPU,
	AGGR_THREAD,
	AGGR_CGROUP,
	AGGR_OTHER,
};

/* Whose counts these are. Deltas that agree in the first three fields are added up. */
struct aggr_id {
	enum aggr_kind kind;
	int cpu; /* or -1 */
	uint64_t key;
	uint32_t tid;
	const char *name;
};

/* Of a delta, and of the rows that it goes into. docs/perfgroup.1 explains them. */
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

/* One member's values. */
struct counts {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
	uint64_t scaled;
	uint32_t state; /* enum perfgroup_state */
	uint32_t event; /* index in the description */
};

/* What one source has counted since its previous sample. */
struct delta {
	uint64_t tick; /* for overflows, the time */
	struct aggr_id aggr;
	const void *source; /* only to be compared */
	uint64_t time;
	uint64_t span;
	uint64_t missed;
	uint64_t lost;
	uint64_t ip;
	uint64_t seq;
	uint32_t flags; /* enum row_flag */
	bool from_cpu;
	bool is_perf_group; /* its members were on the PMU together */
	size_t nr;
	struct counts counts[]; /* and then the name of @aggr */
};

struct delta *delta_new(struct context *ctx, const struct aggr_id *aggr, size_t nr);

/* The count, extended to all of the enabled time. The only place in the helper that scales. */
static inline double counts_estimate(const struct counts *counts)
{
	if (counts->running >= counts->enabled)
		return (double)counts->count;
	if (!counts->running)
		return 0;
	return (double)counts->count * (double)counts->enabled / (double)counts->running;
}

static inline int aggr_id_compare(const struct aggr_id *a, const struct aggr_id *b)
{
	if (a->kind != b->kind)
		return compare_u64(a->kind, b->kind);
	return compare_u64(a->key, b->key) ?: (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

#endif
