// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command line, which is also the grammar of a line of configuration. Each option
 * is a row of known_options. Nothing here exits: failures are left in the context.
 */
#include <getopt.h>

#include "cmd/option_parser.h"
#include "cmd/option_table.h"
#include "cmd/perf_options.h"

/* getopt_long()'s value for an option without a letter is this plus the index of its row. */
#define FIRST_LONG_KEY 256

static int option_key(const struct known_option *option)
{
	return option->letter ?: FIRST_LONG_KEY + (int)(option - known_options);
}

static const struct known_option *option_find(int key)
{
	for (size_t i = 0; i < nr_known_options; i++) {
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
	for (size_t i = 0; i < nr_known_options; i++) {
		const struct known_option *option = &known_options[i];

		if (option->family & takes)
			strbuf_printf(text, "  %-25s %s\n",
				      ctx_printf(ctx, "%s %s", option_spelling(ctx, option),
						 option->value),
				      option->help);
	}
}

/* @key is what getopt_long() returned, and @typed the word that it was at. */
static int option_take(struct context *ctx, struct options *options, unsigned int takes, int key,
		       const char *typed)
{
	const struct known_option *option = option_find(key == ':' || key == '?' ? optopt : key);
	const char *name;

	if (!option) {
		name = optopt > 0 && optopt < 0x80 ? ctx_printf(ctx, "-%c", optopt) : typed;
		if (takes & TAKES_RUN)
			perf_option_refuse(ctx, name);
		return ctx_fail(ctx, -EINVAL, "unknown option '%s'; see 'perfgroup help'", name);
	}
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
		strvec_add(ctx, &options->spec.arguments, name);
		if (*option->value)
			strvec_add(ctx, &options->spec.arguments, optarg);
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
	struct option longs[nr_known_options + 1];
	struct strbuf shorts = STRBUF(ctx);

	*options = (struct options){ .counts = takes & TAKES_COUNT };
	strbuf_string(&shorts, takes & TAKES_RUN ? "+:" : "-:");
	for (size_t i = 0; i < nr_known_options; i++) {
		const struct known_option *option = &known_options[i];

		longs[i] =
			(struct option){ option->name, !!*option->value, NULL, option_key(option) };
		if (option->letter)
			strbuf_printf(&shorts, *option->value ? "%c:" : "%c", option->letter);
	}
	longs[nr_known_options] = (struct option){};
	/* Reset getopt_long(), with a call that has nothing to read. */
	optind = 0;
	getopt_long(1, argv, strbuf_finish(&shorts), NULL, NULL);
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
