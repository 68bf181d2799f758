/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CHECK_H
#define CHECK_H

/*
 * Runs each test in a child, and prints TAP. The kernel's harness makes its children by a bare
 * system call and ends them with _exit(), of which the sanitizers hear nothing.
 */

#include <dirent.h>
#include <errno.h>
#include <libperfgroup.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "load.h"

#define US 1000ULL
#define MS 1000000ULL
#define NOBODY 65534

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Counts the calls of check_work(), exactly, and nothing that the library or a sanitizer does. */
#define WORK "syscalls:sys_enter_getpriority"

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)              \
	{                           \
#function, function \
	}

#define CHECK(condition) check_within(__LINE__, #condition, !!(condition), 1, 1)
#define CHECK_IS(got, wanted) check_is(__LINE__, #got, got, wanted)
#define CHECK_WITHIN(got, least, most) check_within(__LINE__, #got, got, least, most)
#define CHECK_HAS(text, part) check_has(__LINE__, text, part)

static inline void check_within(int line, const char *what, double got, double least, double most)
{
	if (got >= least && got <= most)
		return;
	printf("# line %d: %s is %.15g, not %.15g to %.15g\n", line, what, got, least, most);
	_exit(1);
}

static inline void check_is(int line, const char *what, long long got, long long wanted)
{
	if (got == wanted)
		return;
	printf("# line %d: %s is %lld, not %lld\n", line, what, got, wanted);
	_exit(1);
}

static inline void check_has(int line, const char *text, const char *part)
{
	if (text && strstr(text, part))
		return;
	printf("# line %d: there is no '%s' in: %s\n", line, part, text ?: "NULL");
	_exit(1);
}

static inline void check_work(long calls)
{
	while (calls--)
		getpriority(PRIO_PROCESS, 0);
}

#define DIRECT PERFGROUP_SELF_DIRECT

static inline struct perfgroup_self *check_open(const char *events, unsigned int flags)
{
	struct perfgroup_self *self;

	if (perfgroup_self_open(&self, events, flags)) {
		printf("# %s\n", perfgroup_self_error(self));
		_exit(1);
	}
	return self;
}

static inline void check_reap(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	CHECK_IS(status, 0);
}

/* A child that keeps its copies of all descriptors until the test ends. */
static inline void check_fork_idler(void)
{
	int ends[2];

	CHECK(!pipe(ends));
	if (fork())
		return;
	close(ends[1]);
	_exit(read(ends[0], &(char){ 0 }, 1));
}

/* Runs a function in @nr threads at once. Each is given its own element of @results. */
static inline void check_threads(void *(*function)(void *), void *results, size_t size, size_t nr)
{
	pthread_t threads[8];

	for (size_t i = 0; i < nr; i++)
		CHECK(!pthread_create(&threads[i], NULL, function, (char *)results + i * size));
	for (size_t i = 0; i < nr; i++)
		pthread_join(threads[i], NULL);
}

static inline int check_nr_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int nr = 0;

	while (readdir(folder))
		nr++;
	closedir(folder);
	return nr;
}

/* With arguments, only the tests that they name. */
static inline int check_main(const struct test *tests, size_t nr, char **names)
{
	int number = 0, failed = 0;
	size_t planned = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	while (names[planned])
		planned++;
	printf("1..%zu\n", planned ?: nr);
	for (const struct test *test = tests; test < tests + nr; test++) {
		bool wanted = !*names;
		int status = -1;
		pid_t child;

		for (char **name = names; *name; name++)
			wanted |= !strcmp(*name, test->name);
		if (!wanted)
			continue;
		child = fork();
		if (!child) {
			test->run();
			exit(0);
		}
		waitpid(child, &status, 0);
		if (WIFSIGNALED(status))
			printf("# %s\n", strsignal(WTERMSIG(status)));
		printf("%sok %d %s\n", status ? "not " : "", ++number, test->name);
		failed |= status;
	}
	return failed || !number;
}

#endif
