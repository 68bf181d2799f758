// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup stat */
#include "cli/session.h"
#include "cli/subcommands.h"
#include "lib/device.h"
#include "lib/rotation.h"

static void stat_check(struct context *ctx, const struct options *options)
{
	if (options->repeat && !options->command)
		die(ctx, "-r needs a command to repeat");
	if (options->repeat && (options->interval || options->per_thread))
		die(ctx, "-r summarises totals, so it cannot have -I or --per-thread");
	if (options->interval_count && !options->interval)
		die(ctx, "--interval-count needs -I");
}

static void start_counting(struct session *session, const struct options *options)
{
	uint64_t now = reader_enable(&session->reader, &session->start, options->command);

	die_if_failed(session->ctx);
	supervisor_count(session->desc, now_ns() - now + (session->start.time_ns ?: now));
}

/* Returns false if the count is over before it began. */
static bool wait_to_start(struct session *session, uint64_t ns)
{
	if (!ns || !supervisor_wait(now_ns() + ns))
		return true;
	ctx_note(session->ctx, "nothing was counted: it ended within the delay of -D");
	return false;
}

/* Returns NOT_ENDED if it never began. */
static enum ending stat_count(struct session *session, const struct options *options)
{
	enum ending ending;

	session_read(session, RECORD_BASELINE);
	if (!options->delay)
		start_counting(session, options);
	if (!supervisor_release() || !wait_to_start(session, options->delay)) {
		supervisor_stop_counting();
		session_free(session);
		return NOT_ENDED;
	}
	if (options->delay)
		start_counting(session, options);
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
	return status;
}

int run_stat(struct context *ctx, const struct options *options)
{
	struct output_config config;
	struct plan_spec spec;
	struct output output;
	struct plan plan;
	bool stop = false;
	uint32_t run = 0;
	int status;

	stat_check(ctx, options);
	config = settings_for_output(ctx, options);
	config.io = &supervisor_io;
	config.stdin_is_read = options->command;
	spec = settings_for_plan(ctx, options);
	plan_init(ctx, &plan, &spec);
	device_open(ctx);
	die_if_failed(ctx);
	supervisor_init(ctx, options->command, options->timeout);
	do
		status = run_once(&plan, options, &config, &output, options->repeat ? ++run : 0,
				  &stop);
	while (run < options->repeat && !status && !stop);
	if (options->repeat && (status || stop))
		ctx_note(ctx, "stopped in run %u of %ju, so there is no summary", run,
			 (uintmax_t)options->repeat);
	else if (options->repeat)
		output_summarise_runs(&output);
	if (!output_close(&output) && !status)
		status = EXIT_TROUBLE;
	supervisor_pass_interrupt();
	return status;
}
