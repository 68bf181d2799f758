// SPDX-License-Identifier: GPL-2.0-only
/* Single keys from the terminal, whose modes are put back however this process ends or stops. */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "run/keyboard.h"
#include "run/signals.h"

static struct termios found;
static _Atomic bool taken; /* signal handlers use it too */
static int epoll_fd, signal_fd;

/* A job in the background leaves the terminal to the shell. */
static void keyboard_take(void)
{
	pid_t owner = tcgetpgrp(STDIN_FILENO);
	struct termios modes;

	if ((owner > 0 && owner != getpgrp()) || (!taken && tcgetattr(STDIN_FILENO, &found)))
		return;
	taken = true;
	modes = found;
	modes.c_lflag &= ~(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

static void keyboard_release(void)
{
	if (taken)
		tcsetattr(STDIN_FILENO, TCSANOW, &found);
	taken = false;
}

static void keyboard_on_fatal(int number)
{
	keyboard_release();
	raise(number);
}

/**
 * keyboard_open() - start taking keys, if standard input is a terminal, and resizes
 *
 * loop_take_signals() has to come first: it keeps its signals blocked, and ends the run on them.
 *
 * Return: a descriptor that is readable while keyboard_read() has something, or a negative errno.
 */
int keyboard_open(struct context *ctx)
{
	struct sigaction fatal = { .sa_handler = keyboard_on_fatal, .sa_flags = SA_RESETHAND }, old;
	struct epoll_event event = { .events = EPOLLIN };
	sigset_t waiting;

	sigemptyset(&waiting);
	for (int number = 1; number < NSIG; number++) {
		if (number == SIGWINCH || number == SIGCONT || number == SIGTSTP)
			sigaddset(&waiting, number);
		else if (number != SIGCHLD && number != SIGURG && number != SIGTTIN &&
			 number != SIGTTOU && !sigaction(number, NULL, &old) &&
			 old.sa_handler == SIG_DFL)
			sigaction(number, &fatal, NULL);
	}
	sigprocmask(SIG_BLOCK, &waiting, NULL);
	signal_fd = signalfd(-1, &waiting, SFD_CLOEXEC | SFD_NONBLOCK);
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	event.data.fd = signal_fd;
	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, signal_fd, &event))
		return ctx_fail(ctx, -errno, "cannot wait for keys: %m");
	event.data.fd = STDIN_FILENO;
	if (isatty(STDIN_FILENO))
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	atexit(keyboard_release);
	keyboard_take();
	return epoll_fd;
}

static void keyboard_take_signal(void)
{
	struct signalfd_siginfo info;
	sigset_t mask;

	if (read(signal_fd, &info, sizeof(info)) > 0 && info.ssi_signo == SIGTSTP) {
		keyboard_release();
		sigprocmask(SIG_BLOCK, NULL, &mask);
		signals_end_by(SIGTSTP);
		sigprocmask(SIG_SETMASK, &mask, NULL);
	}
	keyboard_take();
}

/**
 * keyboard_read() - the next key, without waiting; the arrows left and right are '<' and '>'
 *
 * Return: it, or 0 if there is none.
 */
char keyboard_read(void)
{
	static char previous;
	struct epoll_event event;
	char key = KEY_QUIT;
	bool in_sequence;

	if (epoll_wait(epoll_fd, &event, 1, 0) <= 0)
		return 0;
	if (event.data.fd == signal_fd) {
		keyboard_take_signal();
		return KEY_REDRAW;
	}
	keyboard_take();
	if (read(STDIN_FILENO, &key, 1) < 0 && (errno == EINTR || errno == EAGAIN))
		return 0;
	in_sequence = previous == '[' || previous == 'O';
	previous = key;
	if (in_sequence && (key == 'C' || key == 'D'))
		return key == 'C' ? '>' : '<';
	return key;
}
