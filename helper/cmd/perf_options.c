// SPDX-License-Identifier: GPL-2.0-only
/* The options of "perf stat" that are left out, each with its advice. */
#include "cmd/perf_options.h"
#include "util/strbuf.h"

static const struct {
	const char *options[2];
	const char *advice;
} left_out[] = {
	{ { "-b", "--bpf-prog" }, "only perf counts BPF programs" },
	{ { "--bpf-counters", "--bpf-attr-map" }, "'perfgroup create' shares counters" },
	{ { "--affinity", "--no-affinity" }, "the module reads the CPUs" },
	{ { "--cputype", "--pmu-filter" }, "name the PMU, as in cpu_core/cycles/" },
	{ { "-g", "--group" }, "write -e '{a,b}'" },
	{ { "--hybrid-merge", "--scale" }, "it is the default" },
	{ { "--no-scale" }, "--format csv has the raw counts" },
	{ { "--hide-zero-events" }, "use --hide-zero" },
	{ { "--interval-clear" }, "-I on a terminal redraws the table" },
	{ { "--iostat" }, "name the uncore_iio events with -e" },
	{ { "--metric-no-group", "--metric-no-merge" }, "-M groups events as they fit" },
	{ { "--metric-no-threshold" }, "thresholds are never counted" },
	{ { "--no-csv-summary" }, "cut the first column off the summary" },
	{ { "--per-cache", "--per-cluster" }, "use --per-core, --per-die or -A" },
	{ { "--pfm-events" }, "-e takes those names" },
	{ { "--quiet" }, "use -o /dev/null" },
	{ { "--record-tpebs", "--tpebs-mode" }, "it needs 'perf record'" },
	{ { "-S", "--sync" }, "use --pre sync" },
	{ { "--smi-cost" }, "use -M smi" },
	{ { "--table" }, "-r prints every run" },
	{ { "--topdown", "--td-level" }, "use -M TopdownL1, or a deeper level" },
	{ { "-T", "--transaction" }, "use -M transaction" },
	{ { "record", "report" }, "use --format raw -o FILE, and 'perfgroup report FILE'" },
};

/**
 * perf_option_refuse() - fail with the alternative, if an unknown option is one of perf's
 * @typed: such as "-T", "--td-level=2" or "record"
 *
 * Return: a negative errno, or 0 if perf does not have it either.
 */
int perf_option_refuse(struct context *ctx, const char *typed)
{
	const char *name = ctx_strndup(ctx, typed, strcspn(typed, "="));

	for (size_t i = 0; i < ARRAY_SIZE(left_out); i++) {
		if (streq(left_out[i].options[0], name) || streq(left_out[i].options[1], name))
			return ctx_fail(ctx, -EINVAL, "perf's %s is not offered: %s", name,
					left_out[i].advice);
	}
	return 0;
}
