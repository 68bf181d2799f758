// SPDX-License-Identifier: GPL-2.0-only
/* --metric: parsing and evaluation. Each line is a definition. */
#include <assert.h>
#include <math.h>

#include "entry.h"
#include "metric/metric.h"

static struct description_event events[] = {
	{ .name = "a" }, { .name = "a-b" }, { .name = "cpu/x=1/" }, { .name = "zero" }
};

static bool input(void *data, size_t event, double *value)
{
	assert(event < ARRAY_SIZE(events));
	*value = 1e18 * (double)(ARRAY_SIZE(events) - 1 - event);
	return true;
}

void fuzz_setup(struct context *ctx)
{
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	struct description desc = { .events = events, .nr_events = ARRAY_SIZE(events) };
	struct strvec definitions = {};
	struct metrics metrics;
	double result, facts[NR_ROW_FACTS] = { 0.5 };

	while (data)
		strvec_add(ctx, &definitions, strsep(&data, "\n"));
	if (metrics_compile(ctx, &metrics, &definitions, &desc))
		return;
	for (const struct metric *metric = metrics.metric; metrics.nr--; metric++) {
		assert(*metric->name && metric->formula.nr);
		if (metric_evaluate(metric, input, NULL, facts, &result))
			assert(isfinite(result));
	}
}
