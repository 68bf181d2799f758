// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup export and apply */
#include "cli/config.h"
#include "lib/util/files.h"
#include "lib/kept.h"
#include "format/output.h"
#include "cli/subcommands.h"

#define MAX_CONFIG (16 << 20)

int run_export(const struct options *options)
{
	struct text text = {};
	struct kept_list list;

	options_operand(options, NULL);
	list = kept_list_all();
	for (const struct kept *kept = list.kept; kept < list.kept + list.nr; kept++) {
		uint32_t on = PERFGROUP_STATUS_ENABLED | PERFGROUP_STATUS_EXHAUSTED;
		struct layout layout;

		if (!kept_is_ours(kept)) {
			note("'%s' was made by another program, and is left out", kept->name);
			continue;
		}
		kept_describe(kept, &layout);
		text_string(&text, kept->name);
		words_join(&text, &layout.arguments);
		text_string(&text, kept_status(kept).flags & on ? "\n" : " --disabled\n");
	}
	output_print(&text);
	return 0;
}

static const struct kept *find_unchanged(const struct kept_list *list,
					 const struct config_line *line)
{
	const struct words *wanted = &line->options.canonical;

	for (const struct kept *kept = list->kept; kept < list->kept + list->nr; kept++) {
		struct layout layout;
		size_t same = 0;

		if (!streq(kept->name, line->name) || !kept_is_ours(kept))
			continue;
		kept_describe(kept, &layout);
		while (same < wanted->nr && same < layout.arguments.nr &&
		       streq(wanted->word[same], layout.arguments.word[same]))
			same++;
		return same == wanted->nr && same == layout.arguments.nr ? kept : NULL;
	}
	return NULL;
}

/* Every new group is made before any is named, so an error leaves nothing behind. */
int run_apply(const struct options *options)
{
	const char *path = options_operand(options, "the file");
	struct candidate *candidates;
	struct kept_list list;
	struct text text = {};
	struct config config;

	if (!file_read(path, MAX_CONFIG, &text))
		die("cannot read %s: %m", path);
	config = config_parse(path, text.data, text.length);
	list = kept_list_all();
	candidates = xalloc(config.nr * sizeof(*candidates));
	for (size_t i = 0; i < config.nr; i++) {
		message_context = config.lines[i].where;
		if (!find_unchanged(&list, &config.lines[i]))
			kept_prepare(&candidates[i], config.lines[i].name,
				     &config.lines[i].options);
	}
	for (size_t i = 0; i < config.nr; i++) {
		const struct kept *kept = find_unchanged(&list, &config.lines[i]);

		message_context = config.lines[i].where;
		if (!kept)
			kept_commit(&candidates[i], true);
		else if (!(kept_status(kept).flags & PERFGROUP_STATUS_EXHAUSTED))
			kept_switch(kept, !config.lines[i].options.disabled);
	}
	return 0;
}
