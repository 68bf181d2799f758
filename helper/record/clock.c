// SPDX-License-Identifier: LGPL-2.1-or-later
/* The module's clock is the host's CLOCK_MONOTONIC. A time namespace adds an offset to ours. */
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "record/clock.h"
#include "util/files.h"

/* The offsets that the children of @process get, if their namespace is @own; else NULL. */
static char *clock_offset_text(struct context *ctx, const char *process, const struct stat *own)
{
	struct strbuf text = STRBUF(ctx);
	struct stat theirs;

	if (stat(ctx_printf(ctx, "%s/ns/time_for_children", process), &theirs) ||
	    theirs.st_ino != own->st_ino ||
	    !file_read(ctx_printf(ctx, "%s/timens_offsets", process), 4096, &text))
		return NULL;
	return text.data;
}

/* Takes "NAME SECONDS NANOSECONDS". The result is modulo 2^64, since it can be negative. */
static uint64_t clock_parse_offset(char **text)
{
	uint64_t seconds = strtoll(*text + strcspn(*text, " "), text, 10);

	return seconds * NS_PER_SEC + strtoull(*text, text, 10);
}

static void clock_find_offsets(struct context *ctx)
{
	struct stat own;
	char *text;

	if (stat("/proc/self/ns/time", &own))
		return;
	/* On Linux 6.1, a process that unshares and then execs stays in its parent's namespace. */
	text = clock_offset_text(ctx, "/proc/self", &own);
	if (!text)
		text = clock_offset_text(ctx, ctx_printf(ctx, "/proc/%d", getppid()), &own);
	if (!text)
		return;
	ctx->clock_offset = clock_parse_offset(&text);
	ctx->boottime_offset = clock_parse_offset(&text);
}

/**
 * clock_host_ns() - the time now, on the clock of the module's samples and origins
 */
uint64_t clock_host_ns(struct context *ctx)
{
	if (!ctx->knows_clock_offset) {
		clock_find_offsets(ctx);
		ctx->knows_clock_offset = !ctx_error(ctx);
	}
	return now_ns() - ctx->clock_offset;
}

/* The best of three tries, since we may be interrupted between the readings. */
static uint64_t clock_convert(struct context *ctx, clockid_t clock, uint64_t host_ns)
{
	uint64_t narrowest = UINT64_MAX, result = 0;

	for (int i = 0; i < 3; i++) {
		uint64_t before = clock_host_ns(ctx), width;
		struct timespec now;

		clock_gettime(clock, &now);
		width = clock_host_ns(ctx) - before;
		if (width < narrowest) {
			narrowest = width;
			result = now.tv_sec * NS_PER_SEC + now.tv_nsec -
				 (before + width / 2 - host_ns);
		}
	}
	return result;
}

/**
 * clock_read_all() - a time of the module's, on each of this process's clocks as they are now
 */
struct record_clocks clock_read_all(struct context *ctx, uint64_t host_ns)
{
	uint64_t wall_ns = clock_convert(ctx, CLOCK_REALTIME, host_ns);

	return (struct record_clocks){ { wall_ns, host_ns + ctx->clock_offset,
					 clock_convert(ctx, CLOCK_BOOTTIME, host_ns) } };
}

/**
 * clock_stamp() - complete a start record with the clocks
 */
struct stamped_start clock_stamp(struct context *ctx, const struct record_start *start)
{
	struct record_clocks clocks = clock_read_all(ctx, start->time_ns);
	struct stamped_start stamped = { *start, clocks.ns[1], clocks.ns[2], ctx->boottime_offset };

	stamped.start.wall_ns = clocks.ns[0];
	return stamped;
}

/**
 * clock_name() - what users call a clock
 */
const char *clock_name(enum clock_choice clock)
{
	static const char names[][10] = { "start", "realtime", "monotonic", "boottime" };

	return names[clock];
}
