// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup stat */
#include <poll.h>

#include "cli/session.h"
#include "cli/subcommands.h"
#include "lib/device.h"

/* Up to this interval, nobody notices the wait for the next multiple of it. */
#define COMMON_GRID_NS (10 * NS_PER_MS)

static void stat_check(struct context *ctx, const struct options *options)
{
	if (options->repeat && !options->command)
		die(ctx, "-r needs a command to repeat");
	if (options->repeat && (options->interval || options->per_thread))
		die(ctx, "-r summarises totals, so it cannot have -I or --per-thread");
	if (options->interval_count && !options->interval)
		die(ctx, "--interval-count needs -I");
}

/*
 * Short intervals tick at multiples of the interval, so that all groups on the host share
 * their timer interrupts; the first tick is then only the baseline. Long intervals, and a
 * command, of which nothing may be left out, tick from the moment of enabling.
 */
static void start_counting(struct session *session, const struct options *options)
{
	const struct description *desc = session->desc;
	bool common = desc->interval && desc->interval <= COMMON_GRID_NS && !options->command;
	struct record_start *start = &session->start;
	struct perfgroup_status status;

	device_enable(session->ctx, desc->groups[0].id, common ? 0 : PERFGROUP_ENABLE_ORIGIN_NOW,
		      0);
	device_status(session->ctx, desc->groups[0].id, &status);
	for (size_t i = 1; i < desc->nr_groups; i++)
		device_enable(session->ctx, desc->groups[i].id, 0, status.origin_ns);
	die_if_failed(session->ctx);
	start->origin_ns = status.origin_ns;
	start->time_ns = status.origin_ns;
	/* Enabling many groups can also take longer than an interval. */
	if (desc->interval && !options->command &&
	    now_ns() - start->origin_ns >= desc->interval / 2) {
		start->tick = (now_ns() - start->origin_ns) / desc->interval + 1;
		start->baseline_tick = start->tick;
		start->time_ns += start->tick * desc->interval;
	}
	if (options->timeout)
		session->deadline = start->time_ns + options->timeout;
}

/* Waits, without counting, for a signal or the command's end. */
static enum ending wait_until(struct session *session, uint64_t end)
{
	for (uint64_t now; (now = now_ns()) < end;) {
		if (session->command && workload_has_ended(session->command))
			return ENDED_BY_TARGET;
		poll(&(struct pollfd){ .fd = signals_fd(session->ctx), .events = POLLIN }, 1,
		     (int)min_u64((end - now) / NS_PER_MS + 1, 1000));
		session->signal = signals_take(session->ctx);
		if (session->signal)
			return ENDED_BY_SIGNAL;
	}
	return ENDED_BY_TIMEOUT;
}

/* Returns false if the count is over before it began. */
static bool wait_to_start(struct session *session, uint64_t ns)
{
	if (wait_until(session, now_ns() + ns) == ENDED_BY_TIMEOUT)
		return true;
	ctx_note(session->ctx, "nothing was counted: it ended within the delay of -D");
	return false;
}

static enum ending stat_count(struct session *session, const struct options *options, bool *ran)
{
	struct workload *command = session->command;
	enum ending ending;

	session_read(session, RECORD_BASELINE);
	if (!options->delay)
		start_counting(session, options);
	*ran = (!command || workload_release(session->ctx, command, options->command)) &&
	       wait_to_start(session, options->delay);
	if (!*ran) {
		session_free(session);
		return session->signal ? ENDED_BY_SIGNAL : ENDED_BY_TARGET;
	}
	if (options->delay)
		start_counting(session, options);
	session_start(session);
	ending = command && workload_has_ended(command) ? ENDED_BY_TARGET : session_run(session);
	for (size_t i = 0; i < session->desc->nr_groups; i++)
		device_disable(session->ctx, session->desc->groups[i].id);
	session_close(session, true);
	return ending;
}

/* Returns the exit status, and sets @stop if no run is to follow. */
static int run_once(struct plan *plan, const struct options *options,
		    const struct output_config *config, struct output *output, uint32_t run,
		    bool *stop)
{
	const struct description *desc = &plan->desc;
	static struct workload command;
	struct session session;
	enum ending ending;
	bool timed, ran;

	if (options->command) {
		workload_prepare(plan->ctx, &command, options->command);
		plan->command_pid = command.pid;
	}
	plan_create(plan);
	die_if_failed(plan->ctx);
	timed = desc->interval || description_is_sampled(desc);
	if (run <= 1)
		output_open(plan->ctx, output, config, desc,
			    (timed ? OUTPUT_TIMED : 0) |
				    (desc->interval && !options->command ? OUTPUT_MAY_REDRAW : 0));
	session_open(&session, output, timed || desc->split);
	session.command = options->command ? &command : NULL;
	session.follows_target = options->nr_pids;
	session.start.run = run;
	if (plan->request.flags & PERFGROUP_CREATE_ON_EXEC)
		session.start.flags |= START_COMMAND;

	ending = stat_count(&session, options, &ran);
	output_flush(output);
	plan_destroy(plan);
	die_if_failed(plan->ctx);
	/* If the tasks of -p have ended before the command, wait for that too. */
	if (ran && options->command && ending == ENDED_BY_TARGET)
		ending = wait_until(&session, session.deadline ?: UINT64_MAX);
	*stop = !ran || ending != ENDED_BY_TARGET;
	if (!options->command)
		return 0;
	if (workload_has_ended(&command))
		return command.status;
	workload_end(plan->ctx, &command, session.signal);
	if (ending == ENDED_BY_TIMEOUT)
		return EXIT_TIMEOUT;
	return ending == ENDED_BY_SIGNAL ? command.status : 0;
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
	spec = settings_for_plan(ctx, options);
	plan_init(ctx, &plan, &spec);
	device_open(ctx);
	die_if_failed(ctx);
	signals_fd(ctx);
	do
		status = run_once(&plan, options, &config, &output, options->repeat ? ++run : 0,
				  &stop);
	while (run < options->repeat && !status && !stop);
	if (options->repeat && (status || stop))
		ctx_note(ctx, "stopped in run %u of %ju, so there is no summary", run,
			 (uintmax_t)options->repeat);
	else if (options->repeat)
		output_summarise_runs(&output);
	return output_close(&output) || status ? status : EXIT_TROUBLE;
}
