// SPDX-License-Identifier: GPL-2.0-only
/* The options of "perf stat" that are left out. docs/perf-stat.md has the same list. */
#include "cli/perf_options.h"
#include "lib/util/strbuf.h"

/* A line for each reason: the options, each followed by a space, then a tab and the advice. */
static const char left_out[] =
	"-b --bpf-prog \tonly perf counts BPF programs\n"
	"--bpf-counters --bpf-attr-map \t'perfgroup create' shares counters\n"
	"--affinity --no-affinity \tthe module reads the CPUs\n"
	"--cputype --pmu-filter \tname the PMU, as in cpu_core/cycles/\n"
	"-g --group \twrite -e '{a,b}'\n"
	"--hybrid-merge --scale \tit is the default\n"
	"--no-scale \t--format csv has the raw counts\n"
	"--hide-zero-events \tuse --hide-zero\n"
	"--interval-clear \t-I on a terminal redraws the table\n"
	"--iostat \tname the uncore_iio events with -e\n"
	"--metric-no-group --metric-no-merge \t-M groups events as they fit\n"
	"--metric-no-threshold \tthresholds are never counted\n"
	"--no-csv-summary \tcut the first column off the summary\n"
	"--per-cache --per-cluster \tuse --per-core, --per-die or -A\n"
	"--percore-show-thread \tuse --per-core or -A\n"
	"--pfm-events \t-e takes those names\n"
	"--quiet \tuse -o /dev/null\n"
	"--record-tpebs --tpebs-mode \tit needs 'perf record'\n"
	"-S --sync \tuse --pre sync\n"
	"--smi-cost \tuse -M smi\n"
	"--table \t-r prints every run\n"
	"--topdown --td-level \tuse -M TopdownL1, or a deeper level\n"
	"-T --transaction \tuse -M transaction\n"
	"record report \tuse --format raw -o FILE, and 'perfgroup report FILE'\n";

/**
 * perf_option_refuse() - fail with the alternative, if an unknown option is one of perf's
 * @typed: such as "-T", "--td-level=2" or "record"
 *
 * Return: a negative errno, or 0 if perf does not have it either.
 */
int perf_option_refuse(struct context *ctx, const char *typed)
{
	const char *word = ctx_printf(ctx, "%.*s ", (int)strcspn(typed, "="), typed);

	for (const char *at = left_out; *at; at = strchr(at, *at == '\t' ? '\n' : ' ') + 1) {
		const char *advice = strchr(at, '\t') + 1;

		if (*at != '\t' && starts_with(at, word))
			return ctx_fail(ctx, -EINVAL, "perf's %sis not offered: %.*s", word,
					(int)strcspn(advice, "\n"), advice);
	}
	return 0;
}
