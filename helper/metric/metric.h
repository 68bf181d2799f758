/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef METRIC_METRIC_H
#define METRIC_METRIC_H

#include "metric/row_facts.h"

struct metric {
	const char *name;
	const char *unit; /* "" for none */
	struct formula formula; /* a STEP_INPUT's @input is an index of @events */
	size_t *events; /* that the formula reads, each once */
	size_t nr_events;
	bool has_one_group; /* all of those are in one group, as the user wrote them */
	bool is_per_time; /* it divides by a clock, which goes on while the PMU stands still */
	bool lacks_latency; /* it uses FACT_NO_LATENCY, and so leaves out a cost */
	bool needs_machine; /* it uses a fact that row_facts_fill() gives */
	enum topology_level reach; /* of its events, for row_facts_fill() */
};

struct metrics {
	struct metric *metric;
	size_t nr;
	struct machine machine; /* if a metric needs it */
};

/* A divisor that is no event. */
#define METRIC_ELAPSED SIZE_MAX

/* @factor times the value of one event over that of another. */
struct quotient {
	size_t event, divisor;
	double factor;
};

/* Gives an event's value, or returns false if it has none. */
typedef bool metric_input(void *data, size_t event, double *value);

int metrics_compile(struct context *ctx, struct metrics *metrics, const struct strvec *added,
		    const struct description *desc);
void metrics_add_quotient(struct context *ctx, struct metrics *metrics,
			  const struct description *desc, struct metric metric,
			  struct quotient quotient);
const struct metric *metrics_find(const struct metrics *metrics, const char *name);
bool metric_evaluate(const struct metric *metric, metric_input *input, void *data,
		     const double facts[NR_ROW_FACTS], double *result);

#endif
