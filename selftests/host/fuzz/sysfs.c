// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs says of one PMU. Each line of the input is a file; an empty line, a missing one. */
#include <assert.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "entry.h"
#include "lib/event/event.h"

static const char *const files[] = {
	"type",	   "format/event",  "format/umask",	 "events/a",	     "events/a.scale",
	"cpumask", "events/a.unit", "events/a.snapshot", "events/a.per-pkg", "cpus",
};

static int pmu;

static void check(bool good)
{
	assert(good);
}

void fuzz_setup(struct context *ctx)
{
	char *path = ctx_printf(ctx, "%s/sysfs.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	struct strvec parts = {};

	check(mkdtemp(path) && !setenv("SYSFS_PATH", path, 1));
	strvec_split(ctx, &parts, "bus event_source devices p");
	for (size_t i = 0; i < parts.nr; i++) {
		path = ctx_printf(ctx, "%s/%s", path, parts.item[i]);
		check(!mkdir(path, 0700));
	}
	pmu = open(path, O_RDONLY | O_DIRECTORY);
	check(!mkdirat(pmu, "format", 0700) && !mkdirat(pmu, "events", 0700));
}

/* Making and truncating files is most of the cost, so they are rewritten in place. */
static void put(const char *name, const char *value, size_t length)
{
	int fd;

	if (!length) {
		unlinkat(pmu, name, 0);
		return;
	}
	fd = openat(pmu, name, O_WRONLY | O_CREAT, 0600);
	check(write(fd, value, length) == (ssize_t)length && !ftruncate(fd, (off_t)length));
	close(fd);
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	const char *end = data + size;
	struct events events = {};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		size_t length = ((char *)memchr(data, '\n', end - data) ?: end) - data;

		put(files[i], data, length);
		data += length + (data + length < end);
	}
	if (events_parse(ctx, &events, "p/a,umask=1/,a/umask=0/,cycles"))
		return;
	assert(events.nr == 3);
	assert(events.event->counters->scale > 0 && isfinite(events.event->counters->scale));
}
