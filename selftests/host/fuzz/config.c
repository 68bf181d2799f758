// SPDX-License-Identifier: GPL-2.0-only
/* Configuration. Whatever is accepted has to survive "export" and "apply" unchanged. */
#include <assert.h>

#include "arena.h"
#include "cli/config.h"

static char *export(const struct config *config)
{
	struct text text = {};

	for (size_t i = 0; i < config->nr; i++) {
		text_printf(&text, "name%zu", i);
		words_join(&text, &config->lines[i].options.canonical);
		text_char(&text, '\n');
	}
	return text_finish(&text);
}

void fuzz_setup(void)
{
}

void fuzz_one(char *data, size_t size)
{
	struct config config = config_parse("input", data, size);
	char *first = export(&config);

	fuzz_must_succeed();
	config = config_parse("export", xstrdup(first), strlen(first));
	assert(streq(first, export(&config)));
}
