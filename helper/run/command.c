// SPDX-License-Identifier: GPL-2.0-only
/* The runs of the measured command, and of the hooks round them. */
#include <signal.h>

#include "run/command.h"
#include "run/descendants.h"

/* A failure of ours must not leave the command behind. */
static void command_abandon(void)
{
	loop.rows = NULL;
	if (loop.command.pid && loop.command.gate >= 0)
		workload_cancel(&loop.command);
	if (!loop.command.pid)
		return;
	loop.ending = ENDED_BY_LIMIT;
	loop_await_command();
}

/**
 * command_init() - before the first run
 */
void command_init(void)
{
	descendants_adopt();
	atexit(command_abandon);
}

/**
 * command_run_hook() - run a shell command before or after a run, and wait for it
 *
 * What it leaves running is not adopted, so it is not taken for the command's, nor ended with it.
 *
 * Return: its exit status. If it takes no notice of a signal that ends us, as if it had.
 */
int command_run_hook(const char *script)
{
	const struct workload command = loop.command;
	const enum ending ending = loop.ending;
	const int earlier = loop.signal;
	int status;

	loop.owed_signal = 0;
	descendants_keep_orphans(false);
	if (command_fork((char *[]){ "/bin/sh", "-c", (char *)script, NULL }) < 0)
		return EXIT_TROUBLE;
	workload_release(loop.ctx, &loop.command);
	loop_await_command();
	descendants_keep_orphans(true);
	status = loop.command.status ?: loop.signal != earlier ? 128 + loop.signal : 0;
	loop.command = command;
	loop.ending = ending;
	return status;
}

/**
 * command_fork() - begin a run of the command, which waits for command_release()
 *
 * Return: its pid, or a negative errno.
 */
pid_t command_fork(char **argv)
{
	loop.deadline = UINT64_MAX;
	loop.ending = NOT_ENDED;
	loop.obeys = false;
	return workload_prepare(loop.ctx, &loop.command, argv) ?: loop.command.pid;
}

/**
 * command_release() - let the command run, if there is one
 *
 * Return: false if it cannot be run, or a signal has come first.
 */
bool command_release(void)
{
	if (!loop.command.name)
		return true;
	/* The child has our signals blocked, so it ends by this one before it can exec. */
	if (loop_wait(0) == ENDED_BY_SIGNAL)
		loop_end_command();
	return workload_release(loop.ctx, &loop.command) && !loop.signal;
}

/**
 * command_times() - the CPU time of the command, or NULL unless it has ended
 */
const struct record_end *command_times(void)
{
	return loop.command.name && !loop.command.pid ? &loop.command.times : NULL;
}

/* Like a shell, this says nothing of a Ctrl-C or a closed pipe. */
static void command_note_end(const struct workload *command)
{
	if (command->signal && command->signal != SIGINT && command->signal != SIGPIPE)
		ctx_note(loop.ctx, "%s was ended by signal %d: %s%s", command->name,
			 command->signal, strsignal(command->signal),
			 command->dumped_core ? " (core dumped)" : "");
	if (!command->signal && loop.ending == ENDED_BY_SIGNAL)
		ctx_note(loop.ctx,
			 "counting stopped at signal %d (%s): what %s did after it is left out",
			 loop.signal, strsignal(loop.signal), command->name);
}

/**
 * command_finish() - after the count: wait for the command or end it, and say how it ended
 * @ending: of the count. If only its tasks have ended, the command is left to finish.
 * @counts_descendants: they are part of the totals
 *
 * Return: the exit status.
 */
int command_finish(enum ending ending, bool counts_descendants)
{
	const struct workload *command = &loop.command;
	static bool noted_descendants;

	if (!command->name)
		return 0;
	if (ending == ENDED_BY_LIMIT)
		loop_end(ending);
	loop_wait(UINT64_MAX);
	loop_await_command();
	if (!command->kill_at)
		command_note_end(command);
	if ((counts_descendants || loop.ending != ENDED_BY_TARGET) && !noted_descendants &&
	    descendants_are_left()) {
		noted_descendants = true;
		ctx_note(
			loop.ctx,
			"processes that %s started are still running: what they do from now on is left out",
			command->name);
	}
	if (command->kill_at)
		return loop.ending == ENDED_BY_LIMIT ? 0 : EXIT_TIMEOUT;
	return command->status;
}

/**
 * command_may_repeat() - whether the command ran to its end, and nobody has asked us to stop
 */
bool command_may_repeat(void)
{
	return loop.ending == ENDED_BY_TARGET && !loop.signal;
}

/**
 * command_was_interrupted() - whether a SIGINT to us has ended the command
 */
bool command_was_interrupted(void)
{
	return loop.signal == SIGINT && loop.command.signal == SIGINT;
}
