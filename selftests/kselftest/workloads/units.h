/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UNITS_H
#define UNITS_H

/*
 * Work with an exact truth. A unit is one getppid(), which syscalls:sys_enter_getppid counts and
 * which nothing does by accident but a shell that starts.
 *
 * Numbered cgroups are a prefix, which starts below the root, and a number from 0.
 */

#include <dirent.h>
#include <err.h>
#include <errno.h>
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

/* Waits for tasks that are still on their way out. */
static inline void units_remove(const char *path)
{
	for (int tries = 0; rmdir(path); tries++) {
		if (errno != EBUSY || tries == 10000)
			err(1, "%s", path);
		usleep(1000);
	}
}

static inline void units_rmdir(const char *prefix, long number)
{
	char path[256];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s%ld", prefix, number);
	units_remove(path);
}

/* Removes a cgroup, given by its whole path, and all below it. */
static inline void units_prune(const char *path)
{
	struct dirent *entry;
	struct stat status;
	char *child;
	DIR *dir;

	/* Each child is a link, and listing a cgroup's files takes longer than removing it. */
	dir = !stat(path, &status) && status.st_nlink > 2 ? opendir(path) : NULL;
	while (dir && (entry = readdir(dir))) {
		if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
			continue;
		if (asprintf(&child, "%s/%s", path, entry->d_name) < 0)
			err(1, "%s", path);
		units_prune(child);
		free(child);
	}
	if (dir)
		closedir(dir);
	units_remove(path);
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
