// SPDX-License-Identifier: GPL-2.0-only
/* The configuration file. Nothing here exits: failures are left in the context. */
#include "cmd/config.h"
#include "cmd/option_parser.h"
#include "util/cpus.h"

#define BOM "\xef\xbb\xbf"

static int config_parse_line(struct context *ctx, struct config *config, const char *text,
			     const char *where, size_t most)
{
	struct config_line line = { .where = where };
	struct strvec words = {};

	strvec_add(ctx, &words, "create");
	if (strvec_split(ctx, &words, text) || words.nr == 1 ||
	    options_parse(ctx, &line.options, TAKES_COUNT | TAKES_KEEP, (int)words.nr, words.item))
		return ctx_error(ctx);
	line.name = options_operand(ctx, &line.options, "the name");
	if (config->nr == most)
		return ctx_fail(ctx, -E2BIG,
				"there are more names than the module's max_groups, which is %zu",
				most);
	for (size_t i = 0; i < config->nr; i++) {
		if (streq(config->lines[i].name, line.name))
			return ctx_fail(ctx, -EINVAL, "'%s' is also defined at %s", line.name,
					config->lines[i].where);
	}
	PUSH(ctx, config->lines, config->nr, line);
	return ctx_error(ctx);
}

/**
 * config_parse() - read the @size bytes of @text, which end in a NUL and are cut into lines
 * @most: how many names it may have
 *
 * Return: 0 or a negative errno.
 */
int config_parse(struct context *ctx, struct config *config, const char *path, char *text,
		 size_t size, size_t most)
{
	size_t number = 0;

	*config = (struct config){};
	if (strlen(text) != size) {
		for (const char *c = text; *c; c++)
			number += *c == '\n' || (*c == '\r' && c[1] != '\n');
		return ctx_fail(
			ctx, -EINVAL,
			"%s:%zu: there is a NUL byte; if the file is UTF-16, save it as UTF-8",
			path, number + 1);
	}
	for (char *line = next_line(&text); line && !ctx_error(ctx); line = next_line(&text)) {
		const char *where = ctx_printf(ctx, "%s:%zu", path, ++number);

		ctx_set_where(ctx, where);
		/* Files that were joined with cat can have a byte order mark on any line. */
		config_parse_line(ctx, config, starts_with(line, BOM) ? line + strlen(BOM) : line,
				  where, most);
	}
	ctx_set_where(ctx, NULL);
	return ctx_error(ctx);
}

static int compare_words(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_set(struct strbuf *text, const struct strvec *words)
{
	struct strvec sorted = {};

	for (size_t i = 0; i < words->nr; i++) {
		if (!strvec_has(&sorted, words->item[i]))
			strvec_add(text->ctx, &sorted, words->item[i]);
	}
	if (sorted.nr)
		qsort(sorted.item, sorted.nr, sizeof(*sorted.item), compare_words);
	strvec_join(text, &sorted);
	strbuf_char(text, '\n');
}

/* All that a group's counts and rows depend on, in one spelling. */
static const char *options_meaning(struct context *ctx, const struct options *options)
{
	const struct plan_spec *spec = &options->spec;
	struct strbuf text = STRBUF(ctx);
	struct strvec numbers = {};
	struct cpus cpus = {};

	/* Where one -e ends matters only to its filter, and to --together. */
	for (size_t i = 0; i < spec->expressions.nr; i++) {
		if (spec->together || *spec->filters.item[i])
			strbuf_printf(&text, "\n%s\n%s\n", spec->expressions.item[i],
				      spec->filters.item[i]);
		else
			strbuf_printf(&text, "%s,", spec->expressions.item[i]);
	}
	strbuf_printf(&text, "\n%u %d%d%d%d %d%d%d%d %ju %ju %u %d %ju\n%s\n%s\n", spec->detail,
		      spec->all_user, spec->all_kernel, spec->no_merge, spec->together,
		      spec->pids_are_threads, spec->no_inherit, spec->per_thread, spec->per_process,
		      (uintmax_t)(spec->interval ?: NS_PER_SEC), (uintmax_t)spec->sample_limit,
		      spec->rotate, options->rotate_off, (uintmax_t)spec->history,
		      options->readers ?: "", spec->cgroup_regex ?: "");
	strvec_join(&text, &spec->metric_names);
	strbuf_char(&text, '\n');
	strvec_join(&text, &spec->metrics);
	strbuf_char(&text, '\n');
	add_set(&text, &spec->cgroups);
	for (size_t i = 0; i < spec->nr_pids; i++)
		strvec_add(ctx, &numbers, ctx_printf(ctx, "%d", spec->pids[i]));
	add_set(&text, &numbers);
	if (spec->cpu_list)
		cpus_parse(&cpus, spec->cpu_list);
	cpus_for_each(cpu, &cpus)
		strbuf_printf(&text, " %d", cpu);
	return strbuf_finish(&text);
}

/**
 * config_parse_arguments() - get @options back from a kept group's @arguments
 *
 * Return: false if they are not this version's.
 */
bool config_parse_arguments(struct context *ctx, struct options *options,
			    const struct strvec *arguments)
{
	struct strvec words = {};

	strvec_add(ctx, &words, "create");
	for (size_t i = 0; i < arguments->nr; i++)
		strvec_add(ctx, &words, arguments->item[i]);
	if (ctx_error(ctx))
		return false;
	if (!options_parse(ctx, options, TAKES_COUNT | TAKES_KEEP, (int)words.nr, words.item))
		return true;
	ctx_clear_unless_oom(ctx);
	return false;
}

/**
 * config_means_the_same() - whether @options would make what a kept group's @arguments have made
 */
bool config_means_the_same(struct context *ctx, const struct options *options,
			   const struct strvec *arguments)
{
	struct options made;

	return config_parse_arguments(ctx, &made, arguments) &&
	       streq(options_meaning(ctx, options), options_meaning(ctx, &made));
}
