// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs says of one PMU. Each line of the input is a file; an empty line, a missing one. */
#include <assert.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "entry.h"
#include "event/event.h"
#include "event/parse.h"

static const char *const files[] = {
	"type",	   "format/event",  "format/umask",	 "events/a",	     "events/a.scale",
	"cpumask", "events/a.unit", "events/a.snapshot", "events/a.per-pkg", "cpus",
};

static int pmu;

void fuzz_setup(struct context *ctx)
{
	char *path = ctx_printf(ctx, "%s/sysfs.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	struct strvec parts = {};

	fuzz_check(mkdtemp(path) && !setenv("SYSFS_PATH", path, 1));
	strvec_split(ctx, &parts, "bus event_source devices p");
	for (size_t i = 0; i < parts.nr; i++) {
		path = ctx_printf(ctx, "%s/%s", path, parts.item[i]);
		fuzz_check(!mkdir(path, 0700));
	}
	pmu = open(path, O_RDONLY | O_DIRECTORY);
	fuzz_check(!mkdirat(pmu, "format", 0700) && !mkdirat(pmu, "events", 0700));
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	const char *end = data + size;
	struct events events = {};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		size_t length = ((char *)memchr(data, '\n', end - data) ?: end) - data;

		fuzz_put_file(pmu, files[i], data, length);
		data += length + (data + length < end);
	}
	if (events_parse(ctx, &events, "p/a,umask=1/,a/umask=0/,cycles"))
		return;
	assert(events.nr == 3);
	assert(events.event->counters->scale > 0 && isfinite(events.event->counters->scale));
}
