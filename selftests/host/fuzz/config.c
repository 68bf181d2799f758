// SPDX-License-Identifier: GPL-2.0-only
/* Configuration. Whatever is accepted has to survive "export" and "apply" unchanged. */
#include <assert.h>

#include "entry.h"
#include "cmd/config.h"

static char *export(struct context *ctx, const struct config *config)
{
	struct strbuf text = STRBUF(ctx);

	for (size_t i = 0; i < config->nr; i++) {
		strbuf_printf(&text, "name%zu", i);
		strvec_join(&text, &config->lines[i].options.spec.arguments);
		strbuf_char(&text, '\n');
	}
	return strbuf_finish(&text);
}

void fuzz_setup(struct context *ctx)
{
}

void fuzz_one(struct context *ctx, char *data, size_t size)
{
	struct config config;
	char *first;

	if (config_parse(ctx, &config, "input", data, size, 4096))
		return;
	first = export(ctx, &config);
	config_parse(ctx, &config, "export", ctx_strdup(ctx, first), strlen(first), 4096);
	assert(!ctx_error(ctx) && streq(first, export(ctx, &config)));
}
