// SPDX-License-Identifier: GPL-2.0-only
/* The command line, which is also the grammar of a line of configuration. */
#include <ctype.h>
#include <getopt.h>

#include "cli/options.h"

enum {
	OPT_REGEX = 256,
	OPT_PER_THREAD,
	OPT_TOGETHER,
	OPT_FILTER,
	OPT_SAMPLES,
	OPT_TIMEOUT,
	OPT_READERS,
	OPT_DISABLED,
	OPT_INTERVAL_COUNT,
	OPT_METRIC,
	OPT_FORMAT,
	OPT_ENCODE,
};

static const struct known_option {
	int key;
	unsigned int family;
	const char *name;
	const char *value;
	const char *help;
} known[] = {
	{ 'e', TAKES_COUNT, "event", "EXPR", "what to count, as for perf" },
	{ OPT_FILTER, TAKES_COUNT, "filter", "EXPR", "filter the tracepoints of the last -e" },
	{ 'a', TAKES_COUNT, "all-cpus", NULL, "count on every CPU" },
	{ 'C', TAKES_COUNT, "cpu", "LIST", "count on these CPUs" },
	{ 'p', TAKES_COUNT, "pid", "PID,...", "count these processes" },
	{ 't', TAKES_COUNT, "tid", "TID,...", "count these threads" },
	{ 'G', TAKES_COUNT, "cgroup", "PATH,...", "rows for these cgroups" },
	{ OPT_REGEX, TAKES_COUNT, "for-each-cgroup", "REGEX", "rows for each matching cgroup" },
	{ OPT_PER_THREAD, TAKES_COUNT, "per-thread", NULL, "rows for each thread" },
	{ 'i', TAKES_COUNT, "no-inherit", NULL, "leave out later threads and children" },
	{ OPT_TOGETHER, TAKES_COUNT, "together", NULL, "keep each group on the PMU as one" },
	{ 'I', TAKES_COUNT, "interval-print", "TIME", "rows every TIME: 100us, 5ms, 2s" },
	{ OPT_SAMPLES, TAKES_COUNT, "samples", "N", "stop after N samples of a :S group" },
	{ 'D', TAKES_RUN, "delay", "TIME", "wait before counting" },
	{ OPT_TIMEOUT, TAKES_RUN, "timeout", "TIME", "stop after counting this long" },
	{ 'r', TAKES_RUN, "repeat", "N", "run the command N times, and summarise" },
	{ OPT_READERS, TAKES_KEEP, "readers", "GROUP", "let this Unix group read and watch" },
	{ OPT_DISABLED, TAKES_KEEP, "disabled", NULL, "do not start counting" },
	{ 'A', TAKES_OUTPUT, "no-aggr", NULL, "rows for each CPU" },
	{ OPT_INTERVAL_COUNT, TAKES_OUTPUT, "interval-count", "N", "stop after N intervals" },
	{ OPT_METRIC, TAKES_OUTPUT, "metric", "NAME=EXPR", "add a computed row" },
	{ 'o', TAKES_OUTPUT, "output", "FILE", "write to FILE" },
	{ 'x', TAKES_OUTPUT, "field-separator", "SEP", "perf's separated columns" },
	{ 'j', TAKES_OUTPUT, "json-output", NULL, "perf's JSON" },
	{ OPT_FORMAT, TAKES_OUTPUT | TAKES_FORMAT, "format", "NAME",
	  "json; for counts also csv, prometheus, trace, raw" },
	{ OPT_ENCODE, TAKES_ENCODE, "encode", NULL, "show the counters behind an expression" },
};

static char *spelling(const struct known_option *option)
{
	return option->key < OPT_REGEX ? xprintf("-%c", option->key) :
					 xprintf("--%s", option->name);
}

void options_print(struct text *text, unsigned int takes)
{
	for (const struct known_option *option = known; option < known + ARRAY_SIZE(known);
	     option++) {
		if (option->family & takes)
			text_printf(text, "  %-25s %s\n",
				    xprintf("%s %s", spelling(option), option->value ?: ""),
				    option->help);
	}
}

static uint64_t count(const char *name, const char *value, uint64_t max)
{
	uint64_t number;

	if (!parse_u64(value, 10, &number) || !number || number > max)
		die("%s needs a whole number from 1 to %ju, not '%s'", name, (uintmax_t)max, value);
	return number;
}

static uint64_t duration(const char *name, const char *value, uint64_t least)
{
	size_t digits = strspn(value, "0123456789.");
	const char *unit = value + digits;
	double number, ns = streq(unit, "us") ? 1e3 : streq(unit, "s") ? 1e9 : 1e6;

	if (!parse_double(xstrndup(value, digits), &number) ||
	    (*unit && !streq(unit, "us") && !streq(unit, "ms") && !streq(unit, "s")))
		die("%s needs a time such as 100us, 1.5ms or 2s (a bare number is ms), not '%s'",
		    name, value);
	ns = ns * number + 0.5;
	if (ns > 1e18)
		die("%s %s is out of range: it is more than 30 years", name, value);
	if (ns < (double)least)
		die("%s %s is out of range: the least is %juus", name, value,
		    (uintmax_t)least / 1000);
	return (uint64_t)ns;
}

static void add_pids(struct options *options, const char *name, const char *list, bool threads)
{
	char *rest = xstrdup(list);

	if (options->nr_pids && options->threads != threads)
		die("-p and -t cannot be combined: choose one");
	options->threads = threads;
	while (rest)
		*APPEND(options->pids, options->nr_pids) =
			(int32_t)count(name, strsep(&rest, ","), INT32_MAX);
}

/* Paths are kept as they print: no slash at either end, and "/" for the root. */
static void add_cgroups(struct options *options, const char *list)
{
	char *rest = xstrdup(list);

	while (rest) {
		char *path = strsep(&rest, ",");
		struct text clean = {};

		if (!*path)
			die("-G '%s' has an empty name; the root is /", list);
		while (path) {
			const char *part = strsep(&path, "/");

			if (streq(part, ".."))
				die("-G '%s': give paths below the cgroup root, without '..'",
				    list);
			if (*part && !streq(part, "."))
				text_printf(&clean, clean.length ? "/%s" : "%s", part);
		}
		words_add(&options->cgroups, clean.length ? clean.data : "/");
	}
}

static void set_format(struct options *options, const char *format)
{
	if (options->format && !streq(options->format, format))
		die("choose one of -x, -j and --format");
	options->format = format;
}

static void apply_count(struct options *options, int key, const char *name, const char *value)
{
	switch (key) {
	case 'e':
		words_add(&options->expressions, value);
		words_add(&options->filters, "");
		break;
	case OPT_FILTER:
		if (!options->filters.nr || *options->filters.word[options->filters.nr - 1] ||
		    !*value)
			die("--filter needs an expression, and an -e of its own before it");
		options->filters.word[options->filters.nr - 1] = xstrdup(value);
		break;
	case 'C':
		if (!cpus_parse(&options->cpus, value))
			die("-C needs a list of CPUs such as 0,2-3, not '%s'", value);
		options->cpu_list = options->cpu_list ? xprintf("%s,%s", options->cpu_list, value) :
							value;
		break;
	case 'p':
	case 't':
		add_pids(options, name, value, key == 't');
		break;
	case 'G':
		add_cgroups(options, value);
		break;
	case OPT_REGEX:
		options->cgroup_regex = options->cgroup_regex ?
						xprintf("%s|%s", options->cgroup_regex, value) :
						value;
		break;
	case 'I':
		options->interval = duration(name, value, PERFGROUP_MIN_INTERVAL_NS);
		if (options->interval > PERFGROUP_MAX_INTERVAL_NS)
			die("-I %s is out of range: the most is %llus", value,
			    PERFGROUP_MAX_INTERVAL_NS / NS_PER_SEC);
		break;
	case OPT_SAMPLES:
		options->samples = count(name, value, INT32_MAX);
		break;
	case OPT_READERS:
		options->readers = value;
		break;
	default:
		options->all_cpus |= key == 'a';
		options->per_thread |= key == OPT_PER_THREAD;
		options->no_inherit |= key == 'i';
		options->together |= key == OPT_TOGETHER;
	}
	words_add(&options->canonical, name);
	if (value)
		words_add(&options->canonical, value);
}

static void apply(struct options *options, int key, const char *name, const char *value)
{
	switch (key) {
	case 'D':
		options->delay = duration(name, value, 0);
		break;
	case OPT_TIMEOUT:
		options->timeout = duration(name, value, 1000);
		break;
	case 'r':
		options->repeat = count(name, value, INT32_MAX);
		break;
	case OPT_DISABLED:
		options->disabled = true;
		break;
	case 'A':
		options->per_cpu = true;
		break;
	case OPT_INTERVAL_COUNT:
		options->interval_count = count(name, value, INT64_MAX);
		break;
	case OPT_METRIC:
		words_add(&options->metrics, value);
		break;
	case 'o':
		options->path = value;
		break;
	case 'x':
		if (!*value || strpbrk(value, "\"\r\n.0123456789"))
			die("-x needs a separator that no number holds, and no quote or line end");
		options->separator = streq(value, "\\t") ? "\t" : value;
		set_format(options, "perf-csv");
		break;
	case 'j':
		set_format(options, "perf-json");
		break;
	case OPT_FORMAT:
		set_format(options, value);
		break;
	case OPT_ENCODE:
		options->encode = true;
		break;
	default:
		apply_count(options, key, name, value);
	}
}

static void take_option(struct options *options, unsigned int takes, int key, const char *typed)
{
	const struct known_option *option = known;
	int wanted = key == ':' || key == '?' ? optopt : key;

	while (option < known + ARRAY_SIZE(known) && option->key != wanted)
		option++;
	if (option == known + ARRAY_SIZE(known))
		die("unknown option '%s'; see 'perfgroup help'",
		    optopt > 0 && optopt < 0x80 ? xprintf("-%c", optopt) : typed);
	if (!(option->family & takes))
		die("%s is not for this subcommand; see 'perfgroup help'", spelling(option));
	if (key == ':')
		die("%s needs a value: %s", spelling(option), option->value);
	if (key == '?')
		die("--%s takes no value", option->name);
	apply(options, key, spelling(option), optarg);
}

/* @argv[0] is skipped. For stat, the first operand starts the command. */
void options_parse(struct options *options, unsigned int takes, int argc, char **argv)
{
	struct option longs[ARRAY_SIZE(known) + 1] = {};
	struct text shorts = {};
	int key;

	*options = (struct options){};
	text_string(&shorts, takes & TAKES_RUN ? "+:" : "-:");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		longs[i] = (struct option){ known[i].name, !!known[i].value, NULL, known[i].key };
		if (known[i].key < OPT_REGEX)
			text_printf(&shorts, known[i].value ? "%c:" : "%c", known[i].key);
	}
	optind = 0;
	while ((key = getopt_long(argc, argv, text_finish(&shorts), longs, NULL)) != -1) {
		if (key == 1)
			words_add(&options->operands, optarg);
		else
			take_option(options, takes, key, argv[optind - 1]);
	}
	if (takes & TAKES_RUN)
		options->command = optind < argc ? argv + optind : NULL;
	else
		while (optind < argc)
			words_add(&options->operands, argv[optind++]);
	xfree(shorts.data);
}

/* The one operand that the subcommand takes; with a NULL @what, checks that there is none. */
const char *options_operand(const struct options *options, const char *what)
{
	if (what && !options->operands.nr)
		die("%s is missing; see 'perfgroup help'", what);
	if (options->operands.nr > !!what)
		die("unexpected '%s'; see 'perfgroup help'", options->operands.word[!!what]);
	return what ? options->operands.word[0] : NULL;
}
