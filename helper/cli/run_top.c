// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup top */
#include "cli/keyboard.h"
#include "cli/replay.h"
#include "cli/session.h"
#include "cli/subcommands.h"
#include "format/top.h"
#include "lib/device.h"
#include "lib/kept.h"

#define DEFAULT_EVENTS "cpu-clock,cs,faults,cycles,instructions"

static bool top_take_input(struct session *session)
{
	char key = keyboard_read();

	if (key && key != KEY_QUIT) {
		top_take_key(session->output, key);
		output_flush(session->output);
	}
	return key == KEY_QUIT;
}

static bool defines_ipc(const struct strvec *metrics)
{
	for (size_t i = 0; i < metrics->nr; i++) {
		if (!strncasecmp(metrics->item[i], "IPC", 3) && strchr(" =", metrics->item[i][3]))
			return true;
	}
	return false;
}

/* Adds the metric IPC, if instructions and cycles are counted with the same modifiers. */
static void top_add_ipc(struct context *ctx, struct strvec *metrics, const struct description *desc)
{
	const struct description_event *first = desc->events, *end = first + desc->nr_events;

	for (const struct description_event *work = first; work < end; work++) {
		if (work->absent || !starts_with(work->name, "instructions"))
			continue;
		for (const struct description_event *time = first; time < end; time++) {
			const char *name = time->name + (starts_with(time->name, "cpu-") ? 4 : 0);

			/* Names lack the modifiers of their braces. */
			if (work->group != time->group && (work->braced || time->braced))
				continue;
			if (starts_with(name, "cycles") &&
			    streq(name + strlen("cycles"), work->name + strlen("instructions")) &&
			    !defines_ipc(metrics) && !defines_ipc(&desc->metrics))
				strvec_add(ctx, metrics,
					   ctx_printf(ctx, "IPC=%s / %s", work->name, time->name));
		}
	}
}

static void top_make_groups(struct context *ctx, struct plan *plan, struct options *options)
{
	bool by_default = !options->expressions.nr && !options->metric_names.nr;
	struct plan_spec spec;

	if (by_default) {
		strvec_add(ctx, &options->expressions, DEFAULT_EVENTS);
		strvec_add(ctx, &options->filters, "");
	}
	options->counts = true;
	options->per_process |= !options->per_thread && !options->cgroups.nr &&
				!options->cgroup_regex;
	spec = settings_for_plan(ctx, options);
	spec.default_interval = NS_PER_SEC;
	if (!plan_init(ctx, plan, &spec)) {
		for (size_t i = 0; i < plan->events.nr; i++)
			plan->events.event[i].optional |= by_default;
		plan_create(plan);
	}
}

/* Returns the rows to show. Unless -I says otherwise, each adds up a second or so. */
static struct selection top_find_groups(struct context *ctx, struct description *desc,
					const struct options *options)
{
	struct selection selection = options_selection(options);
	bool misplaced = options->all_cpus || options->cpu_list || options->nr_pids ||
			 options->cgroup_regex || options->per_thread || options->per_process ||
			 options->metric_names.nr;
	struct kept kept = {};

	for (size_t i = 0; i < options->filters.nr; i++)
		misplaced |= *options->filters.item[i];
	if (misplaced)
		die(ctx, "a kept group counts what it was made to: choose with -e, -G and -I only");
	if (!kept_find(ctx, options_operand(ctx, options, "the name"), &kept) &&
	    !kept_describe(ctx, &kept, desc) && !selection.interval && desc->interval)
		selection.interval = max_u64(NS_PER_SEC / desc->interval, 1) * desc->interval;
	return selection;
}

int run_top(struct context *ctx, const struct options *options)
{
	struct options own = *options;
	struct selection selection = {};
	bool is_kept = own.operands.nr;
	struct output_config config;
	struct session session;
	struct output output;
	struct plan plan = {};

	if (is_kept)
		selection = top_find_groups(ctx, &plan.desc, &own);
	else
		top_make_groups(ctx, &plan, &own);
	die_if_failed(ctx);
	if (!plan.desc.interval)
		die(ctx, "top shows intervals, which a :S group does not have");
	config = settings_for_output(ctx, &own);
	config.format = &format_top;
	config.may_go_live = false;
	config.io = &supervisor_io;
	config.selection = selection;
	config.selection.can_slow = is_kept && device_has(ctx, PERFGROUP_EXTENSION_EVERY);
	top_add_ipc(ctx, &config.metrics, &plan.desc);

	supervisor_init(ctx, false, own.timeout);
	output_open(ctx, &output, &config, &plan.desc, OUTPUT_TIMED);
	session_open(&session, &output, true);
	session.follows_target = is_kept || own.nr_pids;
	if (top_is_redrawn(&output)) {
		session.input_fd = keyboard_open(ctx);
		session.take_input = top_take_input;
	}
	if (is_kept) {
		session_join(&session);
	} else {
		session_read(&session, RECORD_BASELINE);
		reader_enable(&session.reader, &session.start, false);
	}
	session_start(&session);
	supervisor_count(NULL, now_ns());
	session_run(&session);
	session_close(&session, session_target_is_gone(&session));
	if (!output_close(&output))
		return EXIT_TROUBLE;
	if (session.deleted)
		die(ctx, "'%s' has been deleted or replaced", own.operands.item[0]);
	return 0;
}
