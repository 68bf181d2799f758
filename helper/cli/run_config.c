// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup export and apply */
#include "cli/config.h"
#include "cli/keep.h"
#include "cli/subcommands.h"
#include "lib/util/files.h"

#define MAX_CONFIG (16 << 20)

int run_export(struct context *ctx, const struct options *options)
{
	struct strbuf text = STRBUF(ctx);
	struct kept_list list;

	options_operand(ctx, options, NULL);
	kept_list_all(ctx, &list);
	for (const struct kept *kept = list.kept; kept && kept < list.kept + list.nr; kept++) {
		uint32_t on = PERFGROUP_STATUS_ENABLED | PERFGROUP_STATUS_EXHAUSTED;
		struct description desc;

		if (!kept_is_ours(kept)) {
			ctx_note(ctx, "'%s' was made by another program, and is left out",
				 kept->name);
			continue;
		}
		kept_describe(ctx, kept, &desc);
		die_if_failed(ctx);
		strbuf_string(&text, kept->name);
		strvec_join(&text, &desc.arguments);
		strbuf_string(&text, kept_status(ctx, kept).flags & on ? "\n" : " --disabled\n");
	}
	output_print(&text);
	return 0;
}

/* The kept group that @line defines, if it is there with the same options. */
static const struct kept *find_unchanged(struct context *ctx, const struct kept_list *list,
					 const struct config_line *line)
{
	const struct strvec *wanted = &line->options.canonical;

	for (const struct kept *kept = list->kept; kept && kept < list->kept + list->nr; kept++) {
		struct description desc;
		size_t same = 0;

		if (!streq(kept->name, line->name) || !kept_is_ours(kept))
			continue;
		kept_describe(ctx, kept, &desc);
		die_if_failed(ctx);
		while (same < wanted->nr && same < desc.arguments.nr &&
		       streq(wanted->item[same], desc.arguments.item[same]))
			same++;
		return same == wanted->nr && same == desc.arguments.nr ? kept : NULL;
	}
	return NULL;
}

/* Every new group is made before any is named, so an error leaves nothing behind. */
int run_apply(struct context *ctx, const struct options *options)
{
	const char *path = options_operand(ctx, options, "the file");
	const struct plan *neighbour = NULL;
	struct candidate *candidates;
	struct kept_list list;
	struct strbuf text = STRBUF(ctx);
	struct config config;

	die_if_failed(ctx);
	if (!file_read(path, MAX_CONFIG, &text))
		die(ctx, "cannot read %s: %m", path);
	config_parse(ctx, &config, path, text.data, text.length);
	kept_lock(ctx);
	kept_list_all(ctx, &list);
	candidates = ctx_alloc(ctx, config.nr * sizeof(*candidates));
	die_if_failed(ctx);
	for (size_t i = 0; i < config.nr; i++) {
		ctx_set_where(ctx, config.lines[i].where);
		if (find_unchanged(ctx, &list, &config.lines[i]))
			continue;
		keep_prepare(ctx, &candidates[i], config.lines[i].name, &config.lines[i].options,
			     neighbour);
		if (!config.lines[i].options.disabled)
			neighbour = &candidates[i].plan;
	}
	for (size_t i = 0; i < config.nr; i++) {
		const struct kept *kept = find_unchanged(ctx, &list, &config.lines[i]);

		ctx_set_where(ctx, config.lines[i].where);
		if (!kept) {
			kept_commit(&candidates[i], true, !config.lines[i].options.disabled);
			continue;
		}
		keep_restore(ctx, kept, &config.lines[i].options);
		if (!(kept_status(ctx, kept).flags & PERFGROUP_STATUS_EXHAUSTED))
			kept_switch(ctx, kept, !config.lines[i].options.disabled);
	}
	return 0;
}
