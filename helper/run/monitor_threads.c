// SPDX-License-Identifier: GPL-2.0-only
/* Threads as resctrl and /proc show them. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "run/monitor_threads.h"
#include "util/files.h"

#define MAX_LIST_BYTES (64 << 20)

static int compare_tids(const void *left, const void *right)
{
	return compare_u64(*(const int32_t *)left, *(const int32_t *)right);
}

/**
 * tids_have() - whether a thread is among some that tids_sort() has sorted
 */
bool tids_have(const struct tids *sorted, int32_t tid)
{
	return sorted->nr && bsearch(&tid, sorted->tid, sorted->nr, sizeof(tid), compare_tids);
}

/**
 * tids_sort() - put them in order, each once
 */
void tids_sort(struct tids *tids)
{
	size_t nr = 0;

	if (tids->nr)
		qsort(tids->tid, tids->nr, sizeof(*tids->tid), compare_tids);
	for (size_t i = 0; i < tids->nr; i++) {
		if (!nr || tids->tid[i] != tids->tid[nr - 1])
			tids->tid[nr++] = tids->tid[i];
	}
	tids->nr = nr;
}

/**
 * tids_add_process() - append a process's threads; none if it has ended
 */
void tids_add_process(struct context *ctx, struct tids *tids, int32_t pid)
{
	char *path = ctx_printf(ctx, "/proc/%d/task", pid);
	struct strvec names = file_list(ctx, path);

	for (size_t i = 0; i < names.nr; i++)
		PUSH(ctx, tids->tid, tids->nr, (int32_t)strtol(names.item[i], NULL, 10));
	strvec_release(&names);
	string_release(path);
}

/**
 * tids_add_group() - append the threads of a resctrl group; none if somebody has removed it
 */
void tids_add_group(struct context *ctx, struct tids *tids, const char *directory)
{
	char *path = ctx_printf(ctx, "%s/tasks", directory), *at;
	struct strbuf text = STRBUF(ctx);
	int32_t tid;

	file_read(path, MAX_LIST_BYTES, &text);
	for (at = strbuf_finish(&text); (tid = (int32_t)strtol(at, &at, 10));)
		PUSH(ctx, tids->tid, tids->nr, tid);
	strbuf_release(&text);
	string_release(path);
}

/**
 * thread_exists() - whether it is still in /proc
 */
bool thread_exists(int32_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", tid);
	return file_exists(path);
}

/**
 * thread_find_place() - the groups that a thread itself has been put in, whatever CPU it is on
 */
struct thread_place thread_find_place(struct context *ctx, int32_t tid)
{
	char *path = ctx_printf(ctx, "/proc/%d/cpu_resctrl_groups", tid), *monitor;
	struct strbuf text = STRBUF(ctx);
	struct thread_place place = {};

	/* The file has "res:CONTROL\nmon:MONITOR\n", and neither name can hold a line end. */
	if (file_read(path, 4096, &text) && strstr(strbuf_finish(&text), "\nmon:")) {
		place.control = ctx_strdup(ctx, text.data + strlen("res:"));
		monitor = strstr(place.control, "\nmon:");
		if (monitor) {
			*monitor++ = 0;
			*strchrnul(monitor, '\n') = 0;
		}
		place.monitor = monitor ? monitor + strlen("mon:") : "";
	}
	strbuf_release(&text);
	string_release(path);
	return place;
}

/**
 * thread_move() - put a thread in the resctrl group that @directory is
 *
 * Return: 0 or an errno.
 */
int thread_move(struct context *ctx, int32_t tid, const char *directory)
{
	char *path = ctx_printf(ctx, "%s/tasks", directory);
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int error = fd < 0 || dprintf(fd, "%d", tid) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	string_release(path);
	return error;
}
