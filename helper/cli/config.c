// SPDX-License-Identifier: GPL-2.0-only
/* The configuration file. Nothing here exits: failures are left in the context. */
#include "cli/config.h"

#define BOM "\xef\xbb\xbf"

static int config_parse_line(struct context *ctx, struct config *config, const char *text,
			     const char *where)
{
	struct config_line line = { .where = where };
	struct strvec words = {};

	strvec_add(ctx, &words, "create");
	if (strvec_split(ctx, &words, text) || words.nr == 1 ||
	    options_parse(ctx, &line.options, TAKES_COUNT | TAKES_KEEP, (int)words.nr, words.item))
		return ctx_error(ctx);
	line.name = options_operand(ctx, &line.options, "the name");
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
 *
 * Return: 0 or a negative errno.
 */
int config_parse(struct context *ctx, struct config *config, const char *path, char *text,
		 size_t size)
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
				  where);
	}
	ctx_set_where(ctx, NULL);
	return ctx_error(ctx);
}
