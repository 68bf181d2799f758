// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup create, read, watch, enable, disable and delete */
#include "cli/keep.h"
#include "cli/replay.h"
#include "cli/session.h"
#include "cli/subcommands.h"
#include "lib/device.h"
#include "lib/rotation.h"

static struct kept look_up(struct context *ctx, const struct options *options)
{
	struct kept kept = {};

	kept_find(ctx, options_operand(ctx, options, "the name"), &kept);
	die_if_failed(ctx);
	return kept;
}

static struct kept look_up_and_describe(struct context *ctx, const struct options *options,
					struct description *desc)
{
	struct kept kept = look_up(ctx, options);

	kept_describe(ctx, &kept, desc);
	/* CPUs may have come online since it was made. */
	if (options->topology || options->per_cpu || streq(options->format, "raw") ||
	    trigger_is_wanted(options))
		topology_read(ctx, &desc->topology);
	die_if_failed(ctx);
	return kept;
}

int run_create(struct context *ctx, const struct options *options)
{
	struct candidate candidate;

	keep_prepare(ctx, &candidate, options_operand(ctx, options, "the name"), options, NULL);
	kept_commit(&candidate, false, !options->disabled);
	return 0;
}

int run_read(struct context *ctx, const struct options *options)
{
	struct output_config config;
	struct session session;
	struct output output;
	struct description desc;
	struct kept kept;

	config = settings_for_output(ctx, options);
	kept = look_up_and_describe(ctx, options, &desc);
	desc.interval = 0;
	for (size_t i = 0; i < desc.nr_groups; i++)
		desc.groups[i].sampled = false;
	output_open(ctx, &output, &config, &desc, 0);
	session_open(&session, &output, false);
	session.start.time_ns = desc.start;
	session.start.lost = kept_status(ctx, &kept).lost;
	session_start(&session);
	session_close(&session, true);
	rotation_note_if_denied(ctx, &desc, false);
	return output_close(&output) ? 0 : EXIT_TROUBLE;
}

int run_watch(struct context *ctx, const struct options *options)
{
	struct trigger *trigger = NULL;
	struct output_config config;
	struct session session;
	struct output output;
	struct description desc;
	struct kept kept;

	config = settings_for_output(ctx, options);
	kept = look_up_and_describe(ctx, options, &desc);
	config.io = &supervisor_io;
	config.selection = options_selection(options);
	/* A trigger's files have every tick, whatever the interval of the rows that it tests. */
	config.selection.can_slow = !trigger_is_wanted(options) &&
				    device_has(ctx, PERFGROUP_EXTENSION_EVERY);
	supervisor_init(ctx, false, options->timeout);
	if (trigger_is_wanted(options))
		trigger = trigger_open(ctx, options, &output, &config, &desc);
	else
		output_open(ctx, &output, &config, &desc,
			    OUTPUT_TIMED | (desc.interval ? OUTPUT_MAY_REDRAW : 0));
	session_open(&session, &output, true);
	session.trigger = trigger;
	session.follows_target = true;
	session_join(&session);
	session_start(&session);
	supervisor_count(NULL, now_ns());
	session_run(&session);
	session_close(&session, session_target_is_gone(&session));
	rotation_note_if_denied(ctx, &desc, false);
	if (!output_close(&output))
		return EXIT_TROUBLE;
	if (session.deleted)
		die(ctx, "'%s' has been deleted or replaced", kept.name);
	return 0;
}

int run_enable(struct context *ctx, const struct options *options)
{
	struct kept kept = look_up(ctx, options);

	kept_switch(ctx, &kept, true);
	return 0;
}

int run_disable(struct context *ctx, const struct options *options)
{
	struct kept kept = look_up(ctx, options);

	kept_switch(ctx, &kept, false);
	return 0;
}

int run_delete(struct context *ctx, const struct options *options)
{
	struct kept kept = look_up(ctx, options);

	kept_delete(ctx, &kept);
	return 0;
}
