// SPDX-License-Identifier: GPL-2.0-only
/* perf's tables. The input is a CPU's id and three files, with a NUL between them. */
#include <assert.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "entry.h"
#include "event/encode.h"
#include "event/pmu.h"
#include "event/tables.h"

static const char *const files[] = { "mapfile.csv", "standard.json", "m/model.json" };
static int folder;

void fuzz_setup(struct context *ctx)
{
	char *path = ctx_printf(ctx, "%s/tables.XXXXXX", getenv("TMPDIR") ?: "/tmp");

	fuzz_check(mkdtemp(path) && !setenv("PERFGROUP_TABLES", path, 1));
	folder = open(path, O_RDONLY | O_DIRECTORY);
	fuzz_check(!mkdirat(folder, "m", 0700) && !symlinkat(".", folder, "x86") &&
		   !symlinkat(".", folder, "arm64"));
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	/* Not setenv(), which keeps every value for ever. */
	static char id[64];
	const char *end = data + size;
	const struct tables *tables;

	snprintf(id, sizeof(id), "PERF_CPUID=%s", data);
	putenv(id);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		data += strlen(data);
		data += data < end;
		fuzz_put_file(folder, files[i], data, strlen(data));
	}
	tables = tables_get(ctx);
	assert(!tables->missing == (tables->events.nr || tables->metrics.nr));
	for (size_t i = 0; i < tables->events.nr; i++) {
		const char *name = tables->events.entry[i].name;
		struct counter counter;

		assert(tables_find_events(ctx, name).nr);
		if (!pmu_encode_alias(ctx, "cpu", name, &counter))
			assert(counter.scale > 0 && isfinite(counter.scale));
		ctx_clear_error(ctx);
	}
}
