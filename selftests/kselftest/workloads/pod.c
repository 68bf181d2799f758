// SPDX-License-Identifier: GPL-2.0-only
/*
 * pod SECONDS COMMAND...: runs the command as a container's first process. It has network, pid,
 * mount, cgroup and time namespaces of its own, a clock that is SECONDS ahead of the host's, and
 * no capability but CAP_PERFMON. With NO_PROC in the environment, its /proc is empty.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void mount_own(const char *type, const char *path)
{
	if (umount2(path, MNT_DETACH) || mount(type, path, type, 0, NULL))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	int status, offsets;
	pid_t first;

	if (argc < 3)
		errx(2, "usage: pod SECONDS COMMAND...");
	if (unshare(CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWTIME) ||
	    mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL))
		err(1, "unshare");
	offsets = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);
	if (dprintf(offsets, "monotonic %s 0\n", argv[1]) < 0)
		err(1, "timens_offsets");
	first = fork();
	if (first) {
		if (first < 0 || waitpid(first, &status, 0) != first)
			err(1, "fork");
		return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	mount_own(getenv("NO_PROC") ? "tmpfs" : "proc", "/proc");
	mount_own("cgroup2", "/sys/fs/cgroup");
	for (int capability = 0; capability < 64; capability++) {
		if (capability != CAP_PERFMON)
			prctl(PR_CAPBSET_DROP, capability);
	}
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
