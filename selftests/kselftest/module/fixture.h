/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FIXTURE_H
#define FIXTURE_H

#include <signal.h>
#include <sys/wait.h>

#include "client.h"
#include "kselftest_harness.h"

FIXTURE(device)
{
	int fd;
	struct spec spec;
};

static struct totals totals, earlier;

FIXTURE_SETUP(device)
{
	self->fd = pg_open();
	ASSERT_GE(self->fd, 0);
	spec_init(&self->spec, NR_USUAL);
	totals.size = 0;
	earlier.size = 0;
}

FIXTURE_TEARDOWN(device)
{
	pg_delete(self->fd, "selftest");
	close(self->fd);
}

/* A child that spins on @cpu, or with -1 hops between the first two, until it is killed. */
static inline pid_t start_spinner(int cpu)
{
	pid_t pid = fork();

	for (int turn = 0; !pid; turn++) {
		load_pin(cpu < 0 ? turn % 2 : cpu);
		load_spin(cpu < 0 ? 300 * US : 1000 * MS);
	}
	return pid;
}

static inline void stop_child(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

/* Sets a module parameter, and returns what it was. */
static inline long long set_limit(const char *name, long long value)
{
	long long old;
	char path[128];

	snprintf(path, sizeof(path), PARAMETERS "%s", name);
	old = load_read(path);
	load_write(path, "%lld", value);
	return old;
}

#endif
