// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asking perf_event_open(2) what sysfs does not tell: which generic events a PMU has. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/attr.h"
#include "event/probe.h"

static int call_perf_in_child(void *unused)
{
	prctl(PR_SET_DUMPABLE, 0);
	syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
	return 0;
}

/**
 * probe_is_fatal() - whether calling perf_event_open(2) would kill this process
 *
 * A seccomp filter may answer with SIGSYS, as systemd's do, so a child makes the first call.
 */
bool probe_is_fatal(void)
{
	_Alignas(16) char stack[32768];
	int status = 0, child;

	if (prctl(PR_GET_SECCOMP) <= 0)
		return false;
	/* Without an exit signal, the caller's handling of SIGCHLD plays no part. */
	child = clone(call_perf_in_child, stack + sizeof(stack), 0, NULL);
	while (child > 0 && waitpid(child, &status, __WALL) < 0 && errno == EINTR)
		continue;
	return child < 0 || status;
}

/**
 * probe_finds_missing() - whether the kernel says that it lacks a generic event, or an extra register
 *
 * Return: false also if the kernel cannot be asked.
 */
bool probe_finds_missing(const struct counter *counter)
{
	struct perf_event_attr attr = attr_from_member(&(struct perfgroup_member){
		.type = counter->type,
		.config = counter->config[0],
		.config1 = counter->config[1],
		.flags = PERFGROUP_MEMBER_EXCLUDE_KERNEL,
	});
	int fd;

	/* Another sysfs describes another machine than this kernel's. */
	if (secure_getenv("SYSFS_PATH") || probe_is_fatal())
		return false;
	attr.disabled = 1;
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT || errno == EINVAL || errno == ENXIO;
	close(fd);
	return false;
}
