// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/workload.h"

#define GRACE_MS 3000

static sigset_t first_mask; /* the signal mask that we were started with */
static struct workload *running;

static bool signal_is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/**
 * signals_fd() - a descriptor that is readable while a signal waits
 *
 * From the first call on, signals wait there instead of ending the process.
 */
int signals_fd(struct context *ctx)
{
	static int fd = -1;
	sigset_t taken;

	if (fd >= 0)
		return fd;
	sigemptyset(&taken);
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGTERM);
	sigaddset(&taken, SIGCHLD);
	if (!signal_is_ignored(SIGHUP))
		sigaddset(&taken, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		die(ctx, "cannot take signals: %m");
	sigprocmask(SIG_BLOCK, &taken, NULL);
	return fd;
}

/**
 * signals_init() - make a closed pipe or a file size limit an errno, not a signal
 */
void signals_init(void)
{
	sigset_t writes;

	sigemptyset(&writes);
	sigaddset(&writes, SIGPIPE);
	sigaddset(&writes, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &writes, &first_mask);
}

/**
 * signals_take() - a waiting signal that asks us to stop, or 0
 */
int signals_take(struct context *ctx)
{
	struct signalfd_siginfo info;

	while (read(signals_fd(ctx), &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGCHLD)
			return (int)info.ssi_signo;
	}
	return 0;
}

static _Noreturn void workload_exec(char **argv, int gate, int failure)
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
static void workload_abandon(void)
{
	if (running && running->pid)
		kill(running->pid, SIGTERM);
}

/**
 * workload_prepare() - fork, so that there is a task to count, but run nothing yet
 * @workload: has to last until the process exits
 */
void workload_prepare(struct context *ctx, struct workload *workload, char **argv)
{
	int gate[2], failure[2];

	signals_fd(ctx);
	if (pipe2(gate, O_CLOEXEC) || pipe2(failure, O_CLOEXEC))
		die(ctx, "cannot make a pipe: %m");
	*workload = (struct workload){ .pid = fork(), .gate = gate[1], .failure = failure[0] };
	if (workload->pid < 0)
		die(ctx, "cannot start %s: %m", argv[0]);
	if (!workload->pid) {
		close(gate[1]);
		workload_exec(argv, gate[0], failure[1]);
	}
	close(gate[0]);
	close(failure[1]);
	if (!running)
		atexit(workload_abandon);
	running = workload;
}

static bool workload_reap(struct workload *workload, int options)
{
	int status;

	if (workload->pid && waitpid(workload->pid, &status, options) == workload->pid) {
		workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
							 WEXITSTATUS(status);
		workload->pid = 0;
	}
	return !workload->pid;
}

/**
 * workload_release() - let the command run
 *
 * Return: false, after a note, if it could not be run.
 */
bool workload_release(struct context *ctx, struct workload *workload, char **argv)
{
	int error = 0;

	if (write(workload->gate, "", 1) == 1 &&
	    read(workload->failure, &error, sizeof(error)) > 0) {
		ctx_note(ctx, "cannot run %s: %s", argv[0], strerror(error));
		workload_reap(workload, 0);
	}
	close(workload->gate);
	close(workload->failure);
	return !error;
}

/**
 * workload_has_ended() - whether the command has exited; if so, its status is set
 */
bool workload_has_ended(struct workload *workload)
{
	return workload_reap(workload, WNOHANG);
}

/**
 * workload_end() - end the command, and wait for it
 * @signal: one that we got. It and any more are passed on, for as long as it takes. With 0
 * a limit has been reached, and the command is killed if it lingers.
 */
void workload_end(struct context *ctx, struct workload *workload, int signal)
{
	uint64_t deadline = signal ? UINT64_MAX : now_ns() + GRACE_MS * NS_PER_MS;

	/* A background job has SIGINT ignored, and so has its command: send SIGTERM then. */
	for (signal = signal ?: SIGTERM; !workload_has_ended(workload);
	     signal = signals_take(ctx)) {
		if (now_ns() >= deadline)
			signal = SIGKILL;
		if (signal)
			kill(workload->pid, signal_is_ignored(signal) ? SIGTERM : signal);
		poll(&(struct pollfd){ .fd = signals_fd(ctx), .events = POLLIN }, 1, 100);
	}
}
