// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command's only wait. Whatever it is for, signals, the time-out, the command's end, the
 * control and a blocked output are attended to, so none of them is ever overlooked.
 */
#include <sys/signalfd.h>
#include <unistd.h>

#include "kernel/device.h"
#include "run/loop.h"
#include "run/signals.h"

/* How long an output may take nothing, after a signal and after the time-out. */
#define SIGNAL_PATIENCE_NS NS_PER_SEC
#define TIMEOUT_PATIENCE_NS (5 * NS_PER_SEC)

/* How often to look at what wakes nobody: that patience, and descendants that are not our children. */
#define RECHECK_NS (100 * NS_PER_MS)

/* It has a context of its own, since the caller's may have failed already. */
static struct strbuf notes;

struct loop loop = {
	.signal_fd = -1,
	.control = { -1, -1 },
	.notes = { STDERR_FILENO, &notes },
	.deadline = UINT64_MAX,
};

/*
 * The terminal signals a whole process group, except that it tells only the session's leader
 * of a hang-up. kill(2) does not say whether it was given a group.
 */
static bool command_has_got(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL && loop.command.pid && loop.command.gate < 0 &&
	       getpgid(loop.command.pid) == getpgrp() &&
	       (info->ssi_signo != SIGHUP || getsid(0) != getpid());
}

static void loop_take_signal(const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;

	/* A Ctrl-C is not meant for a script's background job. */
	if (loop.command.name && info->ssi_code == SI_KERNEL && signal_is_ignored(number))
		return;
	if (number == SIGUSR1 || number == SIGUSR2) {
		loop.got_usr1 |= number == SIGUSR1;
		if (loop.command.pid)
			kill(loop.command.pid, number);
	} else if (command_has_got(info)) {
		/* As under time(1), the command decides what comes of it, and is counted on. */
		loop.signal = number;
	} else {
		loop.signal = number;
		/* A background job has SIGINT ignored, and so has its command. */
		loop.owed_signal = signal_is_ignored(number) ? SIGTERM : number;
		loop_end(ENDED_BY_SIGNAL);
	}
}

static void loop_read_signals(void)
{
	struct signalfd_siginfo info;

	while (read(loop.signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGCHLD)
			loop_take_signal(&info);
	}
	if (loop.command.name && workload_has_ended(&loop.command))
		loop_end(ENDED_BY_TARGET);
}

static void loop_switch_groups(bool on)
{
	if (!loop.counting)
		return;
	device_switch_all(loop.ctx, loop.counting, on ? SWITCH_ON : SWITCH_OFF);
	monitor_switch(loop.monitor, on);
}

static void loop_take_request(void)
{
	enum control_request request = control_read(loop.ctx, &loop.control);

	if (request == CONTROL_ENABLE && loop.awaits_start) {
		loop.awaits_start = false;
		loop.owes_ack = true;
		return;
	}
	if (request == CONTROL_ENABLE || request == CONTROL_DISABLE)
		loop_switch_groups(request == CONTROL_ENABLE);
	if (request)
		control_ack(&loop.control);
}

static void loop_pay_ack(void)
{
	if (loop.owes_ack)
		control_ack(&loop.control);
	loop.owes_ack = false;
}

/**
 * loop_stop_counting() - disable the groups of loop_count(), unless that is done
 */
void loop_stop_counting(void)
{
	loop_switch_groups(false);
	loop.counting = NULL;
}

/**
 * loop_close_monitor() - at the end of a run, however it has ended
 */
void loop_close_monitor(void)
{
	monitor_close(loop.monitor);
	loop.monitor = NULL;
}

/**
 * loop_end_command() - do to the command what the run's ending calls for, without waiting
 *
 * Return: true once it is over.
 */
bool loop_end_command(void)
{
	struct workload *command = &loop.command;

	if (command->pid && loop.owed_signal) {
		kill(command->pid, loop.owed_signal);
		kill(command->pid, SIGCONT);
	}
	loop.owed_signal = 0;
	if (command->kill_at ||
	    (command->pid && (loop.ending == ENDED_BY_LIMIT || now_ns() >= loop.deadline)))
		return workload_terminate(command);
	return !command->pid;
}

static struct writer *loop_blocked_writer(void)
{
	if (loop.rows && loop.rows->blocked_since)
		return loop.rows;
	return loop.notes.blocked_since ? &loop.notes : NULL;
}

static bool loop_is_impatient(const struct writer *writer)
{
	uint64_t now = now_ns();

	if (!loop.ending || !writer->blocked_since)
		return false;
	if (loop.signal)
		return now - writer->blocked_since >= SIGNAL_PATIENCE_NS;
	return sub_or_zero(now, max_u64(writer->blocked_since, loop.deadline)) >=
	       TIMEOUT_PATIENCE_NS;
}

/* A slow reader must not put off the end of the count, nor that of the command. */
static void loop_attend_writer(struct writer *writer, bool has_room)
{
	if (loop.ending) {
		loop_stop_counting();
		loop_end_command();
	}
	if (has_room || loop_is_impatient(writer))
		writer_push(writer);
	if (loop_is_impatient(writer))
		writer_fail(writer, ETIME);
}

/**
 * loop_sleep() - like poll(), but it also returns after the loop's own business
 * @until: by now_ns()
 */
void loop_sleep(struct pollfd *waits, size_t nr, uint64_t until)
{
	enum {
		SIGNALS,
		CONTROL,
		WRITER,
		NR_OWN
	};
	struct writer *writer = loop_blocked_writer();
	uint64_t ns =
		min_u64(sub_or_zero(until, now_ns()), writer ? RECHECK_NS : 3600 * NS_PER_SEC);
	struct pollfd all[NR_OWN + nr];

	all[SIGNALS] = (struct pollfd){ loop.signal_fd, POLLIN };
	all[CONTROL] = (struct pollfd){ loop.obeys ? loop.control.in : -1, POLLIN };
	all[WRITER] = (struct pollfd){ writer ? writer->fd : -1, POLLOUT };
	for (size_t i = 0; i < nr; i++)
		all[NR_OWN + i] = (struct pollfd){ waits[i].fd, waits[i].events };
	ppoll(all, NR_OWN + nr,
	      &(struct timespec){ (time_t)(ns / NS_PER_SEC), (long)(ns % NS_PER_SEC) }, NULL);
	for (size_t i = 0; i < nr; i++)
		waits[i].revents = all[NR_OWN + i].revents;
	if (all[CONTROL].revents)
		loop_take_request();
	if (all[SIGNALS].revents)
		loop_read_signals();
	if (now_ns() >= loop.deadline)
		loop_end(ENDED_BY_TIMEOUT);
	if (writer)
		loop_attend_writer(writer, all[WRITER].revents);
}

/**
 * loop_poll() - loop_sleep(), unless or until the run has ended
 */
enum ending loop_poll(struct pollfd *waits, size_t nr, uint64_t until)
{
	loop_sleep(waits, nr, loop.ending ? 0 : min_u64(until, loop.deadline));
	return loop.ending;
}

/**
 * loop_wait() - wait for the run's end, but only @until
 */
enum ending loop_wait(uint64_t until)
{
	while (!loop_poll(NULL, 0, until) && now_ns() < until)
		;
	return loop.ending;
}

/**
 * loop_drain() - wait until the rows and the notes have been written, or given up
 */
void loop_drain(void)
{
	while (loop_blocked_writer())
		loop_sleep(NULL, 0, loop.ending ? UINT64_MAX : loop.deadline);
}

/**
 * loop_note() - write to standard error now, or when its reader has room
 */
void loop_note(const char *text)
{
	notes.ctx = notes.ctx ?: ctx_new(NULL, NULL);
	if (!notes.ctx || !strbuf_reserve(&notes, strlen(text))) {
		write_to_file(STDERR_FILENO,
			      &(struct strbuf){ .data = (char *)text, .length = strlen(text) });
		return;
	}
	strbuf_string(&notes, text);
	if (loop_blocked_writer())
		loop.notes.blocked_since = loop.notes.blocked_since ?: now_ns();
	else
		writer_push(&loop.notes);
}

/**
 * loop_await_command() - wait until the command has ended, or has been ended
 */
void loop_await_command(void)
{
	while (!loop_end_command())
		loop_sleep(NULL, 0, now_ns() + RECHECK_NS);
}

/**
 * loop_take_signals() - from now on, signals end the count instead of the process
 * @timeout: of each run, or 0
 *
 * Return: 0 or a negative errno.
 */
int loop_take_signals(struct context *ctx, bool with_command, uint64_t timeout)
{
	loop.signal_fd = signals_open(ctx, with_command);
	loop.ctx = ctx;
	loop.timeout = timeout;
	return ctx_error(ctx);
}

/**
 * loop_count() - take over groups that have been enabled, and start the time-out
 * @start: by now_ns()
 */
void loop_count(const struct description *desc, uint64_t start)
{
	loop.counting = desc;
	loop.obeys = true;
	if (loop.timeout)
		loop.deadline = min_u64(loop.deadline, start + loop.timeout);
	loop_pay_ack();
}

/**
 * loop_await_start() - wait for @delay, or until the control asks for the count
 * @delay: 0 for as long as it takes, in which case the time-out starts now
 *
 * Return: false if the run has ended first.
 */
bool loop_await_start(uint64_t delay)
{
	uint64_t until = delay ? now_ns() + delay : UINT64_MAX;

	if (!delay)
		loop_count(NULL, now_ns());
	loop.obeys = true;
	loop.awaits_start = true;
	while (!loop_poll(NULL, 0, until) && loop.awaits_start && now_ns() < until)
		;
	loop.awaits_start = false;
	if (loop.ending)
		loop_pay_ack();
	return !loop.ending;
}
