// SPDX-License-Identifier: GPL-2.0-only
/* Raw files. The first byte of the input chooses the options of "report". */
#include <assert.h>
#include <regex.h>
#include <sys/mman.h>
#include <unistd.h>

#include "entry.h"
#include "cmd/replay.h"
#include "cmd/report.h"

__typeof__(regcomp) __real_regcomp, __wrap_regcomp;
__typeof__(regfree) __wrap_regfree;

static regex_t fixed_regex;
static int sink;

/* The C library's regular expressions are not under test, and some take for ever. */
int __wrap_regcomp(regex_t *regex, const char *pattern, int flags)
{
	*regex = fixed_regex;
	return 0;
}

void __wrap_regfree(regex_t *regex)
{
}

void fuzz_setup(struct context *ctx)
{
	__real_regcomp(&fixed_regex, "a.*", REG_EXTENDED);
	sink = memfd_create("report", 0);
	assert(sink >= 0);
}

static __attribute__((no_sanitize("coverage"))) void check_for_escapes(struct context *ctx)
{
	size_t size = lseek(sink, 0, SEEK_CUR);
	unsigned char *text = ctx_alloc(ctx, size);
	ssize_t got = pread(sink, text, size, 0);

	for (ssize_t i = 0; i < got; i++)
		assert(text[i] >= ' ' || text[i] == '\n' || text[i] == '\r');
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	static const char *const formats[] = { "table", "perf-csv",   "perf-json", "json",
					       "csv",	"prometheus", "trace",	   "json" };
	struct output_config config = {
		.format = format_find(formats[*data & 7]),
		.fd = sink,
		.separator = ",",
		.per_cpu = *data & 8,
		.max_intervals = *data & 16 ? 2 : 0,
	};
	FILE *file;

	if (size < 2)
		return;
	if (*data & 32)
		strvec_add(ctx, &config.metrics, "m=a/b/seconds");
	file = fmemopen(data + 1, size - 1, "r");
	lseek(sink, 0, SEEK_SET);
	if ((*data & 192) == 64) {
		report_cut(ctx, file,
			   &(struct output_config){ .fd = sink,
						    .selection.time_range = *data & 1 ? "0.002," :
											NULL });
		fclose(file);
		return;
	}
	if ((*data & 192) == 128 && config.format->traits & FORMAT_STATISTICS)
		report_blame(ctx, file, &(struct output_config){ config.format, ",", .fd = sink },
			     *data & 8 ? "1" : "a");
	else
		replay_file(ctx, file, &config);
	fclose(file);
	check_for_escapes(ctx);
}
