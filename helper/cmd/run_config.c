// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup export, apply and restore */
#include "cmd/config.h"
#include "cmd/keep.h"
#include "cmd/option_parser.h"
#include "cmd/subcommands.h"
#include "plan/submit.h"
#include "util/files.h"

#define MAX_CONFIG (16 << 20)
#define DEFAULT_MAX_GROUPS 4096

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
	outlet_print(&text);
	return 0;
}

/* The kept group that @line defines, if it is there with the same meaning. */
static const struct kept *find_unchanged(struct context *ctx, const struct kept_list *list,
					 const struct config_line *line)
{
	for (const struct kept *kept = list->kept; kept && kept < list->kept + list->nr; kept++) {
		struct description desc;

		if (!streq(kept->name, line->name) || !kept_is_ours(kept))
			continue;
		kept_describe(ctx, kept, &desc);
		return config_means_the_same(ctx, &line->options, &desc.arguments) ? kept : NULL;
	}
	return NULL;
}

/* Each name needs a group at least. */
static size_t read_max_groups(struct context *ctx)
{
	const char *text =
		file_value(ctx, sysfs_path(ctx, "module/perfgroup/parameters/max_groups"));
	uint64_t most;

	return text && parse_u64(text, 10, &most) ? min_u64(most, SIZE_MAX) : DEFAULT_MAX_GROUPS;
}

/* One line's failure is said, and costs the other lines nothing. Returns whether there was one. */
static bool line_has_failed(struct context *ctx, struct candidate *candidate)
{
	if (!ctx_error(ctx))
		return false;
	message_print(NULL, ctx_message(ctx));
	ctx_clear_error(ctx);
	if (candidate && candidate->plan.ctx)
		plan_destroy(&candidate->plan);
	ctx_clear_error(ctx);
	return true;
}

struct change {
	const struct kept *kept; /* if it stays */
	struct candidate candidate; /* otherwise */
	bool has_failed;
};

static void change_commit(struct context *ctx, struct change *change, const struct options *options)
{
	if (!change->kept) {
		kept_commit(&change->candidate, true, !options->disabled);
		return;
	}
	keep_restore(ctx, change->kept, options);
	if (!(kept_status(ctx, change->kept).flags & PERFGROUP_STATUS_EXHAUSTED))
		device_switch(ctx, change->kept->ids, change->kept->nr_ids,
			      options->disabled ? SWITCH_OFF : SWITCH_ON);
}

/* A group is replaced only once its successor has been made. */
int run_apply(struct context *ctx, const struct options *options)
{
	const char *path = options_operand(ctx, options, "the file");
	const struct plan *neighbour = NULL;
	struct strbuf text = STRBUF(ctx);
	struct change *changes;
	struct kept_list list;
	struct config config;
	size_t nr_failed = 0;

	die_if_failed(ctx);
	if (!file_read(path, MAX_CONFIG, &text))
		die(ctx, "cannot read %s: %m", path);
	config_parse(ctx, &config, path, text.data, text.length, read_max_groups(ctx));
	kept_lock(ctx);
	kept_list_all(ctx, &list);
	changes = ctx_alloc(ctx, config.nr * sizeof(*changes));
	die_if_failed(ctx);
	for (size_t i = 0; i < config.nr; i++) {
		const struct config_line *line = &config.lines[i];
		struct change *change = &changes[i];

		ctx_set_where(ctx, line->where);
		change->kept = find_unchanged(ctx, &list, line);
		if (!change->kept)
			keep_prepare(ctx, &change->candidate, line->name, &line->options,
				     neighbour);
		change->has_failed = line_has_failed(ctx, &change->candidate);
		if (!change->kept && !change->has_failed && !line->options.disabled)
			neighbour = &change->candidate.plan;
	}
	for (size_t i = 0; i < config.nr; i++) {
		ctx_set_where(ctx, config.lines[i].where);
		if (!changes[i].has_failed)
			change_commit(ctx, &changes[i], &config.lines[i].options);
		if (!changes[i].has_failed && !line_has_failed(ctx, NULL))
			continue;
		nr_failed++;
		ctx_note(ctx, "'%s' has not been applied", config.lines[i].name);
	}
	return nr_failed ? EXIT_TROUBLE : 0;
}

int run_restore(struct context *ctx, const struct options *options)
{
	struct kept_list list;
	int status = 0;

	options_operand(ctx, options, NULL);
	kept_lock(ctx);
	kept_list_all(ctx, &list);
	for (const struct kept *kept = list.kept; kept && kept < list.kept + list.nr; kept++) {
		struct description desc;
		struct options made;

		if (kept_is_ours(kept) && !kept_describe(ctx, kept, &desc) &&
		    config_parse_arguments(ctx, &made, &desc.arguments) &&
		    !keep_restore(ctx, kept, &made))
			status = EXIT_TROUBLE;
		if (line_has_failed(ctx, NULL))
			status = EXIT_TROUBLE;
	}
	return status;
}
