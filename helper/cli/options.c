// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command line, which is also the grammar of a line of configuration. Each option
 * is a row of known_options. Nothing here exits: failures are left in the context.
 */
#include <getopt.h>
#include <stddef.h>

#include "cli/options.h"
#include "lib/util/cpus.h"

/* getopt_long()'s value for an option without a letter is this plus the index of its row. */
#define FIRST_LONG_KEY 256

/* One option, as it was given. */
struct option_use {
	struct context *ctx;
	struct options *options;
	const char *name; /* in its usual spelling */
	const char *value;
	void *field;
	uint64_t bound;
};

struct known_option {
	char letter; /* or 0 */
	const char *name;
	const char *value; /* its name in the help, or NULL if there is none */
	unsigned int family;
	const char *help;
	void (*take)(const struct option_use *use);
	size_t field; /* in struct options, for the general take_*() */
	uint64_t bound; /* the largest count, or the shortest time */
};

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
	size_t digits = strspn(use->value, "0123456789.");
	const char *unit = use->value + digits;
	double number = 0, ns = streq(unit, "us") ? 1e3 : streq(unit, "s") ? 1e9 : 1e6;

	if (!parse_double(ctx_strndup(use->ctx, use->value, digits), &number) ||
	    (*unit && !streq(unit, "us") && !streq(unit, "ms") && !streq(unit, "s")))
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

static void take_list(const struct option_use *use)
{
	strvec_add(use->ctx, use->field, use->value);
}

static void take_count(const struct option_use *use)
{
	*(uint64_t *)use->field = parse_count(use, use->value, use->bound);
}

static void take_time(const struct option_use *use)
{
	*(uint64_t *)use->field = parse_time(use, use->bound);
}

static void take_interval(const struct option_use *use)
{
	use->options->interval = parse_time(use, PERFGROUP_MIN_INTERVAL_NS);
	if (use->options->interval > PERFGROUP_MAX_INTERVAL_NS)
		ctx_fail(use->ctx, -EINVAL, "-I %s is out of range: the most is %llus", use->value,
			 PERFGROUP_MAX_INTERVAL_NS / NS_PER_SEC);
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
	use->options->rotate = ns;
	use->options->rotate_off = off;
}

static void take_event(const struct option_use *use)
{
	strvec_add(use->ctx, &use->options->expressions, use->value);
	strvec_add(use->ctx, &use->options->filters, "");
}

static void take_filter(const struct option_use *use)
{
	struct strvec *filters = &use->options->filters;

	if (!filters->nr || *filters->item[filters->nr - 1] || !*use->value)
		ctx_fail(use->ctx, -EINVAL,
			 "--filter needs an expression, and an -e of its own before it");
	else
		filters->item[filters->nr - 1] = ctx_strdup(use->ctx, use->value);
}

/* For an option that may be given again, and then adds to its value. */
static void extend_string(const struct option_use *use, const char **string, char joint)
{
	*string = *string ? ctx_printf(use->ctx, "%s%c%s", *string, joint, use->value) : use->value;
}

static void take_cpus(const struct option_use *use)
{
	if (!cpus_parse(&(struct cpus){}, use->value))
		ctx_fail(use->ctx, -EINVAL, "-C needs a list of CPUs such as 0,2-3, not '%s'",
			 use->value);
	extend_string(use, &use->options->cpu_list, ',');
}

static void take_cgroup_regex(const struct option_use *use)
{
	extend_string(use, &use->options->cgroup_regex, '|');
}

static void add_tasks(const struct option_use *use, bool threads)
{
	struct options *options = use->options;
	char *rest = ctx_strdup(use->ctx, use->value);

	if (options->nr_pids && options->threads != threads)
		ctx_fail(use->ctx, -EINVAL, "-p and -t cannot be combined: choose one");
	options->threads = threads;
	while (rest) {
		int32_t pid = (int32_t)parse_count(use, strsep(&rest, ","), INT32_MAX);

		PUSH(use->ctx, options->pids, options->nr_pids, pid);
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

/* Paths are kept as they print: no slash at either end, and "/" for the root. */
static void take_cgroups(const struct option_use *use)
{
	char *rest = ctx_strdup(use->ctx, use->value);

	while (rest) {
		char *path = strsep(&rest, ",");
		struct strbuf clean = STRBUF(use->ctx);

		if (!*path)
			ctx_fail(use->ctx, -EINVAL, "-G '%s' has an empty name; the root is /",
				 use->value);
		while (path) {
			const char *part = strsep(&path, "/");

			if (streq(part, ".."))
				ctx_fail(use->ctx, -EINVAL,
					 "-G '%s': give paths below the cgroup root, without '..'",
					 use->value);
			if (*part && !streq(part, "."))
				strbuf_printf(&clean, clean.length ? "/%s" : "%s", part);
		}
		strvec_add(use->ctx, &use->options->cgroups, clean.length ? clean.data : "/");
	}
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
	use->options->separator = streq(use->value, "\\t") ? "\t" : use->value;
	set_format(use, "perf-csv");
}

#define FIELD(member) .field = offsetof(struct options, member)
#define COUNTING (TAKES_COUNT | IS_EXPORTED)

static const struct known_option known_options[] = {
	{ 'e', "event", "EXPR", COUNTING, "what to count, as for perf", .take = take_event },
	{ 0, "filter", "EXPR", COUNTING, "filter the tracepoints of the last -e",
	  .take = take_filter },
	{ 'a', "all-cpus", NULL, COUNTING, "count on every CPU", .take = take_switch,
	  FIELD(all_cpus) },
	{ 'C', "cpu", "LIST", COUNTING, "count on these CPUs", .take = take_cpus },
	{ 'p', "pid", "PID,...", COUNTING, "count these processes", .take = take_pids },
	{ 't', "tid", "TID,...", COUNTING, "count these threads", .take = take_tids },
	{ 'G', "cgroup", "PATH,...", COUNTING, "rows for these cgroups", .take = take_cgroups },
	{ 0, "for-each-cgroup", "REGEX", COUNTING, "rows for each matching cgroup",
	  .take = take_cgroup_regex },
	{ 0, "per-thread", NULL, COUNTING, "rows for each thread", .take = take_switch,
	  FIELD(per_thread) },
	{ 'i', "no-inherit", NULL, COUNTING, "leave out later threads and children",
	  .take = take_switch, FIELD(no_inherit) },
	{ 0, "together", NULL, COUNTING, "always make real groups, or fail", .take = take_switch,
	  FIELD(together) },
	{ 'I', "interval-print", "TIME", COUNTING, "rows every TIME: 100us, 5ms, 2s",
	  .take = take_interval },
	{ 0, "samples", "N", COUNTING, "stop after N samples of a :S group", .take = take_count,
	  FIELD(samples), .bound = INT32_MAX },
	{ 0, "rotate", "TIME", COUNTING, "mean time between rotations, or off",
	  .take = take_rotate },
	{ 'D', "delay", "TIME", TAKES_RUN, "wait before counting", .take = take_time,
	  FIELD(delay) },
	{ 0, "timeout", "TIME", TAKES_RUN, "stop after counting this long", .take = take_time,
	  FIELD(timeout), .bound = 1000 },
	{ 'r', "repeat", "N", TAKES_RUN, "run the command N times, and summarise",
	  .take = take_count, FIELD(repeat), .bound = INT32_MAX },
	{ 0, "readers", "GROUP", TAKES_KEEP | IS_EXPORTED, "let this Unix group read and watch",
	  .take = take_string, FIELD(readers) },
	{ 0, "disabled", NULL, TAKES_KEEP, "do not start counting", .take = take_switch,
	  FIELD(disabled) },
	{ 'A', "no-aggr", NULL, TAKES_OUTPUT, "rows for each CPU", .take = take_switch,
	  FIELD(per_cpu) },
	{ 0, "interval-count", "N", TAKES_OUTPUT, "stop after N intervals", .take = take_count,
	  FIELD(interval_count), .bound = INT64_MAX },
	{ 0, "metric", "NAME=EXPR", TAKES_OUTPUT, "add a computed row", .take = take_list,
	  FIELD(metrics) },
	{ 'o', "output", "FILE", TAKES_OUTPUT, "write to FILE", .take = take_string, FIELD(path) },
	{ 'x', "field-separator", "SEP", TAKES_OUTPUT, "perf's separated columns",
	  .take = take_separator },
	{ 'j', "json-output", NULL, TAKES_OUTPUT, "perf's JSON", .take = take_perf_json },
	{ 0, "format", "NAME", TAKES_OUTPUT | TAKES_FORMAT,
	  "json; for counts also csv, prometheus, trace, raw", .take = take_format },
	{ 0, "encode", NULL, TAKES_ENCODE, "show the counters behind an expression",
	  .take = take_switch, FIELD(encode) },
	{ 0, "verify", NULL, TAKES_VERIFY, "compare the module with perf on each PMU",
	  .take = take_switch, FIELD(verify) },
};

static int option_key(const struct known_option *option)
{
	return option->letter ?: FIRST_LONG_KEY + (int)(option - known_options);
}

static const struct known_option *option_find(int key)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++) {
		if (option_key(&known_options[i]) == key)
			return &known_options[i];
	}
	return NULL;
}

static char *option_spelling(struct context *ctx, const struct known_option *option)
{
	return option->letter ? ctx_printf(ctx, "-%c", option->letter) :
				ctx_printf(ctx, "--%s", option->name);
}

/**
 * options_print() - append the help for the families in @takes
 */
void options_print(struct context *ctx, struct strbuf *text, unsigned int takes)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++) {
		const struct known_option *option = &known_options[i];

		if (option->family & takes)
			strbuf_printf(text, "  %-25s %s\n",
				      ctx_printf(ctx, "%s %s", option_spelling(ctx, option),
						 option->value ?: ""),
				      option->help);
	}
}

/* @key is what getopt_long() returned, and @typed the word that it was at. */
static int option_take(struct context *ctx, struct options *options, unsigned int takes, int key,
		       const char *typed)
{
	const struct known_option *option = option_find(key == ':' || key == '?' ? optopt : key);
	const char *name;

	if (!option)
		return ctx_fail(ctx, -EINVAL, "unknown option '%s'; see 'perfgroup help'",
				optopt > 0 && optopt < 0x80 ? ctx_printf(ctx, "-%c", optopt) :
							      typed);
	name = option_spelling(ctx, option);
	if (!(option->family & takes))
		return ctx_fail(ctx, -EINVAL, "%s is not for this subcommand; see 'perfgroup help'",
				name);
	if (key == ':')
		return ctx_fail(ctx, -EINVAL, "%s needs a value: %s", name, option->value);
	if (key == '?')
		return ctx_fail(ctx, -EINVAL, "--%s takes no value", option->name);
	option->take(&(struct option_use){ ctx, options, name, optarg,
					   (char *)options + option->field, option->bound });
	if (option->family & IS_EXPORTED) {
		strvec_add(ctx, &options->canonical, name);
		if (option->value)
			strvec_add(ctx, &options->canonical, optarg);
	}
	return ctx_error(ctx);
}

/**
 * options_parse() - read options and operands
 * @takes: the families that are allowed; with TAKES_RUN the first operand starts the
 * command
 * @argv: its first word is skipped
 *
 * Return: 0 or a negative errno.
 */
int options_parse(struct context *ctx, struct options *options, unsigned int takes, int argc,
		  char **argv)
{
	struct option longs[ARRAY_SIZE(known_options) + 1] = {};
	struct strbuf shorts = STRBUF(ctx);

	*options = (struct options){};
	strbuf_string(&shorts, takes & TAKES_RUN ? "+:" : "-:");
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++) {
		const struct known_option *option = &known_options[i];

		longs[i] =
			(struct option){ option->name, !!option->value, NULL, option_key(option) };
		if (option->letter)
			strbuf_printf(&shorts, option->value ? "%c:" : "%c", option->letter);
	}
	/* Reset getopt_long(), with a call that has nothing to read. */
	optind = 0;
	getopt_long(1, argv, strbuf_finish(&shorts), longs, NULL);
	while (!ctx_error(ctx) && optind < argc) {
		int key;

		/* musl would take a lone "-" for the end of the options. */
		if (!(takes & TAKES_RUN) && streq(argv[optind], "-")) {
			strvec_add(ctx, &options->operands, argv[optind++]);
			continue;
		}
		key = getopt_long(argc, argv, shorts.data, longs, NULL);
		if (key == -1)
			break;
		if (key == 1)
			strvec_add(ctx, &options->operands, optarg);
		else
			option_take(ctx, options, takes, key, argv[optind - 1]);
	}
	if (takes & TAKES_RUN)
		options->command = optind < argc ? argv + optind : NULL;
	else
		while (optind < argc)
			strvec_add(ctx, &options->operands, argv[optind++]);
	strbuf_release(&shorts);
	return ctx_error(ctx);
}

/**
 * options_operand() - the one operand that the subcommand takes
 * @what: its name, for messages; NULL to check that there is none
 *
 * Return: the operand, or "" if there is none. A wrong number is recorded as a failure.
 */
const char *options_operand(struct context *ctx, const struct options *options, const char *what)
{
	size_t wanted = !!what;

	if (options->operands.nr < wanted)
		ctx_fail(ctx, -EINVAL, "%s is missing; see 'perfgroup help'", what);
	if (options->operands.nr > wanted)
		ctx_fail(ctx, -EINVAL, "unexpected '%s'; see 'perfgroup help'",
			 options->operands.item[wanted]);
	return options->operands.nr ? options->operands.item[0] : "";
}
