/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_DELTA_H
#define ROWS_DELTA_H

#include "rows/counts.h"
#include "util/context.h"

enum aggr_kind {
	AGGR_HIDDEN, /* a CPU whose counts print as threads or cgroups */
	AGGR_ALL,
	AGGR_CPU,
	AGGR_PLACE, /* the CPUs of a socket, die, core or node */
	AGGR_THREAD,
	AGGR_PROCESS,
	AGGR_CGROUP,
	AGGR_OTHER,
	AGGR_EXITED,
};

/* Whose counts these are. Deltas that agree in the first four fields are added up. */
struct aggr_id {
	enum aggr_kind kind;
	int cpu; /* or -1 */
	uint64_t key;
	uint64_t place; /* see record/topology.h; 0 unless CPUs are added up by topology */
	uint32_t tid; /* of a thread; of a process, its pid */
	union {
		uint32_t pid; /* of a thread or process; 0 if the module does not say */
		uint32_t from_cpu; /* of a delta with a @place */
	};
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
	ROW_EXITED = 1 << 8,
	ROW_THROTTLED = 1 << 9,
	ROW_INTERPOLATED = 1 << 10,
	ROW_GONE = 1 << 11, /* prints as the status */
	ROW_OVERFLOW = 1 << 12, /* prints as the ip */

	/* These print as "partial", and say why the counts will not come in a later row. */
	ROW_OPENED_LATE = 1 << 13, /* earlier counts of the thread or cgroup are in "other" */
	ROW_UNCOUNTED = 1 << 14, /* a CPU or package runs, and is not counted */
	ROW_CUT = 1 << 15, /* its last sample or its CPUs were lost; or a throttled trigger */

	/* These are only for the notes. */
	ROW_OVER_LIMIT = 1 << 16, /* "other" has taken counts for this reason */
	ROW_NO_MEMORY = 1 << 17, /* likewise */
	ROW_ABSENT = 1 << 18, /* none of the counted CPUs has the event */
	ROW_ANYBODY = 1 << 19, /* of a tick: it has a thread, a process or a cgroup */
	ROW_UNPLACED = 1 << 20, /* the topology lacks its CPUs */
	ROW_BASELINE = 1 << 21, /* of a delta: all that was counted before the reader came */
	ROW_UNSURE = 1 << 22, /* it is partial although it may have all its CPUs */
	ROW_OF_EVENT = 1 << 23, /* of a delta: its flags are not for its aggr_id's other events */
};

#define ROW_SHORT (ROW_OPENED_LATE | ROW_UNCOUNTED | ROW_CUT)

/* What goes with the counts of a member of a multiplexed source. See margin.h. */
struct estimate {
	struct rate rate; /* of its own running time and some round it */
	double noise;
	double total_noise; /* of all the source's time so far */
	double value; /* of this delta's time alone */
	double square; /* of the margin of @value */
	float standstill; /* the share of its time for which the PMU stood still */
	bool is_filled; /* @value is by @rate, and so is the scaled count */
	bool is_by_strata; /* or both are the module's, which knows what ran meanwhile */
};

/* Numbers of sources, or a change in them. */
struct cpu_coverage {
	int ticking; /* CPUs that should have a delta in each tick */
	int uncounted; /* see PERFGROUP_SAMPLE_UNCOUNTED */
};

/* What one source has counted since its previous sample, or the sum of that for some CPUs. */
struct delta {
	uint64_t tick; /* for overflows, the time */
	struct aggr_id aggr;
	uint32_t flags; /* enum row_flag */
	uint32_t group; /* index in the description */
	uint32_t cpus; /* whose samples it is from; 0 for other sources */
	bool is_perf_group; /* its members were on the PMU together */
	bool is_whole; /* each member ran all the time, none is a level, and it has no estimates */
	uint16_t nr;
	uint32_t piece_cpu; /* 1 more than its CPU, if it is one charge of a total; otherwise 0 */
	uint64_t source; /* a number that no other source has had; 0 in an idle delta */
	struct estimate *estimates; /* by member; NULL unless the source is multiplexed */
	uint64_t time;
	uint64_t span;
	uint64_t missed;
	uint64_t lost;
	uint64_t ip;
	uint64_t seq;
	struct cpu_coverage change; /* a rise holds from this tick on, and a fall from the next */
	struct counts counts[]; /* and then, in a copy, @estimates and the name of @aggr */
};

struct delta *delta_copy(struct context *ctx, const struct delta *delta);
void aggr_id_keep(struct context *ctx, struct aggr_id *own, const struct aggr_id *aggr,
		  const char *name);
bool delta_absorb(struct delta *sum, const struct delta *delta);
void delta_join(struct delta *sum, const struct delta *piece);
double counts_estimate(const struct counts *counts);
void counts_scale(struct counts *counts);

static inline bool delta_is_idle(const struct delta *delta)
{
	for (size_t i = 0; i < delta->nr; i++) {
		if (!counts_are_idle(&delta->counts[i]))
			return false;
	}
	return true;
}

static inline bool aggr_id_is_task(const struct aggr_id *aggr)
{
	return aggr->kind == AGGR_THREAD || aggr->kind == AGGR_PROCESS;
}

static inline int aggr_id_compare(const struct aggr_id *a, const struct aggr_id *b)
{
	if (a->kind != b->kind)
		return compare_u64(a->kind, b->kind);
	if (a->place != b->place && a->key == b->key)
		return compare_u64(a->place, b->place);
	return compare_u64(a->key, b->key) ?: (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

/* For qsort(), of pointers to deltas. */
static inline int deltas_compare_aggr_ids(const void *left, const void *right)
{
	const struct delta *a = *(struct delta *const *)left, *b = *(struct delta *const *)right;

	return aggr_id_compare(&a->aggr, &b->aggr);
}

#endif
