/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_TRIAL_H
#define CMD_TRIAL_H

#include "util/context.h"

enum trial_kind {
	TRIAL_TOTALS,
	TRIAL_READS, /* many reads by the module, against one by perf */
	TRIAL_TICKS,
	TRIAL_ATTRIBUTION,
	TRIAL_OVERFLOW,
	NR_TRIAL_KINDS
};

enum trial_verdict {
	TRIAL_UNCLEAR, /* a longer trial may tell */
	TRIAL_AGREES,
	TRIAL_DISAGREES,
	TRIAL_IMPOSSIBLE,
};

/* One event, counted by the module and by perf at the same time. */
struct trial {
	enum trial_kind kind;
	const char *event;
	int cpu; /* the caller runs only there, unless the event is uncore */
	bool uncore;
	uint64_t duration;
	double rate; /* counts per nanosecond: found by a trial of totals, needed by one of an overflow */

	enum trial_verdict verdict;
	const char *why; /* what the figures do not say, or NULL */
	bool perf_recounts; /* a trial of reads found that perf's own count grows with each read */
	uint64_t module;
	uint64_t low, high; /* perf's counts before and after the module's */
};

const char *trial_event_for(struct context *ctx, const char *pmu);
void trial_run(struct context *ctx, struct trial *trial);

#endif
