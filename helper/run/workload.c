// SPDX-License-Identifier: GPL-2.0-only
/* Starting a command, waiting for it, and ending it. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/descendants.h"
#include "run/signals.h"
#include "run/workload.h"

/* From SIGTERM to SIGKILL, and from that to giving up on descendants. */
#define GRACE_NS (3 * NS_PER_SEC)

static _Noreturn void workload_exec(char **argv, int gate, int failure)
{
	int error;
	char go;

	if (read(gate, &go, 1) != 1)
		_exit(EXIT_TROUBLE);
	/* Only now, so that a Ctrl-C cannot take the task away while its groups are made. */
	signals_restore();
	execvp(argv[0], argv);
	error = errno;
	_exit(write(failure, &error, sizeof(error)) > 0 && error == ENOENT ? 127 : 126);
}

/**
 * workload_prepare() - fork, so that there is a task to count, but run nothing yet
 *
 * Return: 0 or a negative errno.
 */
int workload_prepare(struct context *ctx, struct workload *workload, char **argv)
{
	int gate[2], failure[2];
	pid_t pid;

	if (pipe2(gate, O_CLOEXEC) || pipe2(failure, O_CLOEXEC))
		return ctx_fail(ctx, -errno, "cannot make a pipe: %m");
	pid = fork();
	if (pid < 0)
		return ctx_fail(ctx, -errno, "cannot start %s: %m", argv[0]);
	if (!pid) {
		close(gate[1]);
		workload_exec(argv, gate[0], failure[1]);
	}
	close(gate[0]);
	close(failure[1]);
	*workload = (struct workload){
		.name = argv[0],
		.pid = pid,
		.gate = gate[1],
		.failure = failure[0],
	};
	return 0;
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SEC + time.tv_usec * 1000ULL;
}

/* Waits for one child, which may be an adopted orphan. Returns false if there was none. */
static bool workload_reap(struct workload *workload, int options)
{
	struct rusage usage;
	int status;
	pid_t pid = wait4(-1, &status, options, &usage);

	if (pid > 0 && pid == workload->pid) {
		workload->times = (struct record_end){ timeval_ns(usage.ru_utime),
						       timeval_ns(usage.ru_stime) };
		workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		workload->dumped_core = workload->signal && WCOREDUMP(status);
		workload->status = workload->signal ? 128 + workload->signal : WEXITSTATUS(status);
		workload->pid = 0;
	}
	return pid > 0;
}

/**
 * workload_release() - let the command run
 *
 * Return: false, after a note, if it could not be run.
 */
bool workload_release(struct context *ctx, struct workload *workload)
{
	int error = 0;

	if (write(workload->gate, "", 1) == 1 &&
	    read(workload->failure, &error, sizeof(error)) > 0) {
		while (workload->pid && workload_reap(workload, 0))
			;
		ctx_note(ctx, "cannot run %s: %s", workload->name, strerror(error));
	}
	close(workload->gate);
	close(workload->failure);
	workload->gate = -1;
	return !error;
}

/**
 * workload_cancel() - end a command that has not been released, and wait for that
 *
 * Until it has gone, it holds our descriptors, and through the device our groups and the module.
 */
void workload_cancel(struct workload *workload)
{
	kill(workload->pid, SIGKILL);
	while (workload->pid && workload_reap(workload, 0))
		;
}

/**
 * workload_has_ended() - whether the command has exited; if so, its status is set
 */
bool workload_has_ended(struct workload *workload)
{
	while (workload_reap(workload, WNOHANG))
		;
	return !workload->pid;
}

/**
 * workload_terminate() - take the next step in ending the command and its descendants
 *
 * The first call sends SIGTERM, and calls after the grace period send SIGKILL. None waits.
 *
 * Return: true once there is nothing more to wait for.
 */
bool workload_terminate(struct workload *workload)
{
	bool ended = workload_has_ended(workload);
	uint64_t now = now_ns();
	int number = now >= workload->kill_at ? SIGKILL : 0;

	if (!workload->kill_at) {
		workload->kill_at = now + GRACE_NS;
		number = SIGTERM;
		descendants_freeze(workload->pid);
	} else if (ended && (!descendants_are_left() || now >= workload->kill_at + GRACE_NS)) {
		return true;
	}
	return !descendants_signal(workload->pid, number) && ended;
}
