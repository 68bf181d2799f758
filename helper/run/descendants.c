// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding what a command has started. It shares our process group, so that the terminal treats
 * it as it would without us; its descendants are therefore found by their parents, in /proc.
 */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/descendants.h"
#include "util/files.h"

/* Those that we may not stop can go on forking for ever. */
#define FREEZE_ROUNDS 8

struct process {
	pid_t pid;
	pid_t parent;
	uint64_t start; /* tells it from a later process with its pid */
	bool marked;
};

/* Sorted by pid. It has a context of its own, since it is also needed after a failure. */
struct processes {
	struct context *ctx;
	struct process *process;
	size_t nr;
};

/* A shell that execs us can leave us its children, as for "-o >(gzip)". */
static bool has_inherited;
static struct processes at_start; /* only if so */
static struct processes at_last_signal; /* with the descendants marked */

static int compare_pids(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return compare_u64(a->pid, b->pid);
}

static const struct process *processes_find(const struct processes *all, pid_t pid)
{
	struct process key = { .pid = pid };

	return all->nr ? bsearch(&key, all->process, all->nr, sizeof(key), compare_pids) : NULL;
}

/* What an earlier list says of the same process, or NULL. */
static const struct process *processes_recall(const struct processes *earlier,
					      const struct process *process)
{
	const struct process *found = processes_find(earlier, process->pid);

	return found && found->start == process->start ? found : NULL;
}

/* The /proc of an outer pid namespace has other numbers, which must not be signalled. */
static bool proc_is_ours(struct context *ctx)
{
	struct strbuf status = STRBUF(ctx);

	return file_read("/proc/self/status", 1 << 20, &status) &&
	       (!strstr(status.data, "\nNSpid:") ||
		strstr(status.data, ctx_printf(ctx, "\nNSpid:\t%d\n", getpid())));
}

/* Field @number of /proc/PID/stat, from 3 on. The name before these can hold anything. */
static uint64_t stat_field(const char *text, int number)
{
	text = strrchr(text, ')');
	for (int i = 2; text && i < number; i++)
		text = strchr(text + 1, ' ');
	return text ? strtoull(text, NULL, 10) : 0;
}

/* The list is empty if /proc cannot be used. */
static struct processes processes_list(void)
{
	struct processes all = { .ctx = ctx_new(NULL, NULL) };
	DIR *proc = all.ctx && proc_is_ours(all.ctx) ? opendir("/proc") : NULL;
	struct strbuf text = STRBUF(all.ctx);
	const struct dirent *entry;

	if (!proc)
		return all;
	while ((entry = readdir(proc))) {
		struct process process = {};
		char path[32];
		uint64_t pid;

		if (!parse_u64(entry->d_name, 10, &pid))
			continue;
		process.pid = (pid_t)pid;
		snprintf(path, sizeof(path), "/proc/%d/stat", process.pid);
		if (!file_read(path, 4096, strbuf_reset(&text)))
			continue;
		process.parent = (pid_t)stat_field(text.data, 4);
		process.start = stat_field(text.data, 22);
		PUSH(all.ctx, all.process, all.nr, process);
	}
	closedir(proc);
	if (all.nr)
		qsort(all.process, all.nr, sizeof(*all.process), compare_pids);
	return all;
}

static void processes_free(struct processes *all)
{
	if (all->ctx)
		ctx_free(all->ctx);
}

static bool has_children(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

/**
 * descendants_adopt() - before the first command: become the parent of its orphans
 */
void descendants_adopt(void)
{
	has_inherited = has_children();
	if (has_inherited)
		at_start = processes_list();
	descendants_keep_orphans(true);
}

/**
 * descendants_keep_orphans() - whether later orphans become our children, as after descendants_adopt()
 */
void descendants_keep_orphans(bool keep)
{
	prctl(PR_SET_CHILD_SUBREAPER, keep);
}

/**
 * descendants_are_left() - whether the command, which has been waited for, has left any running
 */
bool descendants_are_left(void)
{
	struct processes all;
	pid_t self = getpid();
	bool left = false;

	if (!has_inherited)
		return has_children();
	all = processes_list();
	for (size_t i = 0; i < all.nr; i++)
		left |= all.process[i].parent == self &&
			!processes_recall(&at_start, &all.process[i]);
	processes_free(&all);
	return left;
}

/* With inherited children, an orphan may be theirs, unless it was seen below the command. */
static void descendants_mark(struct processes *all, pid_t command)
{
	pid_t self = getpid();

	for (bool more = true; more;) {
		more = false;
		for (struct process *p = all->process; p < all->process + all->nr; p++) {
			const struct process *before = processes_recall(&at_last_signal, p);
			const struct process *parent = processes_find(all, p->parent);

			if (!p->marked &&
			    (p->pid == command || (p->parent == self && !has_inherited) ||
			     (before && before->marked) || (parent && parent->marked)))
				more = p->marked = true;
		}
	}
}

/* A stopped process acts on SIGTERM only once it is continued. */
static bool signal_and_continue(pid_t pid, int number)
{
	if (kill(pid, number))
		return false;
	if (number == SIGTERM)
		kill(pid, SIGCONT);
	return true;
}

/**
 * descendants_signal() - send a signal to the command and to all that it has started
 * @command: or 0 once it has been waited for
 * @number: 0 only counts them
 *
 * Return: the number of descendants that it could be sent to.
 */
size_t descendants_signal(pid_t command, int number)
{
	struct processes all = processes_list();
	size_t nr = 0;

	descendants_mark(&all, command);
	/* First, so that a shell does not go on to its next command when a child ends. */
	if (command)
		signal_and_continue(command, number);
	for (size_t i = 0; i < all.nr; i++) {
		if (all.process[i].marked && all.process[i].pid != command)
			nr += signal_and_continue(all.process[i].pid, number);
	}
	processes_free(&at_last_signal);
	at_last_signal = all;
	return nr;
}

/**
 * descendants_freeze() - stop the command and its descendants, so that none forks unseen
 */
void descendants_freeze(pid_t command)
{
	size_t known = SIZE_MAX;

	for (int round = 0; round < FREEZE_ROUNDS; round++) {
		size_t nr = descendants_signal(command, SIGSTOP);

		if (nr == known)
			break;
		known = nr;
	}
}
