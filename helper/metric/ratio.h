/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef METRIC_RATIO_H
#define METRIC_RATIO_H

#include "event/table.h"
#include "metric/metric.h"

enum ratio_kind {
	RATIO_CPUS, /* a clock over the elapsed time */
	RATIO_RATE, /* per second of a clock */
	RATIO_GHZ,
	RATIO_PLAIN,
	RATIO_MISSES, /* in percent, as is the next */
	RATIO_STALLS,
};

/* One of the usual ratios of generic events. */
struct ratio_rule {
	const char *name; /* as a metric; NULL for the rate of any other event */
	const char *event;
	const char *divisor; /* NULL for the elapsed time */
	enum ratio_kind kind;
	const char *unit; /* in perf's words, after any '%' */
	const char *group; /* of metrics */
};

/* The ratio of one counted event. */
struct ratio {
	const struct ratio_rule *rule; /* NULL if it has none */
	size_t divisor; /* an event, or METRIC_ELAPSED */
	const char *variant; /* its name without the generic event: the PMU and the modifiers */
	double factor; /* for its value over the divisor's, both in their units; time is in seconds */
};

static inline bool ratio_is_per_time(enum ratio_kind kind)
{
	return kind == RATIO_RATE || kind == RATIO_GHZ;
}

static inline bool ratio_is_percent(enum ratio_kind kind)
{
	return kind == RATIO_MISSES || kind == RATIO_STALLS;
}

struct ratio *ratios_find(struct context *ctx, const struct description *desc);
void ratios_add_metrics(struct context *ctx, struct metrics *metrics,
			const struct description *desc, const char *only, const char *name);
struct table ratios_as_table(struct context *ctx);

#endif
