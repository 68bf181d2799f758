/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef REPORT_METRIC_H
#define REPORT_METRIC_H

#include "lib/description.h"
#include "report/formula.h"

struct metric {
	const char *name;
	const char *unit; /* "" for none */
	struct formula formula; /* a STEP_INPUT's @input is an index of @events */
	size_t *events; /* that the formula reads, each once */
	size_t nr_events;
	bool has_one_group; /* all of those are in one group, as the user wrote them */
};

struct metrics {
	struct metric *metric;
	size_t nr;
};

/* Gives an event's value, or returns false if it has none. */
typedef bool metric_input(void *data, size_t event, double *value);

int metrics_compile(struct context *ctx, struct metrics *metrics, const struct strvec *added,
		    const struct description *desc);
bool metric_evaluate(const struct metric *metric, metric_input *input, void *data, double seconds,
		     double *result);

#endif
