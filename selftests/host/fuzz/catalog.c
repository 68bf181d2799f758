// SPDX-License-Identifier: GPL-2.0-only
/*
 * -M, on a table whose metrics are the input's lines: NAME~FORMULA~UNIT~GROUPS~PMU~CONSTRAINT.
 * The events that are planned for them have to parse, and to be all that their definitions name.
 */
#include <assert.h>

#include "entry.h"
#include "event/parse.h"
#include "event/tables.h"
#include "plan/catalog.h"
#include "metric/metric.h"

void fuzz_setup(struct context *ctx)
{
}

static const char *take_field(char **line)
{
	return strsep(line, "~") ?: "";
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	struct plan_spec spec = {};
	struct tables tables = { .events = tables_get(ctx)->events };
	struct description desc = {};
	struct events events = {};
	struct metrics metrics;
	bool quotes_the_word = strstr(data, "unknown");

	for (char *line; (line = strsep(&data, "\n"));) {
		struct table_entry entry = { .description = "" };

		entry.name = take_field(&line);
		entry.definition = take_field(&line);
		entry.scale_unit = take_field(&line);
		entry.groups = take_field(&line);
		entry.pmu = take_field(&line);
		entry.constraint = take_field(&line);
		/* What the reader of the tables lets through. */
		if (*entry.name && *entry.definition && !strchr(entry.name, '=') &&
		    !strchr(entry.pmu, '='))
			PUSH(ctx, tables.metrics.entry, tables.metrics.nr, entry);
	}
	ctx->tables = &tables;
	strvec_add(ctx, &spec.metric_names, "all");
	if (!tables.metrics.nr || catalog_plan(ctx, &spec))
		return;
	for (size_t i = 0; i < spec.expressions.nr; i++)
		events_parse(ctx, &events, spec.expressions.item[i]);
	for (size_t i = 0; i < events.nr; i++)
		PUSH(ctx, desc.events, desc.nr_events,
		     (struct description_event){ .name = events.event[i].name });
	assert(!ctx_error(ctx));
	/* A table's bad name or unit, or a formula past a limit, may be refused only now. */
	if (metrics_compile(ctx, &metrics, &spec.metrics, &desc))
		assert(quotes_the_word || !strstr(ctx_message(ctx)->text, "unknown"));
}
