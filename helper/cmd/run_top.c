// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup top */
#include "cmd/follow.h"
#include "cmd/option_parser.h"
#include "plan/create.h"
#include "plan/init.h"
#include "run/keyboard.h"
#include "cmd/replay.h"
#include "cmd/subcommands.h"
#include "format/top.h"
#include "kernel/kept.h"

#define DEFAULT_EVENTS "cpu-clock,wait-clock,cs,faults,cycles,instructions"

static bool top_take_input(void *data)
{
	struct outlet *outlet = data;
	char key = keyboard_read();

	if (key && key != KEY_QUIT)
		top_take_key(&outlet->output, key);
	return key == KEY_QUIT;
}

static void top_make_groups(struct context *ctx, struct plan *plan, struct options *options)
{
	bool by_default = !options->spec.expressions.nr && !options->spec.metric_names.nr;
	struct plan_spec spec;

	if (by_default) {
		strvec_add(ctx, &options->spec.expressions, DEFAULT_EVENTS);
		strvec_add(ctx, &options->spec.filters, "");
	}
	options->counts = true;
	options->spec.per_process |= !options->spec.per_thread && !options->spec.cgroups.nr &&
				     !options->spec.cgroup_regex;
	spec = settings_for_plan(options);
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
	bool misplaced = options->spec.all_cpus || options->spec.cpu_list ||
			 options->spec.nr_pids || options->spec.cgroup_regex ||
			 options->spec.per_thread || options->spec.per_process ||
			 options->spec.metric_names.nr;
	struct kept kept = {};

	for (size_t i = 0; i < options->spec.filters.nr; i++)
		misplaced |= *options->spec.filters.item[i];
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
	struct session_extra extra = {};
	struct outlet outlet;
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
	config.selection = selection;
	config.selection.can_slow = is_kept;
	loop_take_signals(ctx, false, own.timeout);
	if (!outlet_open(ctx, &outlet, &config, &plan.desc, OUTPUT_TIMED) &&
	    top_is_redrawn(&outlet.output))
		extra = (struct session_extra){ .attend = top_take_input,
						.data = &outlet,
						.fd = keyboard_open(ctx) };
	return follow_stream(&outlet, extra, is_kept ? NULL : &plan);
}
