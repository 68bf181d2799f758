// SPDX-License-Identifier: GPL-2.0-only
/*
 * What ends a count from outside: a signal, the time-out, or the command's end. Every wait goes
 * through here, also that for a blocked output, so none of the three is ever overlooked.
 * Like signals, the supervisor belongs to the whole process.
 */
#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/descendants.h"
#include "cli/message.h"
#include "cli/signals.h"
#include "cli/supervisor.h"
#include "lib/device.h"

/* How long an output may take nothing, after a signal and after the time-out. */
#define SIGNAL_PATIENCE_NS NS_PER_SEC
#define TIMEOUT_PATIENCE_NS (5 * NS_PER_SEC)

/* Only our own children announce their end, so other descendants are looked for this often. */
#define RECHECK_NS (100 * NS_PER_MS)

static struct {
	struct context *ctx; /* NULL until supervisor_init() */
	int signal_fd;
	uint64_t timeout; /* or 0 */
	int signal; /* the latest that asked for an end, or 0 */
	int owed_signal; /* still to be passed on, or 0 */
	bool noted_descendants;
	bool noted_pause;
	bool got_usr1;
	struct control control;

	/* Of the present run. */
	struct workload command; /* all zeroes without one */
	const struct description *counting; /* the groups to disable, or NULL */
	uint64_t deadline; /* or UINT64_MAX */
	enum ending ending;
	bool obeys; /* the control is read; requests wait in it between runs */
	bool awaits_start;
	bool owes_ack; /* for the request that has started the count */
} state;

static void supervisor_end(enum ending ending)
{
	state.ending = state.ending ?: ending;
}

/*
 * The terminal signals a whole process group, except that it tells only the session's leader
 * of a hang-up. kill(2) does not say whether it was given a group.
 */
static bool command_has_got(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL && state.command.pid && state.command.gate < 0 &&
	       getpgid(state.command.pid) == getpgrp() &&
	       (info->ssi_signo != SIGHUP || getsid(0) != getpid());
}

static void supervisor_take_signal(const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;

	/* A Ctrl-C is not meant for a script's background job. */
	if (state.command.name && info->ssi_code == SI_KERNEL && signal_is_ignored(number))
		return;
	if (number == SIGUSR1 || number == SIGUSR2) {
		state.got_usr1 |= number == SIGUSR1;
		if (state.command.pid)
			kill(state.command.pid, number);
	} else if (command_has_got(info)) {
		/* As under time(1), the command decides what comes of it, and is counted on. */
		state.signal = number;
	} else {
		state.signal = number;
		/* A background job has SIGINT ignored, and so has its command. */
		state.owed_signal = signal_is_ignored(number) ? SIGTERM : number;
		supervisor_end(ENDED_BY_SIGNAL);
	}
}

static void supervisor_take_signals(void)
{
	struct signalfd_siginfo info;

	while (read(state.signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGCHLD)
			supervisor_take_signal(&info);
	}
	if (state.command.name && workload_has_ended(&state.command))
		supervisor_end(ENDED_BY_TARGET);
}

static void supervisor_switch_groups(bool on)
{
	for (size_t i = 0; state.counting && i < state.counting->nr_groups; i++) {
		if (on)
			device_enable(state.ctx, state.counting->groups[i].id, 0, 0);
		else
			device_disable(state.ctx, state.counting->groups[i].id);
	}
}

static void supervisor_take_request(void)
{
	enum control_request request;

	/* A note about the request can wait for its reader, and so come back here. */
	state.obeys = false;
	request = control_read(state.ctx, &state.control);
	if (request == CONTROL_DISABLE && state.counting && !state.noted_pause) {
		state.noted_pause = true;
		ctx_note(state.ctx,
			 "paused; the elapsed time runs on, and so lowers rates over it");
	}
	state.obeys = true;
	if (request == CONTROL_ENABLE && state.awaits_start) {
		state.awaits_start = false;
		state.owes_ack = true;
		return;
	}
	if (request == CONTROL_ENABLE || request == CONTROL_DISABLE)
		supervisor_switch_groups(request == CONTROL_ENABLE);
	if (request)
		control_ack(&state.control);
}

static void supervisor_pay_ack(void)
{
	if (state.owes_ack)
		control_ack(&state.control);
	state.owes_ack = false;
}

/* Leaves @waits[0] to the signals. */
static void supervisor_sleep(struct pollfd *waits, size_t nr, uint64_t until)
{
	uint64_t ns = min_u64(sub_or_zero(until, now_ns()), 3600 * NS_PER_SEC);
	bool obeys = state.obeys && state.control.in >= 0;
	struct pollfd all[nr + 1];

	waits[0] = (struct pollfd){ .fd = state.signal_fd, .events = POLLIN };
	memcpy(all, waits, nr * sizeof(*all));
	all[nr] = (struct pollfd){ .fd = state.control.in, .events = POLLIN };
	ppoll(all, nr + obeys,
	      &(struct timespec){ (time_t)(ns / NS_PER_SEC), (long)(ns % NS_PER_SEC) }, NULL);
	memcpy(waits, all, nr * sizeof(*all));
	if (all[nr].revents)
		supervisor_take_request();
	if (waits[0].revents)
		supervisor_take_signals();
	if (now_ns() >= state.deadline)
		supervisor_end(ENDED_BY_TIMEOUT);
}

/**
 * supervisor_poll() - like poll(), unless or until the run has ended
 * @waits: the first is the supervisor's own, and need not be filled in
 * @until: by now_ns()
 */
enum ending supervisor_poll(struct pollfd *waits, size_t nr, uint64_t until)
{
	supervisor_sleep(waits, nr, state.ending ? 0 : min_u64(until, state.deadline));
	return state.ending;
}

/**
 * supervisor_wait() - wait for the run's end, but only @until
 */
enum ending supervisor_wait(uint64_t until)
{
	struct pollfd own;

	while (!supervisor_poll(&own, 1, until) && now_ns() < until)
		;
	return state.ending;
}

/* Does to the command what the run's ending calls for. Returns true once it is over. */
static bool supervisor_end_command(void)
{
	struct workload *command = &state.command;

	if (command->pid && state.owed_signal) {
		kill(command->pid, state.owed_signal);
		kill(command->pid, SIGCONT);
	}
	state.owed_signal = 0;
	if (command->kill_at ||
	    (command->pid && (state.ending == ENDED_BY_LIMIT || now_ns() >= state.deadline)))
		return workload_terminate(command);
	return !command->pid;
}

static void supervisor_await_command(void)
{
	struct pollfd own;

	while (!supervisor_end_command())
		supervisor_sleep(&own, 1, now_ns() + RECHECK_NS);
}

/* A failure of ours must not leave the command behind. One at its gate ends by itself. */
static void supervisor_abandon(void)
{
	if (!state.command.pid || state.command.gate >= 0)
		return;
	state.ending = ENDED_BY_LIMIT;
	supervisor_await_command();
}

/**
 * supervisor_init() - from now on, signals end the count instead of the process
 * @timeout: of each run, or 0
 */
void supervisor_init(struct context *ctx, bool with_command, uint64_t timeout)
{
	state.signal_fd = signals_open(ctx, with_command);
	state.ctx = ctx;
	state.timeout = timeout;
	state.control.in = -1;
	state.deadline = UINT64_MAX;
	if (with_command) {
		descendants_adopt();
		atexit(supervisor_abandon);
	}
}

/**
 * supervisor_catch_usr1() - from now on, SIGUSR1 only wakes supervisor_poll()
 */
void supervisor_catch_usr1(void)
{
	signals_add(state.signal_fd, SIGUSR1);
}

/**
 * supervisor_take_usr1() - whether SIGUSR1 has come since the last call
 */
bool supervisor_take_usr1(void)
{
	bool got = state.got_usr1;

	state.got_usr1 = false;
	return got;
}

/**
 * supervisor_obey() - let @control start, pause and resume the count
 */
void supervisor_obey(struct control control)
{
	state.control = control;
}

/**
 * supervisor_run_hook() - run a shell command before or after a run, and wait for it
 *
 * What it leaves running is not adopted, so it is not taken for the command's, nor ended with it.
 *
 * Return: its exit status. If it takes no notice of a signal that ends us, as if it had.
 */
int supervisor_run_hook(const char *script)
{
	const struct workload command = state.command;
	const enum ending ending = state.ending;
	const int earlier = state.signal;
	int status;

	state.owed_signal = 0;
	descendants_keep_orphans(false);
	supervisor_fork((char *[]){ "/bin/sh", "-c", (char *)script, NULL });
	workload_release(state.ctx, &state.command);
	supervisor_await_command();
	descendants_keep_orphans(true);
	status = state.command.status ?: state.signal != earlier ? 128 + state.signal : 0;
	state.command = command;
	state.ending = ending;
	return status;
}

/**
 * supervisor_fork() - begin a run of the command, which waits for supervisor_release()
 *
 * Return: its pid.
 */
pid_t supervisor_fork(char **argv)
{
	state.deadline = UINT64_MAX;
	state.ending = NOT_ENDED;
	state.obeys = false;
	workload_prepare(state.ctx, &state.command, argv);
	return state.command.pid;
}

/**
 * supervisor_release() - let the command run, if there is one
 *
 * Return: false if it cannot be run, or a signal has come first.
 */
bool supervisor_release(void)
{
	if (!state.command.name)
		return true;
	/* The child has our signals blocked, so it ends by this one before it can exec. */
	if (supervisor_wait(0) == ENDED_BY_SIGNAL)
		supervisor_end_command();
	return workload_release(state.ctx, &state.command) && !state.signal;
}

/**
 * supervisor_await_start() - wait for @delay, or until the control asks for the count
 * @delay: 0 for as long as it takes, in which case the time-out starts now
 *
 * Return: false if the run has ended first.
 */
bool supervisor_await_start(uint64_t delay)
{
	uint64_t until = delay ? now_ns() + delay : UINT64_MAX;
	struct pollfd own;

	if (!delay)
		supervisor_count(NULL, now_ns());
	state.obeys = true;
	state.awaits_start = true;
	while (!supervisor_poll(&own, 1, until) && state.awaits_start && now_ns() < until)
		;
	state.awaits_start = false;
	if (state.ending)
		supervisor_pay_ack();
	return !state.ending;
}

/**
 * supervisor_count() - take over groups that have been enabled, and start the time-out
 * @start: by now_ns()
 */
void supervisor_count(const struct description *desc, uint64_t start)
{
	state.counting = desc;
	state.obeys = true;
	if (state.timeout)
		state.deadline = min_u64(state.deadline, start + state.timeout);
	supervisor_pay_ack();
}

/**
 * supervisor_stop_counting() - disable the groups of supervisor_count(), unless that is done
 */
void supervisor_stop_counting(void)
{
	supervisor_switch_groups(false);
	state.counting = NULL;
}

/**
 * supervisor_times() - the CPU time of the command, or NULL unless it has ended
 */
const struct record_end *supervisor_times(void)
{
	return state.command.name && !state.command.pid ? &state.command.times : NULL;
}

/* Like a shell, this says nothing of a Ctrl-C or a closed pipe. */
static void supervisor_note_end(const struct workload *command)
{
	if (command->signal && command->signal != SIGINT && command->signal != SIGPIPE)
		ctx_note(state.ctx, "%s was ended by signal %d: %s%s", command->name,
			 command->signal, strsignal(command->signal),
			 command->dumped_core ? " (core dumped)" : "");
	if (!command->signal && state.ending == ENDED_BY_SIGNAL)
		ctx_note(state.ctx,
			 "counting stopped at signal %d (%s): what %s did after it is left out",
			 state.signal, strsignal(state.signal), command->name);
}

/**
 * supervisor_finish() - after the count: wait for the command or end it, and say how it ended
 * @ending: of the count. If only its tasks have ended, the command is left to finish.
 * @counts_descendants: they are part of the totals
 *
 * Return: the exit status.
 */
int supervisor_finish(enum ending ending, bool counts_descendants)
{
	const struct workload *command = &state.command;

	if (!command->name)
		return 0;
	if (ending == ENDED_BY_LIMIT)
		supervisor_end(ending);
	supervisor_wait(UINT64_MAX);
	supervisor_await_command();
	if (!command->kill_at)
		supervisor_note_end(command);
	if ((counts_descendants || state.ending != ENDED_BY_TARGET) && !state.noted_descendants &&
	    descendants_are_left()) {
		state.noted_descendants = true;
		ctx_note(
			state.ctx,
			"processes that %s started are still running: what they do from now on is left out",
			command->name);
	}
	if (command->kill_at)
		return state.ending == ENDED_BY_LIMIT ? 0 : EXIT_TIMEOUT;
	return command->status;
}

/**
 * supervisor_may_repeat() - whether the command ran to its end, and nobody has asked us to stop
 */
bool supervisor_may_repeat(void)
{
	return state.ending == ENDED_BY_TARGET && !state.signal;
}

/**
 * supervisor_pass_interrupt() - if a SIGINT to us has ended the command, end by it too
 *
 * A shell leaves a loop or a script only then, and not for an exit status of 130.
 */
void supervisor_pass_interrupt(void)
{
	if (state.signal != SIGINT || state.command.signal != SIGINT)
		return;
	if (ctx_error(state.ctx))
		message_print(NULL, ctx_message(state.ctx));
	signals_end_by(SIGINT);
}

/* For a call that has been blocked @since then: ends the run on time, and says whether to retry. */
static bool supervisor_keeps_waiting(uint64_t since)
{
	uint64_t now = now_ns();

	if (!supervisor_wait(0))
		return true;
	supervisor_stop_counting();
	supervisor_end_command();
	if (state.signal)
		return now - since < SIGNAL_PATIENCE_NS;
	return sub_or_zero(now, max_u64(since, state.deadline)) < TIMEOUT_PATIENCE_NS;
}

/**
 * supervisor_write() - write(), which gives up on a blocked reader after a signal or the time-out
 *
 * Return: the bytes written, or -1 with errno set; ETIME if it gave up.
 */
ssize_t supervisor_write(int fd, const void *data, size_t size)
{
	uint64_t since = now_ns();
	bool again;
	ssize_t wrote;
	int error;

	if (!state.ctx)
		return write(fd, data, size);
	do {
		signals_interrupt_calls(true);
		wrote = write(fd, data, size);
		error = wrote < 0 ? errno : 0;
		if (error == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		signals_interrupt_calls(false);
		/* Also after a part was written: a slow reader must not put off the end. */
		again = (size_t)wrote == size || supervisor_keeps_waiting(since);
		if (error != EINTR && error != EAGAIN)
			again = false;
		else if (!again)
			error = ETIME;
	} while (again);
	errno = error;
	return wrote;
}

/* Opening a FIFO waits for a reader. */
static int supervisor_open(const char *path, int flags, mode_t mode)
{
	uint64_t since = now_ns();
	int fd, error;

	do {
		signals_interrupt_calls(true);
		fd = open(path, flags, mode);
		error = fd < 0 ? errno : 0;
		signals_interrupt_calls(false);
	} while (error == EINTR && !supervisor_wait(0) &&
		 (!state.timeout || now_ns() - since < state.timeout));
	errno = error == EINTR ? ETIME : error;
	return fd;
}

const struct output_io supervisor_io = { .open = supervisor_open, .write = supervisor_write };
