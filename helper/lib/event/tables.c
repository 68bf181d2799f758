// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vendors' events and metrics: which of perf's tables are this machine's. */
#include "lib/context_private.h"
#include "lib/event/cpuid.h"
#include "lib/event/pmu.h"
#include "lib/event/table_json.h"
#include "lib/util/cpus.h"
#include "lib/util/files.h"

#define MAX_MAPFILE 65536

/* A line of mapfile.csv is "pattern,version,folder,type". The first match counts. */
static const char *find_model(struct context *ctx, char *lines, const char *id)
{
	for (char *line; (line = next_line(&lines));) {
		const char *pattern = strsep(&line, ",");

		if (*pattern != '#' && strsep(&line, ",") && line && cpuid_matches(ctx, pattern, id))
			return strsep(&line, ",");
	}
	return NULL;
}

static void tables_add(struct context *ctx, struct tables *tables, int cpu, const char *core)
{
	const char *id = cpuid_read(ctx, cpu), *model;
	char *folder = ctx_printf(ctx, "%s/%s", getenv("PERFGROUP_TABLES") ?: TABLES_DIR,
				  cpuid_is_arm(id) ? "arm64" : "x86");
	char *path = ctx_printf(ctx, "%s/mapfile.csv", folder);
	struct strbuf map = STRBUF(ctx);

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

	/* Intel's types of core share a model, whose entries name their PMU. Each of Arm's is one. */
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

/**
 * tables_get() - this machine's events and metrics, which the first call reads
 *
 * They are read from $PERFGROUP_TABLES, or else from where they are installed. It is no failure
 * if there are none. A broken file is one, at each call.
 *
 * Return: the tables, which last as long as @ctx; never NULL.
 */
const struct tables *tables_get(struct context *ctx)
{
	static const struct tables none = { .missing = "perf's event tables cannot be read" };
	struct tables *tables;

	if (ctx_error(ctx))
		return &none;
	tables = ctx_alloc(ctx, sizeof(*tables));
	if (tables)
		tables_load(ctx, tables);
	if (!tables || ctx_error(ctx))
		return &none;
	tables->missing = tables->events.nr || tables->metrics.nr ? NULL :
								    tables->missing ?: none.missing;
	return tables;
}

/**
 * tables_cpuid_matches() - strcmp_cpuid_str() of perf's metrics: whether this CPU is a @pattern
 */
bool tables_cpuid_matches(struct context *ctx, const char *pattern)
{
	return cpuid_matches(ctx, pattern, cpuid_read(ctx, first_online_cpu(ctx)));
}
