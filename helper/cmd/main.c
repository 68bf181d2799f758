// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>

#include "cmd/option_parser.h"
#include "run/loop.h"
#include "run/signals.h"
#include "cmd/subcommands.h"

static const struct subcommand {
	const char *name;
	const char *operands;
	const char *purpose;
	unsigned int takes;
	int (*run)(struct context *ctx, const struct options *options);
} subcommands[] = {
	{ "stat", "[-- COMMAND]", "count until the command or target ends, or a signal",
	  TAKES_COUNT | TAKES_RUN | TAKES_OUTPUT, run_stat },
	{ "create", "NAME", "keep groups in the kernel under a name", TAKES_COUNT | TAKES_KEEP,
	  run_create },
	{ "read", "NAME", "print their totals", TAKES_OUTPUT | TAKES_RANKS, run_read },
	{ "watch", "NAME", "print their stream", TAKES_OUTPUT | TAKES_SLICE | TAKES_WATCH,
	  run_watch },
	{ "dump", "NAME", "write their history as a raw file", TAKES_DUMP, run_dump },
	{ "top", "[NAME]", "show processes or cgroups live, largest first", TAKES_TOP, run_top },
	{ "list", "", "show the kept groups", TAKES_FORMAT, run_list },
	{ "enable", "NAME", "resume counting", 0, run_enable },
	{ "disable", "NAME", "pause counting", 0, run_disable },
	{ "delete", "NAME", "destroy kept groups", 0, run_delete },
	{ "export", "", "print the kept groups as configuration", 0, run_export },
	{ "apply", "FILE", "create the groups in a configuration", 0, run_apply },
	{ "restore", "", "reopen events that hotplug or sleep has ended", 0, run_restore },
	{ "report", "FILE", "replay a raw file",
	  TAKES_OUTPUT | TAKES_SLICE | TAKES_REPORT | TAKES_RANKS, run_report },
	{ "events", "[PATTERN]", "list event names", TAKES_ENCODE, run_events },
	{ "doctor", "", "say why it will or will not work here", TAKES_FORMAT | TAKES_VERIFY,
	  run_doctor },
};

static int show_usage(struct context *ctx, const struct subcommand *only)
{
	struct strbuf text = STRBUF(ctx);

	strbuf_printf(&text, "usage: perfgroup %s%s %s\n\n", only ? only->name : "SUBCOMMAND",
		      !only || only->takes ? " [OPTIONS]" : "", only ? only->operands : "...");
	for (size_t i = 0; !only && i < ARRAY_SIZE(subcommands); i++)
		strbuf_printf(&text, "  %-7s %-13s %s\n", subcommands[i].name,
			      subcommands[i].operands, subcommands[i].purpose);
	if (only)
		options_print(ctx, &text, only->takes);
	strbuf_string(
		&text,
		"\n'perfgroup help SUBCOMMAND' lists options, and 'man perfgroup' explains them.\n");
	outlet_print(&text);
	return 0;
}

static bool asks_for_help(const char *word)
{
	return streq(word, "help") || streq(word, "--help") || streq(word, "-h");
}

static const struct subcommand *subcommand_find(struct context *ctx, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (streq(subcommands[i].name, name))
			return &subcommands[i];
	}
	die(ctx, "unknown subcommand '%s'; 'perfgroup help' lists them", name);
}

static int dispatch(struct context *ctx, int argc, char **argv)
{
	const struct subcommand *subcommand;
	bool is_perf = streq(program_invocation_short_name, "perf");
	struct options options;

	if (argc < 2)
		return show_usage(ctx, NULL) ?: EXIT_TROUBLE;
	if (asks_for_help(argv[1]))
		return show_usage(ctx, argc > 2 ? subcommand_find(ctx, argv[2]) : NULL);
	if (streq(argv[1], "--version") || streq(argv[1], "version")) {
		struct strbuf text = STRBUF(ctx);

		strbuf_string(&text, is_perf ? "perf version 6.12 (perfgroup " VERSION ")\n" :
					       "perfgroup " VERSION "\n");
		outlet_print(&text);
		return 0;
	}
	subcommand = subcommand_find(ctx, is_perf && streq(argv[1], "list") ? "events" : argv[1]);
	if (argc > 2 && *argv[2] == '-' && asks_for_help(argv[2]))
		return show_usage(ctx, subcommand);
	if (options_parse(ctx, &options, subcommand->takes, argc - 1, argv + 1))
		return EXIT_TROUBLE;
	options.output.as_perf |= is_perf;
	return subcommand->run(ctx, &options);
}

int main(int argc, char **argv)
{
	struct context *ctx = ctx_new(message_print, NULL);
	int status;

	if (!ctx) {
		fputs("perfgroup: out of memory\n", stderr);
		return EXIT_TROUBLE;
	}
	/*
	 * A closed standard stream must fail, not turn into the next file that is opened.
	 * A command finds it closed.
	 */
	for (int fd = 0; fd <= 2; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
	}
	signals_init();
	status = dispatch(ctx, argc, argv);
	die_if_failed(ctx);
	loop_drain();
	ctx_free(ctx);
	return status;
}
