// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/workload.h"

#define GRACE_MS 3000

static sigset_t first_mask;
static struct command *running;

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* From the first call on, signals wait here instead of ending us. */
int signals_fd(void)
{
	static int fd = -1;
	sigset_t taken;

	if (fd >= 0)
		return fd;
	sigemptyset(&taken);
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGTERM);
	sigaddset(&taken, SIGCHLD);
	if (!is_ignored(SIGHUP))
		sigaddset(&taken, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		die("cannot take signals: %m");
	sigprocmask(SIG_BLOCK, &taken, NULL);
	return fd;
}

/* Makes a closed pipe or a file size limit an errno. */
void signals_init(void)
{
	sigset_t writes;

	sigemptyset(&writes);
	sigaddset(&writes, SIGPIPE);
	sigaddset(&writes, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &writes, &first_mask);
}

/* Returns a waiting signal that asks us to stop, or 0. */
int signals_take(void)
{
	struct signalfd_siginfo info;

	while (read(signals_fd(), &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGCHLD)
			return (int)info.ssi_signo;
	}
	return 0;
}

static _Noreturn void become(char **argv, int gate, int failure)
{
	int error;
	char go;

	sigprocmask(SIG_SETMASK, &first_mask, NULL);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_TROUBLE);
	execvp(argv[0], argv);
	error = errno;
	_exit(write(failure, &error, sizeof(error)) > 0 && error == ENOENT ? 127 : 126);
}

/* A failure of ours must not leave the command behind. */
static void abandon(void)
{
	if (running && running->pid)
		kill(running->pid, SIGTERM);
}

/* Forks, so that there is a task to count, but runs nothing yet. */
void command_prepare(struct command *command, char **argv)
{
	int gate[2], failure[2];

	signals_fd();
	if (pipe2(gate, O_CLOEXEC) || pipe2(failure, O_CLOEXEC))
		die("cannot make a pipe: %m");
	*command = (struct command){ .pid = fork(), .gate = gate[1], .failure = failure[0] };
	if (command->pid < 0)
		die("cannot start %s: %m", argv[0]);
	if (!command->pid) {
		close(gate[1]);
		become(argv, gate[0], failure[1]);
	}
	close(gate[0]);
	close(failure[1]);
	if (!running)
		atexit(abandon);
	running = command;
}

static bool reap(struct command *command, int options)
{
	int status;

	if (command->pid && waitpid(command->pid, &status, options) == command->pid) {
		command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
							WEXITSTATUS(status);
		command->pid = 0;
	}
	return !command->pid;
}

/* Returns false if the command could not be run. */
bool command_release(struct command *command, char **argv)
{
	int error = 0;

	if (write(command->gate, "", 1) == 1 && read(command->failure, &error, sizeof(error)) > 0) {
		note("cannot run %s: %s", argv[0], strerror(error));
		reap(command, 0);
	}
	close(command->gate);
	close(command->failure);
	return !error;
}

bool command_has_ended(struct command *command)
{
	return reap(command, WNOHANG);
}

/*
 * Passes on a signal that we got, and any more, and waits as long as it takes.
 * With 0 a limit has been reached, and the command is killed if it lingers.
 */
void command_end(struct command *command, int signal)
{
	uint64_t deadline = signal ? UINT64_MAX : now_ns() + GRACE_MS * NS_PER_MS;

	/* A background job inherits SIGINT ignored. */
	for (signal = signal ?: SIGTERM; !command_has_ended(command); signal = signals_take()) {
		if (now_ns() >= deadline)
			signal = SIGKILL;
		if (signal)
			kill(command->pid, is_ignored(signal) ? SIGTERM : signal);
		poll(&(struct pollfd){ .fd = signals_fd(), .events = POLLIN }, 1, 100);
	}
}
