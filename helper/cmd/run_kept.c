// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup create, read, watch, enable, disable and delete */
#include "cmd/follow.h"
#include "cmd/keep.h"
#include "cmd/option_parser.h"
#include "cmd/replay.h"
#include "cmd/trigger.h"
#include "cmd/warnings.h"
#include "cmd/subcommands.h"
#include "kernel/device.h"
#include "kernel/rotation.h"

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
	if (options->output.topology || options->output.per_cpu || streq(options->format, "raw") ||
	    trigger_is_wanted(options))
		topology_read(ctx, &desc->topology);
	die_if_failed(ctx);
	return kept;
}

int run_create(struct context *ctx, const struct options *options)
{
	struct candidate candidate;

	keep_prepare(ctx, &candidate, options_operand(ctx, options, "the name"), options, NULL);
	die_if_failed(ctx);
	kept_commit(&candidate, false, !options->disabled);
	return 0;
}

int run_read(struct context *ctx, const struct options *options)
{
	struct output_config config;
	struct session session;
	struct outlet outlet;
	struct description desc;
	struct kept kept;

	config = settings_for_output(ctx, options);
	kept = look_up_and_describe(ctx, options, &desc);
	desc.interval = 0;
	for (size_t i = 0; i < desc.nr_groups; i++)
		desc.groups[i].sampled = false;
	if (!outlet_open(ctx, &outlet, &config, &desc, 0))
		session_open(&session, &outlet, false);
	die_if_failed(ctx);
	session.reader.start.time_ns = desc.start;
	session.reader.start.lost = kept_status(ctx, &kept).lost;
	reader_start(&session.reader);
	session_close(&session, true, NULL);
	die_if_failed(ctx);
	rotation_note_if_denied(ctx, &desc, false);
	return warnings_close(&outlet) ? 0 : EXIT_TROUBLE;
}

/* Only the compact stream says on which CPU a thread's or cgroup's counts fell. */
static bool watch_needs_cpus(const struct options *options, const struct description *desc)
{
	bool is_slow = options->spec.interval && options->spec.interval != desc->interval;

	if (!desc->split)
		return false;
	if (trigger_is_wanted(options) || (streq(options->format, "raw") && !is_slow))
		return true;
	return (options->output.per_cpu || options->output.topology || options->spec.cpu_list) &&
	       !description_has_cpus(desc) && !streq(options->format, "raw");
}

int run_watch(struct context *ctx, const struct options *options)
{
	struct output_config config = settings_for_output(ctx, options);
	struct session_extra extra = {};
	struct description desc;
	struct outlet outlet;

	look_up_and_describe(ctx, options, &desc);
	desc.compact = watch_needs_cpus(options, &desc);
	config.selection = options_selection(options);
	/* A trigger's files have every tick, whatever the interval of the rows that it tests. */
	config.selection.can_slow = !trigger_is_wanted(options) && !desc.compact;
	loop_take_signals(ctx, false, options->timeout);
	if (trigger_is_wanted(options))
		extra = trigger_open(ctx, options, &outlet, &config, &desc);
	else
		outlet_open(ctx, &outlet, &config, &desc,
			    OUTPUT_TIMED | OUTPUT_FOLLOWED |
				    (desc.interval ? OUTPUT_MAY_REDRAW : 0));
	return follow_stream(&outlet, extra, NULL);
}

int run_enable(struct context *ctx, const struct options *options)
{
	struct kept kept = look_up(ctx, options);

	device_switch(ctx, kept.ids, kept.nr_ids, SWITCH_ON);
	return 0;
}

int run_disable(struct context *ctx, const struct options *options)
{
	struct kept kept = look_up(ctx, options);

	device_switch(ctx, kept.ids, kept.nr_ids, SWITCH_OFF);
	return 0;
}

int run_delete(struct context *ctx, const struct options *options)
{
	struct kept kept = look_up(ctx, options);

	kept_delete(ctx, &kept);
	return 0;
}
