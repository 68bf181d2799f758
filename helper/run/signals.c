// SPDX-License-Identifier: GPL-2.0-only
/* Every change to this process's signals, and how to undo them for a command. */
#include <sys/signalfd.h>
#include <time.h>

#include "run/signals.h"

/* It does nothing by default, so nobody loses a way to end us. */
#define WAKE_SIGNAL SIGURG
#define WAKE_NS (50 * NS_PER_MS)

/* What we were started with. */
static sigset_t first_mask;
static sigset_t first_ignored;

/* Those that wait in the signalfd. */
static sigset_t taken;

static void signal_mask_one(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(how, &set, NULL);
}

/**
 * signal_is_ignored() - whether we were started with it ignored, as a command will be
 */
bool signal_is_ignored(int number)
{
	struct sigaction action;

	return sigismember(&first_ignored, number) ||
	       (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN);
}

static void signal_handle(int number, void (*handler)(int))
{
	if (signal_is_ignored(number))
		sigaddset(&first_ignored, number);
	sigaction(number, &(struct sigaction){ .sa_handler = handler }, NULL);
}

/**
 * signals_init() - make a closed pipe or a file size limit an errno, not a signal
 */
void signals_init(void)
{
	sigprocmask(SIG_BLOCK, NULL, &first_mask);
	signal_mask_one(SIG_BLOCK, SIGPIPE);
	signal_mask_one(SIG_BLOCK, SIGXFSZ);
}

/**
 * signals_open() - have signals wait in a descriptor instead of ending the process
 * @with_command: also those that are only passed on
 *
 * Return: the signalfd, which does not block; or a negative errno.
 */
int signals_open(struct context *ctx, bool with_command)
{
	static const int numbers[] = { SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
	int fd;

	sigemptyset(&taken);
	/* A script's background job has SIGINT ignored, and is still stopped with "kill -INT". */
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGCHLD);
	for (size_t i = 0; i < (with_command ? ARRAY_SIZE(numbers) : 2); i++) {
		if (!signal_is_ignored(numbers[i]))
			sigaddset(&taken, numbers[i]);
	}
	signal_handle(SIGCHLD, SIG_DFL);
	fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return ctx_fail(ctx, -errno, "cannot take signals: %m");
	sigprocmask(SIG_BLOCK, &taken, NULL);
	return fd;
}

/**
 * signals_add() - have one more signal wait in the descriptor of signals_open()
 */
void signals_add(int fd, int number)
{
	sigaddset(&taken, number);
	sigprocmask(SIG_BLOCK, &taken, NULL);
	signalfd(fd, &taken, 0);
}

static void on_wake(int number)
{
}

/**
 * signals_interrupt_calls() - while @on, a system call that blocks soon fails with EINTR
 *
 * O_NONBLOCK cannot do this for a standard stream: the command shares that flag.
 */
void signals_interrupt_calls(bool on)
{
	struct timespec period = { .tv_nsec = on ? WAKE_NS : 0 };
	static bool has_timer;
	static timer_t timer;

	/* Until signals_open(), a signal ends the process by itself. */
	if (sigismember(&taken, SIGINT) <= 0)
		return;
	if (!has_timer) {
		struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
					  .sigev_signo = WAKE_SIGNAL };

		signal_handle(WAKE_SIGNAL, on_wake);
		signal_mask_one(SIG_UNBLOCK, WAKE_SIGNAL);
		has_timer = !timer_create(CLOCK_MONOTONIC, &event, &timer);
	}
	if (has_timer)
		timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
}

/**
 * signals_restore() - in a child, before exec: go back to what we were started with
 */
void signals_restore(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (sigismember(&first_ignored, number) > 0)
			signal(number, SIG_IGN);
	}
	sigprocmask(SIG_SETMASK, &first_mask, NULL);
}

/**
 * signals_end_by() - end this process by a signal; returns if it is ignored, or we are pid 1
 */
void signals_end_by(int number)
{
	signal_mask_one(SIG_UNBLOCK, number);
	raise(number);
}
