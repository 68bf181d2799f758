// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup stat */
#include <poll.h>

#include "lib/device.h"
#include "lib/plan/plan.h"
#include "report/repeat.h"
#include "cli/session.h"
#include "cli/subcommands.h"

/* Up to this, waiting for a tick of the host's common grid costs nothing that one notices. */
#define COMMON_GRID_NS (10 * NS_PER_MS)

static void check(const struct options *options)
{
	if (options->repeat && !options->command)
		die("-r needs a command to repeat");
	if (options->repeat && (options->interval || options->per_thread))
		die("-r summarises totals, so it cannot have -I or --per-thread");
	if (options->interval_count && !options->interval)
		die("--interval-count needs -I");
}

/*
 * Short intervals use the grid that all groups share, and with it their timer
 * interrupts; their first tick is then the baseline. Long ones, and a command,
 * of which nothing may be left out, start their grid at the enable.
 */
static void start_counting(struct session *session, const struct options *options)
{
	const struct layout *layout = session->layout;
	bool common = layout->interval && layout->interval <= COMMON_GRID_NS && !options->command;
	struct record_start *start = &session->start;
	struct perfgroup_status status;

	device_enable(layout->groups[0].id, common ? 0 : PERFGROUP_ENABLE_ORIGIN_NOW, 0);
	device_status(layout->groups[0].id, &status);
	for (size_t i = 1; i < layout->nr_groups; i++)
		device_enable(layout->groups[i].id, 0, status.origin_ns);
	start->origin_ns = status.origin_ns;
	start->time_ns = status.origin_ns;
	/* Enabling many groups can also take longer than an interval. */
	if (layout->interval && !options->command &&
	    now_ns() - start->origin_ns >= layout->interval / 2) {
		start->tick = (now_ns() - start->origin_ns) / layout->interval + 1;
		start->baseline_tick = start->tick;
		start->time_ns += start->tick * layout->interval;
	}
	if (options->timeout)
		session->deadline = start->time_ns + options->timeout;
}

/* Waits, without counting, for a signal or the command's end. */
static enum ending wait_until(struct session *session, uint64_t end)
{
	for (uint64_t now; (now = now_ns()) < end;) {
		if (session->command && command_has_ended(session->command))
			return ENDED_BY_TARGET;
		poll(&(struct pollfd){ .fd = signals_fd(), .events = POLLIN }, 1,
		     (int)min_u64((end - now) / NS_PER_MS + 1, 1000));
		session->signal = signals_take();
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
	note("nothing was counted: it ended within the delay of -D");
	return false;
}

static enum ending count(struct session *session, const struct options *options, bool *ran)
{
	struct command *command = session->command;
	enum ending ending;

	session_read(session, RECORD_BASELINE);
	if (!options->delay)
		start_counting(session, options);
	*ran = (!command || command_release(command, options->command)) &&
	       wait_to_start(session, options->delay);
	if (!*ran)
		return session->signal ? ENDED_BY_SIGNAL : ENDED_BY_TARGET;
	if (options->delay)
		start_counting(session, options);
	session_start(session);
	ending = command && command_has_ended(command) ? ENDED_BY_TARGET : session_run(session);
	for (size_t i = 0; i < session->layout->nr_groups; i++)
		device_change(PERFGROUP_IOC_DISABLE, session->layout->groups[i].id);
	session_close(session, true);
	return ending;
}

/* Returns the exit status, and sets @stop if no run is to follow. */
static int run_once(struct plan *plan, struct output *output, uint32_t run, bool *stop)
{
	const struct options *options = plan->options;
	const struct layout *layout = &plan->layout;
	static struct command command;
	struct session session;
	enum ending ending;
	bool timed, ran;

	if (options->command) {
		command_prepare(&command, options->command);
		plan->command_pid = command.pid;
	}
	plan_create(plan);
	timed = layout->interval || layout_is_sampled(layout);
	if (run <= 1)
		output_open(output, layout, options, timed, layout->interval && !options->command);
	session_open(&session, layout, output, timed || layout->split);
	session.command = options->command ? &command : NULL;
	session.follows_target = options->nr_pids;
	session.start.run = run;
	if (plan->request.flags & PERFGROUP_CREATE_ON_EXEC)
		session.start.flags |= START_COMMAND;

	ending = count(&session, options, &ran);
	output_flush(output);
	plan_destroy(plan);
	/* The tasks of -p may have ended first. */
	if (ran && options->command && ending == ENDED_BY_TARGET)
		ending = wait_until(&session, session.deadline ?: UINT64_MAX);
	*stop = !ran || ending != ENDED_BY_TARGET;
	if (!options->command)
		return 0;
	if (command_has_ended(&command))
		return command.status;
	command_end(&command, session.signal);
	if (ending == ENDED_BY_TIMEOUT)
		return EXIT_TIMEOUT;
	return ending == ENDED_BY_SIGNAL ? command.status : 0;
}

int run_stat(const struct options *options)
{
	static struct output output;
	static struct plan plan;
	bool stop = false;
	uint32_t run = 0;
	int status;

	check(options);
	output_init(&output, options);
	plan_init(&plan, options);
	device_fd();
	signals_fd();
	do
		status = run_once(&plan, &output, options->repeat ? ++run : 0, &stop);
	while (run < options->repeat && !status && !stop);
	if (options->repeat && (status || stop))
		note("stopped in run %u of %u, so there is no summary", run, options->repeat);
	else if (options->repeat)
		repeat_print(&output);
	return output_close(&output) || status ? status : EXIT_TROUBLE;
}
