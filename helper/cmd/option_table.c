// SPDX-License-Identifier: GPL-2.0-only
/* The options, a row each, and how their values are read. Failures are left in the context. */
#include <stddef.h>

#include "cmd/cgroup_options.h"
#include "cmd/option_table.h"
#include "util/cpus.h"

static uint64_t parse_count(const struct option_use *use, const char *value, uint64_t max)
{
	uint64_t number = 0;

	if (!parse_u64(value, 10, &number) || !number || number > max)
		ctx_fail(use->ctx, -EINVAL, "%s needs a whole number from 1 to %ju, not '%s'",
			 use->name, (uintmax_t)max, value);
	return number;
}

static uint64_t parse_time(const struct option_use *use, uint64_t least)
{
	/* The micro sign and the Greek mu look alike. */
	static const struct {
		char name[4];
		uint32_t us;
	} units[] = { { "", 1000 },   { "us", 1 },	{ "\u00b5s", 1 },    { "\u03bcs", 1 },
		      { "ms", 1000 }, { "s", 1000000 }, { "min", 60000000 }, { "h", 3600000000 } };
	size_t digits = strspn(use->value, "0123456789.");
	const char *unit = use->value + digits;
	double number = 0, ns = 0;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		ns = streq(unit, units[i].name) ? units[i].us * 1e3 : ns;
	if (digits && streq(unit, "m"))
		ctx_fail(use->ctx, -EINVAL, "%1$s %2$s is ambiguous: write %2$ss or %2$sin",
			 use->name, use->value);
	if (!parse_double(ctx_strndup(use->ctx, use->value, digits), &number) || !ns)
		ctx_fail(
			use->ctx, -EINVAL,
			"%s needs a time such as 100us, 1.5ms or 2s (a bare number is ms), not '%s'",
			use->name, use->value);
	ns = ns * number + 0.5;
	if (ns > 1e18)
		ctx_fail(use->ctx, -EINVAL, "%s %s is out of range: it is more than 30 years",
			 use->name, use->value);
	if (ns < (double)least)
		ctx_fail(use->ctx, -EINVAL, "%s %s is out of range: the least is %juus", use->name,
			 use->value, (uintmax_t)least / 1000);
	return saturate(ns);
}

static void take_switch(const struct option_use *use)
{
	*(bool *)use->field = true;
}

static void take_string(const struct option_use *use)
{
	*(const char **)use->field = use->value;
}

/* For options that choose among the values of one field; @use->bound is the value. */
static void take_choice(const struct option_use *use)
{
	unsigned int *choice = use->field;

	if (*choice && *choice != use->bound)
		ctx_fail(use->ctx, -EINVAL, "%s contradicts an earlier option: choose one",
			 use->name);
	*choice = use->bound;
}

static void take_level(const struct option_use *use)
{
	++*(unsigned int *)use->field;
}

static void take_list(const struct option_use *use)
{
	strvec_add(use->ctx, use->field, use->value);
}

static void take_count(const struct option_use *use)
{
	*(uint64_t *)use->field = parse_count(use, use->value, use->bound ?: INT64_MAX);
}

static void take_time(const struct option_use *use)
{
	*(uint64_t *)use->field = parse_time(use, use->bound);
}

static void take_interval(const struct option_use *use)
{
	use->options->spec.interval = parse_time(use, PERFGROUP_MIN_INTERVAL_NS);
	if (use->options->spec.interval > PERFGROUP_MAX_INTERVAL_NS)
		ctx_fail(use->ctx, -EINVAL, "-I %s is out of range: the most is %llus", use->value,
			 PERFGROUP_MAX_INTERVAL_NS / NS_PER_SEC);
}

static void take_delay(const struct option_use *use)
{
	use->options->start_disabled = streq(use->value, "-1");
	use->options->delay = use->options->start_disabled ? 0 : parse_time(use, 0);
}

static void take_rotate(const struct option_use *use)
{
	bool off = streq(use->value, "off");
	uint64_t ns = 0;

	if (!off && !strspn(use->value, "0123456789."))
		ctx_fail(use->ctx, -EINVAL, "--rotate needs a time such as 1ms, or off, not '%s'",
			 use->value);
	if (!off)
		ns = parse_time(use, PERFGROUP_MIN_ROTATE_NS);
	if (ns > PERFGROUP_MAX_ROTATE_NS)
		ctx_fail(use->ctx, -EINVAL, "--rotate %s is out of range: the most is 1s",
			 use->value);
	use->options->spec.rotate = ns;
	use->options->rotate_off = off;
}

static void take_event(const struct option_use *use)
{
	strvec_add(use->ctx, &use->options->spec.expressions, use->value);
	strvec_add(use->ctx, &use->options->spec.filters, "");
}

static void take_filter(const struct option_use *use)
{
	struct strvec *filters = &use->options->spec.filters;

	if (!filters->nr || *filters->item[filters->nr - 1] || !*use->value)
		ctx_fail(use->ctx, -EINVAL,
			 "--filter needs an expression, and an -e of its own before it");
	else
		filters->item[filters->nr - 1] = ctx_strdup(use->ctx, use->value);
}

static void take_cpus(const struct option_use *use)
{
	const char **list = &use->options->spec.cpu_list;

	if (!cpus_parse(&(struct cpus){}, use->value))
		ctx_fail(use->ctx, -EINVAL, "-C needs a list of CPUs such as 0,2-3, not '%s'",
			 use->value);
	*list = *list ? ctx_printf(use->ctx, "%s,%s", *list, use->value) : use->value;
}

static void add_tasks(const struct option_use *use, bool threads)
{
	struct options *options = use->options;
	char *rest = ctx_strdup(use->ctx, use->value);

	if (options->spec.nr_pids && options->spec.pids_are_threads != threads)
		ctx_fail(use->ctx, -EINVAL, "-p and -t cannot be combined: choose one");
	options->spec.pids_are_threads = threads;
	while (rest) {
		int32_t pid = (int32_t)parse_count(use, strsep(&rest, ","), INT32_MAX);

		PUSH(use->ctx, options->spec.pids, options->spec.nr_pids, pid);
	}
}

static void take_pids(const struct option_use *use)
{
	add_tasks(use, false);
}

static void take_tids(const struct option_use *use)
{
	add_tasks(use, true);
}

static void set_format(const struct option_use *use, const char *format)
{
	if (use->options->format && !streq(use->options->format, format))
		ctx_fail(use->ctx, -EINVAL, "choose one of -x, -j and --format");
	use->options->format = format;
}

static void take_format(const struct option_use *use)
{
	set_format(use, use->value);
}

static void take_perf_json(const struct option_use *use)
{
	set_format(use, "perf-json");
}

static void take_separator(const struct option_use *use)
{
	if (!*use->value || strpbrk(use->value, "\"\r\n.0123456789"))
		ctx_fail(use->ctx, -EINVAL,
			 "-x needs a separator that no number holds, and no quote or line end");
	use->options->output.separator = streq(use->value, "\\t") ? "\t" : use->value;
	set_format(use, "perf-csv");
}

#define FIELD(member) .field = offsetof(struct options, member)
#define SWITCH(member) .take = take_switch, FIELD(member)
#define STRING(member) .take = take_string, FIELD(member)
#define CHOICE(member, value) .take = take_choice, FIELD(member), .bound = value
#define COUNTING (TAKES_COUNT | IS_EXPORTED)
#define INTERVALS (TAKES_RUN | TAKES_WATCH | TAKES_REPORT)

const struct known_option known_options[] = {
	{ 'e', "event", "EXPR", COUNTING | TAKES_SLICE | TAKES_TOP, "rows for these events",
	  .take = take_event },
	{ 0, "filter", "EXPR", COUNTING | TAKES_TOP, "filter the tracepoints of the last -e",
	  .take = take_filter },
	{ 'M', "metrics", "LIST", COUNTING | TAKES_TOP, "named metrics, with their events",
	  .take = take_list, FIELD(spec.metric_names) },
	{ 'd', "detailed", "", COUNTING, "add cache events; up to three times", .take = take_level,
	  FIELD(spec.detail) },
	{ 0, "all-user", "", COUNTING, "count only in user space", SWITCH(spec.all_user) },
	{ 0, "all-kernel", "", COUNTING, "count only in the kernel", SWITCH(spec.all_kernel) },
	{ 0, "no-merge", "", COUNTING, "rows for each box or type of core", SWITCH(spec.no_merge) },
	{ 'a', "all-cpus", "", COUNTING | TAKES_TOP, "count on every CPU", SWITCH(spec.all_cpus) },
	{ 'C', "cpu", "LIST", COUNTING | TAKES_SLICE | TAKES_TOP, "count on these CPUs",
	  .take = take_cpus },
	{ 'p', "pid", "PID,...", COUNTING | TAKES_TOP, "count these processes", .take = take_pids },
	{ 't', "tid", "TID,...", COUNTING | TAKES_TOP, "count these threads", .take = take_tids },
	{ 'G', "cgroup", "PATH,...", COUNTING | TAKES_SLICE | TAKES_TOP, "rows for these cgroups",
	  .take = take_cgroups },
	{ 0, "for-each-cgroup", "REGEX", COUNTING | TAKES_SLICE | TAKES_TOP,
	  "rows for each matching cgroup", .take = take_cgroup_regex },
	{ 0, "per-thread", "", COUNTING | TAKES_TOP, "rows for each thread",
	  SWITCH(spec.per_thread) },
	{ 0, "per-process", "", COUNTING | TAKES_TOP, "rows for each process",
	  SWITCH(spec.per_process) },
	{ 'i', "no-inherit", "", COUNTING, "leave out later threads and children",
	  SWITCH(spec.no_inherit) },
	{ 0, "together", "", COUNTING, "always make real groups, or fail", SWITCH(spec.together) },
	{ 'I', "interval-print", "TIME", COUNTING | TAKES_SLICE | TAKES_TOP,
	  "rows every TIME: 100us, 5ms, 2s", .take = take_interval },
	{ 0, "samples", "N", COUNTING, "stop after N samples of a :S group", .take = take_count,
	  FIELD(spec.sample_limit), .bound = INT32_MAX },
	{ 0, "rotate", "TIME", COUNTING, "mean time between rotations, or off",
	  .take = take_rotate },
	{ 'D', "delay", "TIME", TAKES_RUN, "wait before counting; -1 waits for --control",
	  .take = take_delay },
	{ 0, "timeout", "TIME", TAKES_RUN | TAKES_WATCH | TAKES_TOP,
	  "stop after counting this long", .take = take_time, FIELD(timeout), .bound = 1000 },
	{ 'r', "repeat", "N", TAKES_RUN, "run the command N times, and summarise",
	  .take = take_count, FIELD(repeat), .bound = INT32_MAX },
	{ 'n', "null", "", TAKES_RUN, "count nothing, only time", SWITCH(spec.no_events) },
	{ 0, "pre", "COMMAND", TAKES_RUN, "run it before each run", STRING(pre) },
	{ 0, "post", "COMMAND", TAKES_RUN, "run it after each run", STRING(post) },
	{ 0, "control", "SPEC", TAKES_RUN,
	  "obey enable and disable on fifo:IN[,ACK] or fd:IN[,ACK]", STRING(control) },
	{ 'v', "verbose", "", TAKES_RUN, "show the counters that are made", .take = take_level,
	  FIELD(verbose) },
	{ 0, "as-perf", "", TAKES_OUTPUT, "where perf behaves otherwise, do as it does",
	  SWITCH(output.as_perf) },
	{ 0, "history", "TIME", TAKES_KEEP | IS_EXPORTED, "keep this much of the stream, for dump",
	  .take = take_time, FIELD(spec.history), .bound = 1000 },
	{ 0, "readers", "GROUP", TAKES_KEEP | IS_EXPORTED, "let this Unix group read and watch",
	  STRING(readers) },
	{ 0, "disabled", "", TAKES_KEEP, "do not start counting", SWITCH(disabled) },
	{ 'A', "no-aggr", "", TAKES_OUTPUT, "rows for each CPU", SWITCH(output.per_cpu) },
	{ 0, "per-core", "", TAKES_OUTPUT, "rows for each core",
	  CHOICE(output.topology, PER_CORE) },
	{ 0, "per-die", "", TAKES_OUTPUT, "rows for each die", CHOICE(output.topology, PER_DIE) },
	{ 0, "per-socket", "", TAKES_OUTPUT, "rows for each socket",
	  CHOICE(output.topology, PER_SOCKET) },
	{ 0, "per-node", "", TAKES_OUTPUT, "rows for each NUMA node",
	  CHOICE(output.topology, PER_NODE) },
	{ 0, "percore-show-thread", "", TAKES_RUN, "with -A, percore events have their core's sum",
	  SWITCH(shows_threads) },
	{ 0, "interval-count", "N", INTERVALS | TAKES_TOP, "stop after N intervals",
	  .take = take_count, FIELD(output.max_intervals) },
	{ 0, "metric", "NAME=EXPR", TAKES_OUTPUT | COUNTING | TAKES_TOP, "add a computed row",
	  .take = take_list, FIELD(spec.metrics) },
	{ 0, "metric-only", "", TAKES_OUTPUT, "print metrics, and no counts",
	  SWITCH(output.metric_only) },
	{ 0, "summary", "", INTERVALS, "totals after the intervals", SWITCH(output.summary) },
	{ 0, "hide-zero", "", TAKES_OUTPUT, "leave out rows of nothing but zeroes",
	  SWITCH(output.hide_zero) },
	{ 0, "own", "", TAKES_OUTPUT | TAKES_TOP, "leave out the cgroups below each cgroup",
	  SWITCH(output.own) },
	{ 0, "clock", "NAME", TAKES_OUTPUT, "times on monotonic, boottime or realtime",
	  STRING(output.clock) },
	{ 'B', "big-num", "", TAKES_OUTPUT, "digits in groups",
	  CHOICE(output.digits, DIGITS_GROUPED) },
	{ 0, "no-big-num", "", TAKES_OUTPUT, "digits not in groups",
	  CHOICE(output.digits, DIGITS_PLAIN) },
	{ 'o', "output", "FILE", TAKES_OUTPUT | TAKES_DUMP, "write to FILE", STRING(output.path) },
	{ 0, "append", "", TAKES_OUTPUT, "add to FILE", SWITCH(output.append) },
	{ 0, "log-fd", "N", TAKES_OUTPUT, "write to this descriptor", .take = take_count,
	  FIELD(log_fd), .bound = INT32_MAX },
	{ 'x', "field-separator", "SEP", TAKES_OUTPUT, "perf's separated columns",
	  .take = take_separator },
	{ 'j', "json-output", "", TAKES_OUTPUT, "perf's JSON", .take = take_perf_json },
	{ 0, "format", "NAME", TAKES_OUTPUT | TAKES_FORMAT,
	  "json; for counts also csv, prometheus, trace, raw", .take = take_format },
	{ 0, "time", "FROM,TO", TAKES_REPORT, "only these seconds or dates; -2s is the end",
	  STRING(time_range) },
	{ 0, "blame", "CGROUP", TAKES_REPORT, "who kept it, or a pid, waiting", STRING(blame) },
	{ 0, "sort", "EVENT", TAKES_RANKS, "largest first", STRING(output.sort) },
	{ 0, "top", "N", TAKES_RANKS, "only the N largest", .take = take_count, FIELD(output.top) },
	{ 0, "trigger", "EXPR", TAKES_WATCH, "save the time round rows where EXPR holds",
	  STRING(trigger) },
	{ 0, "before", "TIME", TAKES_WATCH, "this much before a trigger", .take = take_time,
	  FIELD(before), .bound = 1000 },
	{ 0, "after", "TIME", TAKES_WATCH, "this much after it", .take = take_time, FIELD(after),
	  .bound = 1000 },
	{ 0, "max-files", "N", TAKES_WATCH, "the most files that triggers write",
	  .take = take_count, FIELD(max_files), .bound = INT32_MAX },
	{ 0, "last", "TIME", TAKES_DUMP, "only the end of the history", .take = take_time,
	  FIELD(last), .bound = 1000 },
	{ 0, "encode", "", TAKES_ENCODE, "show the counters behind an expression", SWITCH(encode) },
	{ 0, "json", "", TAKES_ENCODE, "list them as perf's JSON", SWITCH(lists_json) },
	{ 0, "verify", "", TAKES_VERIFY, "compare the module with perf on each PMU",
	  SWITCH(verify) },
};

const size_t nr_known_options = ARRAY_SIZE(known_options);
