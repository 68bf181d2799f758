// SPDX-License-Identifier: GPL-2.0-only
#include "cli/config.h"

#define BOM "\xef\xbb\xbf"

static void parse_line(struct config *config, const char *text)
{
	struct config_line *line;
	struct words words = {};

	words_add(&words, "create");
	words_split(&words, text);
	if (words.nr == 1)
		return;
	line = APPEND(config->lines, config->nr);
	line->where = message_context;
	options_parse(&line->options, TAKES_COUNT | TAKES_KEEP, (int)words.nr, words.word);
	line->name = options_operand(&line->options, "the name");
	for (const struct config_line *other = config->lines; other < line; other++) {
		if (streq(other->name, line->name))
			die("'%s' is also defined at %s", line->name, other->where);
	}
}

struct config config_parse(const char *path, char *text, size_t size)
{
	struct config config = {};
	size_t number = 0;

	if (strlen(text) != size) {
		for (const char *c = text; *c; c++)
			number += *c == '\n' || (*c == '\r' && c[1] != '\n');
		die("%s:%zu: there is a NUL byte; if the file is UTF-16, save it as UTF-8", path,
		    number + 1);
	}
	for (char *line = next_line(&text); line; line = next_line(&text)) {
		message_context = xprintf("%s:%zu", path, ++number);
		/* Files that have been joined can have one on any line. */
		parse_line(&config, starts_with(line, BOM) ? line + strlen(BOM) : line);
	}
	message_context = NULL;
	return config;
}
