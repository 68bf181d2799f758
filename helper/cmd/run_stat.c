// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup stat */
#include <unistd.h>

#include "cmd/perf_options.h"
#include "cmd/subcommands.h"
#include "cmd/warnings.h"
#include "kernel/device.h"
#include "kernel/rotation.h"
#include "plan/cgroup_path.h"
#include "plan/create.h"
#include "plan/group_request.h"
#include "plan/init.h"
#include "plan/resctrl_events.h"
#include "plan/restore.h"
#include "run/command.h"
#include "run/input.h"
#include "run/session.h"
#include "run/signals.h"

static void stat_check(struct context *ctx, const struct options *options)
{
	if (options->repeat && !options->command)
		die(ctx, "-r needs a command to repeat");
	if (options->repeat && (options->spec.interval || options->spec.per_thread))
		die(ctx, "-r summarises totals, so it cannot have -I or --per-thread");
	if (options->repeat && options->spec.per_process)
		die(ctx, "-r cannot have --per-process: each run has other processes");
	if (options->start_disabled && !options->control)
		die(ctx, "-D -1 needs --control, or nothing would start the count");
	if (options->output.max_intervals && !options->spec.interval)
		die(ctx, "--interval-count needs -I");
	if (options->output.as_perf && options->command &&
	    perf_option_refuse(ctx, options->command[0]))
		die_if_failed(ctx);
}

static void note_counters(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_groups; i++) {
		const struct group_request *group = &plan->groups[i];

		for (size_t j = 0; j < group->nr; j++) {
			const struct counter *counter = group->members[j].counter;
			const char *cpus = counter->cpus ?: plan->spec.cpu_list;
			uint32_t flags = group->uapi[j].flags;

			ctx_note(
				plan->ctx,
				"%s group %zu: %s: pmu=%s type=%u config=%#jx,%#jx,%#jx exclude_user=%d exclude_kernel=%d cpus=%s",
				group->adopt ? "real" : "loose", i, group->members[j].event->name,
				counter->pmu, counter->type, (uintmax_t)counter->config[0],
				(uintmax_t)counter->config[1], (uintmax_t)counter->config[2],
				!!(flags & PERFGROUP_MEMBER_EXCLUDE_USER),
				!!(flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL), cpus ?: "all");
		}
	}
}

/* Topology is read only if it will be used, since a large machine has thousands of files. */
static void describe_run(struct plan *plan, const struct options *options)
{
	struct description *desc = &plan->desc;
	bool wanted = options->output.topology || streq(options->format, "raw");

	for (size_t i = 0; options->output.per_cpu && i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];

		wanted |= counter_is_shared(event->counters) || event->counters->per_core;
		if (event->counters->per_core && !options->shows_threads)
			die(plan->ctx,
			    "%s has percore: with -A give --percore-show-thread, or use --per-core",
			    event->name);
	}
	if (wanted && (plan->request.target == PERFGROUP_TARGET_CPUS || plan_has_resctrl(plan)))
		topology_read(plan->ctx, &desc->topology);
	desc->command.item = options->command;
	while (options->command && options->command[desc->command.nr])
		desc->command.nr++;
}

/*
 * Perf gives the first cgroup to the first event, and so on, and counts any further events on the
 * whole host. A first -G with only one name also stands for the other events before it.
 * Returns nothing for the lines that perf refuses, which then have rows for every pair.
 */
static struct strvec pair_cgroups(struct plan *plan, const struct options *options)
{
	const size_t *positions = options->cgroup_positions;
	const struct strvec *names = &options->spec.cgroups;
	struct strvec paired = {};

	if (plan->request.split != PERFGROUP_SPLIT_CGROUPS || options->spec.cgroup_regex ||
	    !positions[0] || names->nr > plan->events.nr)
		return paired;
	for (size_t i = 0; i < plan->events.nr; i++) {
		const char *name = i < names->nr ? names->item[i] : "";

		if (!*name && plan->events.event[i].list < positions[0] &&
		    (names->nr == 1 || positions[1] != positions[0]))
			name = names->item[0];
		strvec_add(plan->ctx, &paired, name);
	}
	/* The root cgroup's counts are the host's. */
	if (strvec_has(&paired, "")) {
		plan->spec.cgroups = (struct strvec){};
		for (size_t i = 0; i <= names->nr; i++)
			strvec_add(plan->ctx, &plan->spec.cgroups,
				   i < names->nr ? names->item[i] : "/");
		plan->desc.cgroups = plan->spec.cgroups;
	}
	return paired;
}

static void start_counting(struct session *session, const struct options *options)
{
	uint64_t now;

	monitor_switch(loop.monitor, true);
	now = reader_enable(&session->reader, options->command);
	die_if_failed(session->reader.ctx);
	loop_count(session->reader.desc, now_ns() - now + (session->reader.start.time_ns ?: now));
}

/* Returns false if the count is over before it began. */
static bool wait_to_start(struct session *session, const struct options *options)
{
	if (!loop_await_start(options->delay)) {
		ctx_note(session->reader.ctx, "nothing was counted: it ended %s",
			 options->delay ? "within the delay of -D" :
					  "before --control said enable");
		return false;
	}
	start_counting(session, options);
	return true;
}

/* Returns NOT_ENDED if it never began. */
static enum ending stat_count(struct session *session, const struct options *options)
{
	bool waits = options->delay || options->start_disabled;
	enum ending ending;

	reader_take_baseline(&session->reader);
	die_if_failed(session->reader.ctx);
	if (!waits)
		start_counting(session, options);
	if (!command_release() || (waits && !wait_to_start(session, options))) {
		loop_stop_counting();
		session_free(session);
		return NOT_ENDED;
	}
	ending = session_run(session);
	loop_stop_counting();
	session_close(session, true, command_times());
	return ending;
}

/* Returns the exit status, and sets @stop if no run is to follow. */
static int run_once(struct plan *plan, const struct options *options,
		    const struct output_config *config, struct outlet *outlet, uint32_t run,
		    bool *stop)
{
	const struct description *desc = &plan->desc;
	static bool said_rotation;
	struct session session;
	enum ending ending;
	bool timed;
	int status;

	if (options->command)
		plan->command_pid = command_fork(options->command);
	plan_create(plan);
	die_if_failed(plan->ctx);
	if (options->verbose && run <= 1)
		note_counters(plan);
	/* A raw file keeps the CPUs of threads and cgroups, and tasks' rows by socket need them. */
	plan->desc.compact = desc->split && (streq(options->format, "raw") ||
					     (plan->spec.per_cpu && !desc->per_cpu));
	loop.monitor = monitor_open(plan, &session.reader);
	die_if_failed(plan->ctx);
	timed = desc->interval || description_is_sampled(desc);
	if (run <= 1)
		outlet_open(plan->ctx, outlet, config, desc,
			    (timed ? OUTPUT_TIMED | OUTPUT_FOLLOWED : 0) |
				    (desc->interval && !options->command ? OUTPUT_MAY_REDRAW : 0));
	die_if_failed(plan->ctx);
	session_open(&session, outlet, timed || desc->split);
	die_if_failed(plan->ctx);
	plan_brief_reader(plan, &session.reader);
	session.reader.start.run = run;
	if (plan->request.flags & PERFGROUP_CREATE_ON_EXEC)
		session.reader.start.flags |= START_COMMAND;

	ending = stat_count(&session, options);
	loop_close_monitor();
	/* Without any counts, the file of -o stays as it was. */
	if (!ending && run <= 1 && config->path)
		outlet_discard(outlet);
	outlet_flush(outlet);
	loop_drain();
	if (!said_rotation)
		said_rotation = rotation_note_if_denied(plan->ctx, desc, options->spec.rotate);
	plan_destroy(plan);
	die_if_failed(plan->ctx);
	status = command_finish(ending, session.reader.start.flags & START_COMMAND &&
						plan->request.flags & PERFGROUP_CREATE_INHERIT);
	*stop = !ending || !command_may_repeat();
	if (options->output.as_perf && ending == ENDED_BY_TIMEOUT)
		return 0;
	return status ?: ending || options->output.as_perf ? 0 : EXIT_TROUBLE;
}

/* Returns false, after a note, if it has failed. */
static bool run_hook(struct context *ctx, const char *option, const char *script)
{
	int status = script ? command_run_hook(script) : 0;

	die_if_failed(ctx);
	if (status)
		ctx_note(ctx, "the command of %s failed, with status %d", option, status);
	return !status;
}

/* A shell leaves a loop or a script only if we end by SIGINT too, and not for a status of 130. */
static void pass_interrupt(struct context *ctx)
{
	if (!command_was_interrupted())
		return;
	if (ctx_error(ctx))
		message_print(NULL, ctx_message(ctx));
	loop_drain();
	signals_end_by(SIGINT);
}

int run_stat(struct context *ctx, const struct options *options)
{
	struct output_config config;
	struct plan_spec spec;
	struct outlet outlet;
	struct plan plan;
	struct input input;
	bool stop = false;
	uint32_t run = 0;
	int status = 0;

	stat_check(ctx, options);
	config = settings_for_output(ctx, options);
	config.stdin_is_read = options->command;
	if (options->output.as_perf && !options->output.path && !options->log_fd)
		config.fd = STDERR_FILENO;
	input = input_mark();
	loop.control = control_open(ctx, options->control);
	die_if_failed(ctx);
	spec = settings_for_plan(options);
	spec.reads_resctrl = true;
	spec.keep_refused = options->output.as_perf;
	/* Perf has rows for each cgroup that matches at the start, also while that is idle. */
	if (options->output.as_perf && spec.cgroup_regex)
		cgroup_paths_add_matching(ctx, &spec.cgroups, spec.cgroup_regex);
	plan_init(ctx, &plan, &spec);
	die_if_failed(ctx);
	describe_run(&plan, options);
	if (options->output.as_perf && config.format->traits & FORMAT_PERFS &&
	    !options->output.metric_only)
		config.event_cgroups = pair_cgroups(&plan, options);
	device_open(ctx);
	die_if_failed(ctx);
	/* No signal may end it with a group left in resctrl. */
	loop_take_signals(ctx, options->command || plan_has_resctrl(&plan), options->timeout);
	die_if_failed(ctx);
	if (options->command)
		command_init();
	do {
		if (!run_hook(ctx, "--pre", options->pre)) {
			if (!run)
				die(ctx, "nothing was counted");
			run++;
			status = EXIT_TROUBLE;
			stop = true;
			break;
		}
		if (run)
			input_rewind(ctx, &input);
		status = run_once(&plan, options, &config, &outlet, options->repeat ? ++run : 0,
				  &stop);
		if (!run_hook(ctx, "--post", options->post)) {
			status = status ?: EXIT_TROUBLE;
			stop = true;
		}
		/* Perf repeats a command that fails. */
		stop |= status && !options->output.as_perf;
	} while (run < options->repeat && !stop);
	if (options->repeat && stop)
		ctx_note(ctx, "stopped in run %u of %ju, so there is no summary", run,
			 (uintmax_t)options->repeat);
	else if (options->repeat)
		outlet_summarise_runs(&outlet);
	if (!warnings_close(&outlet) && !status)
		status = EXIT_TROUBLE;
	pass_interrupt(ctx);
	return status;
}
