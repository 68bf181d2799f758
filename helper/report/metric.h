/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef METRIC_H
#define METRIC_H

#include "lib/description.h"

struct metric {
	const char *name;
	struct metric_step *steps; /* in postfix order */
	size_t nr_steps;
};

/* Gives an event's value, or returns false if it has none. */
typedef bool metric_input(void *data, size_t event, double *value);

void metric_parse(struct metric *metric, const char *definition, const struct layout *layout);
bool metric_evaluate(const struct metric *metric, metric_input *input, void *data, double seconds,
		     double *result);

#endif
