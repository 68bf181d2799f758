// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vendors' events and metrics: which of perf's tables are this machine's. */
#include <strings.h>

#include "event/cpuid.h"
#include "event/pmu.h"
#include "event/table_json.h"
#include "event/tables.h"
#include "util/cpus.h"
#include "util/files.h"

#define MAX_MAPFILE 65536

/* A line of mapfile.csv is "pattern,version,folder,type". The first match counts. */
static const char *find_model(struct context *ctx, char *lines, const char *id)
{
	for (char *line; (line = next_line(&lines));) {
		const char *pattern = strsep(&line, ",");

		if (*pattern != '#' && strsep(&line, ",") && line &&
		    cpuid_matches(ctx, pattern, id))
			return strsep(&line, ",");
	}
	return NULL;
}

static void tables_add(struct context *ctx, struct tables *tables, int cpu, const char *core)
{
	const char *id = cpuid_read(ctx, cpu), *model;
	const char *root = secure_getenv("PERFGROUP_TABLES");
	char *folder = ctx_printf(ctx, "%s/%s", root && *root ? root : TABLES_DIR,
				  cpuid_is_arm(id) ? "arm64" : "x86");
	char *path = ctx_printf(ctx, "%s/mapfile.csv", folder);
	struct strbuf map = STRBUF(ctx);

	if (!*id)
		return;
	if (!file_read(path, MAX_MAPFILE, &map)) {
		if (errno != ENOENT)
			ctx_fail(ctx, -errno, "cannot read %s: %m", path);
		tables->missing = ctx_printf(
			ctx,
			"perf's event tables are not in %s: install perfgroup-events, or 'make install-events'",
			folder);
		return;
	}
	model = find_model(ctx, strbuf_finish(&map), id);
	tables->missing = ctx_printf(ctx, "%s has no event tables for the CPU %s", folder, id);
	if (model)
		table_json_read(ctx, tables, folder, ctx_printf(ctx, "%s/%s", folder, model), core);
}

static int first_cpu(const char *list)
{
	struct cpus cpus = {};

	return list && cpus_parse(&cpus, list) ? cpus_next(&cpus, 0) : 0;
}

static int first_online_cpu(struct context *ctx)
{
	return first_cpu(file_value(ctx, sysfs_path(ctx, "devices/system/cpu/online")));
}

static void tables_load(struct context *ctx, struct tables *tables)
{
	struct strvec cores = pmu_list_cores(ctx);
	int cpu = first_online_cpu(ctx);

	tables->missing = "perf's event tables are read only on x86 and arm64";
	/* On Intel, one model has all the types of core. On Arm, each type is a model. */
	if (cores.nr < 2 || !cpuid_is_arm(cpuid_read(ctx, cpu))) {
		tables_add(ctx, tables, cpu, "");
		return;
	}
	for (size_t i = 0; i < cores.nr; i++) {
		struct counter core = {};

		pmu_describe(ctx, cores.item[i], &core);
		if (core.cpus && *core.cpus)
			tables_add(ctx, tables, first_cpu(core.cpus), core.pmu);
	}
}

static int compare_entries(const void *first, const void *second)
{
	const struct table_entry *a = first, *b = second;

	return strcasecmp(a->name, b->name) ?: strcmp(a->pmu, b->pmu);
}

/**
 * tables_get() - this machine's events and metrics, which the first call reads
 *
 * They are read from $PERFGROUP_TABLES, or else from where they are installed. Having none is
 * not a failure. A broken file is, at each call. Events are sorted by name.
 *
 * Return: the tables, which last as long as @ctx; never NULL.
 */
const struct tables *tables_get(struct context *ctx)
{
	static const struct tables none = { .missing = "perf's event tables cannot be read" };
	struct tables *tables;

	if (ctx->tables || ctx_error(ctx))
		return ctx->tables ?: &none;
	tables = ctx_alloc(ctx, sizeof(*tables));
	if (tables)
		tables_load(ctx, tables);
	if (!tables || ctx_error(ctx))
		return &none;
	if (tables->events.nr)
		qsort(tables->events.entry, tables->events.nr, sizeof(struct table_entry),
		      compare_entries);
	if (tables->events.nr || tables->metrics.nr)
		tables->missing = NULL;
	ctx->tables = tables;
	return tables;
}

/**
 * tables_find_events() - the entries called @name, in any case: one for each kind of PMU
 */
struct table tables_find_events(struct context *ctx, const char *name)
{
	const struct table *events = &tables_get(ctx)->events;
	struct table found = {};
	size_t first = 0;

	for (size_t end = events->nr; first < end;) {
		size_t middle = (first + end) / 2;

		if (strcasecmp(events->entry[middle].name, name) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t i = first; i < events->nr && !strcasecmp(events->entry[i].name, name); i++)
		found = (struct table){ &events->entry[first], found.nr + 1 };
	return found;
}

/**
 * tables_cpuid_matches() - strcmp_cpuid_str() of perf's metrics: whether this CPU is a @pattern
 */
bool tables_cpuid_matches(struct context *ctx, const char *pattern)
{
	return cpuid_matches(ctx, pattern, cpuid_read(ctx, first_online_cpu(ctx)));
}
