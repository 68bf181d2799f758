// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup stat */
#include <unistd.h>

#include "cli/input.h"
#include "cli/perf_options.h"
#include "cli/session.h"
#include "cli/subcommands.h"
#include "format/as_perf.h"
#include "lib/device.h"
#include "lib/plan/group_request.h"
#include "lib/rotation.h"

static void stat_check(struct context *ctx, const struct options *options)
{
	if (options->repeat && !options->command)
		die(ctx, "-r needs a command to repeat");
	if (options->repeat && (options->interval || options->per_thread))
		die(ctx, "-r summarises totals, so it cannot have -I or --per-thread");
	if (options->repeat && options->per_process)
		die(ctx, "-r cannot have --per-process: each run has other processes");
	if (options->start_disabled && !options->control)
		die(ctx, "-D -1 needs --control, or nothing would start the count");
	if (options->interval_count && !options->interval)
		die(ctx, "--interval-count needs -I");
	if (options->as_perf && options->command && perf_option_refuse(ctx, options->command[0]))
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
	bool wanted = options->topology || streq(options->format, "raw");

	for (size_t i = 0; options->per_cpu && i < plan->events.nr; i++)
		wanted |= counter_is_shared(plan->events.event[i].counters);
	if (wanted && plan->request.target == PERFGROUP_TARGET_CPUS)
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
	const struct strvec *names = &options->cgroups;
	struct strvec paired = {};

	if (plan->request.split != PERFGROUP_SPLIT_CGROUPS || options->cgroup_regex ||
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
	uint64_t now = reader_enable(&session->reader, &session->start, options->command);

	die_if_failed(session->ctx);
	supervisor_count(session->desc, now_ns() - now + (session->start.time_ns ?: now));
}

/* Returns false if the count is over before it began. */
static bool wait_to_start(struct session *session, const struct options *options)
{
	if (!supervisor_await_start(options->delay)) {
		ctx_note(session->ctx, "nothing was counted: it ended %s",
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

	session_read(session, RECORD_BASELINE);
	if (!waits)
		start_counting(session, options);
	if (!supervisor_release() || (waits && !wait_to_start(session, options))) {
		supervisor_stop_counting();
		session_free(session);
		return NOT_ENDED;
	}
	session_start(session);
	ending = session_run(session);
	supervisor_stop_counting();
	session_close(session, true);
	return ending;
}

/* Returns the exit status, and sets @stop if no run is to follow. */
static int run_once(struct plan *plan, const struct options *options,
		    const struct output_config *config, struct output *output, uint32_t run,
		    bool *stop)
{
	const struct description *desc = &plan->desc;
	static bool said_rotation;
	struct session session;
	enum ending ending;
	bool timed;
	int status;

	if (options->command)
		plan->command_pid = supervisor_fork(options->command);
	plan_create(plan);
	die_if_failed(plan->ctx);
	if (options->verbose && run <= 1)
		note_counters(plan);
	timed = desc->interval || description_is_sampled(desc);
	if (run <= 1)
		output_open(plan->ctx, output, config, desc,
			    (timed ? OUTPUT_TIMED : 0) |
				    (desc->interval && !options->command ? OUTPUT_MAY_REDRAW : 0));
	session_open(&session, output, timed || desc->split);
	session.follows_target = options->nr_pids;
	session.start.run = run;
	if (plan->request.flags & PERFGROUP_CREATE_ON_EXEC)
		session.start.flags |= START_COMMAND;

	ending = stat_count(&session, options);
	/* Without any counts, the file of -o stays as it was. */
	output->closed |= !ending && run <= 1 && config->path;
	output_flush(output);
	if (!said_rotation)
		said_rotation = rotation_note_if_denied(plan->ctx, desc, options->rotate);
	plan_destroy(plan);
	die_if_failed(plan->ctx);
	status = supervisor_finish(ending, session.start.flags & START_COMMAND &&
						   plan->request.flags & PERFGROUP_CREATE_INHERIT);
	*stop = !ending || !supervisor_may_repeat();
	if (options->as_perf && ending == ENDED_BY_TIMEOUT)
		return 0;
	return status ?: ending ? 0 : EXIT_TROUBLE;
}

/* Returns false, after a note, if it has failed. */
static bool run_hook(struct context *ctx, const char *option, const char *script)
{
	int status = script ? supervisor_run_hook(script) : 0;

	if (status)
		ctx_note(ctx, "the command of %s failed, with status %d", option, status);
	return !status;
}

int run_stat(struct context *ctx, const struct options *options)
{
	struct output_config config;
	struct plan_spec spec;
	struct output output;
	struct plan plan;
	struct control control;
	struct input input;
	bool stop = false;
	uint32_t run = 0;
	int status = 0;

	stat_check(ctx, options);
	config = settings_for_output(ctx, options);
	config.io = &supervisor_io;
	config.stdin_is_read = options->command;
	if (options->as_perf && !options->path && !options->log_fd)
		config.fd = STDERR_FILENO;
	input = input_mark();
	control = control_open(ctx, options->control);
	spec = settings_for_plan(ctx, options);
	spec.keep_refused = options->as_perf;
	plan_init(ctx, &plan, &spec);
	die_if_failed(ctx);
	describe_run(&plan, options);
	if (options->as_perf && config.format == &format_as_perf && !options->metric_only)
		config.event_cgroups = pair_cgroups(&plan, options);
	device_open(ctx);
	die_if_failed(ctx);
	supervisor_init(ctx, options->command, options->timeout);
	supervisor_obey(control);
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
		status = run_once(&plan, options, &config, &output, options->repeat ? ++run : 0,
				  &stop);
		if (!run_hook(ctx, "--post", options->post)) {
			status = status ?: EXIT_TROUBLE;
			stop = true;
		}
		/* Perf repeats a command that fails. */
		stop |= status && !options->as_perf;
	} while (run < options->repeat && !stop);
	if (options->repeat && stop)
		ctx_note(ctx, "stopped in run %u of %ju, so there is no summary", run,
			 (uintmax_t)options->repeat);
	else if (options->repeat)
		output_summarise_runs(&output);
	if (!output_close(&output) && !status)
		status = EXIT_TROUBLE;
	supervisor_pass_interrupt();
	return status;
}
