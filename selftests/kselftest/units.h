/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UNITS_H
#define UNITS_H

/*
 * Work with an exact truth. A unit is one getppid(), which syscalls:sys_enter_getppid counts and
 * which nothing does by accident but a shell that starts.
 *
 * Numbered cgroups are a prefix, which starts below the root, and a number from 0.
 */

#include <err.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "load.h"

#define CGROUP_ROOT "/sys/fs/cgroup/"

static inline void units_do(long units)
{
	while (units--)
		syscall(SYS_getppid);
}

static inline void units_mkdir(const char *prefix, long number)
{
	char path[256];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s%ld", prefix, number);
	if (mkdir(path, 0755))
		err(1, "%s", path);
}

static inline void units_rmdir(const char *prefix, long number)
{
	char path[256];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s%ld", prefix, number);
	if (rmdir(path))
		err(1, "%s", path);
}

/* Moves the calling process. Without stdio's streams, which a swarm's processes would share. */
static inline void units_join(const char *prefix, long number)
{
	char path[256];
	int fd;

	snprintf(path, sizeof(path), CGROUP_ROOT "%s%ld/cgroup.procs", prefix, number);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, "0", 1) != 1)
		err(1, "%s", path);
	close(fd);
}

#endif
