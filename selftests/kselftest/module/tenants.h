/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TENANTS_H
#define TENANTS_H

/* A fixture for tests in which several users share the host. It needs icount and memory cgroups. */

#include <pthread.h>
#include <sys/stat.h>

#include "kinds.h"
#include "readers.h"

#define CGROUPS "/sys/fs/cgroup"
#define CGROUP CGROUPS "/st"

static struct link subscriber;
static struct stream stream;
static int device_fd, group;

static pid_t children[8];
static size_t nr_children;
static const char *const kept_names[] = { "selftest", "selftest.2", "selftest.3" };

/* Runs an expression in a child, which exits with 0 if it is true. */
#define in_child(expression)                     \
	({                                       \
		pid_t pid__ = fork();            \
		if (!pid__)                      \
			_exit(!(expression));    \
		children[nr_children++] = pid__; \
	})

FIXTURE(host)
{
	struct spec spec;
	long long memory_mb;
};

FIXTURE_SETUP(host)
{
	ASSERT_EQ(0, system("grep -qw icount /proc/cmdline"));
	device_fd = pg_open();
	spec_init(&self->spec, NR_USUAL);
	self->memory_mb = load_read(PARAMETERS "max_memory_mb");
	ASSERT_TRUE(load_write(CGROUPS "/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
}

FIXTURE_TEARDOWN(host)
{
	act_as_root();
	for (size_t i = 0; i < nr_children; i++) {
		if (!waitpid(children[i], NULL, WNOHANG))
			stop_child(children[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(kept_names); i++)
		pg_delete(device_fd, kept_names[i]);
	set_limit("max_memory_mb", self->memory_mb);
	load_write(CGROUPS "/cgroup.procs", "0");
	rmdir(CGROUP);
	load_write(CGROUPS "/cgroup.subtree_control", "-memory");
}

static bool has_succeeded(pid_t child)
{
	int status;

	return waitpid(child, &status, WNOHANG) == child && !status;
}

static bool start_threads(int nr, void *(*run)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	while (nr && !pthread_create(&thread, &attr, run, NULL))
		nr--;
	return !nr;
}

#endif
