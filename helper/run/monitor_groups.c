// SPDX-License-Identifier: GPL-2.0-only
/*
 * Resctrl counts a thread in one monitoring group only, and moving it takes it from any other without
 * a word. So this looks first, under the lock that resctrl's users share, and looks again from time to time.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include "run/monitor_groups.h"
#include "util/files.h"

/* With the owner's pid, for people. Whether it lives is told by its lock: pids are used again. */
#define GROUP_NAME "perfgroup-%d-XXXXXX"
#define GROUP_PATTERN "perfgroup-[0-9]*-??????"

#define LOCK_PATIENCE_MS 5000

/* A thread that starts another before it has been moved calls for one more pass. */
#define MAX_PASSES 100

/* Returns the descriptor of a directory that nobody else has locked, or -1 with errno set. */
static int directory_lock(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), error;

	if (fd < 0 || !flock(fd, LOCK_EX | LOCK_NB))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

/* Signals are blocked by now, so the wait has to end by itself. */
static int groups_lock_root(const struct monitor_groups *groups)
{
	int fd;

	for (int ms = 0; (fd = directory_lock(groups->root)) < 0; ms++) {
		if (errno != EWOULDBLOCK)
			return ctx_fail(groups->ctx, -errno, "cannot open %s: %m", groups->root);
		if (ms == LOCK_PATIENCE_MS)
			return ctx_fail(groups->ctx, -EBUSY,
					"another program keeps %s locked: 'lslocks' names it",
					groups->root);
		usleep(1000);
	}
	return fd;
}

static void groups_note_holder(struct monitor_groups *groups, const char *path)
{
	const char *list = file_value(groups->ctx, ctx_printf(groups->ctx, "%s/cpus_list", path));
	struct holder holder = { strrchr(path, '/') + 1 };

	if (list && *list && cpus_parse(&holder.cpus, list))
		PUSH(groups->ctx, groups->holders, groups->nr_holders, holder);
}

/* Finds the holders in @control, and removes the groups that a perfgroup has left when it was killed. */
static void groups_survey(struct monitor_groups *groups, const char *control)
{
	struct context *ctx = groups->ctx;
	struct strvec names = file_list(ctx, ctx_printf(ctx, "%s/mon_groups", control));

	for (size_t i = 0; i < names.nr; i++) {
		const char *path = ctx_printf(ctx, "%s/mon_groups/%s", control, names.item[i]);
		int fd = fnmatch(GROUP_PATTERN, names.item[i], 0) ? -1 : directory_lock(path);

		if (fd < 0) {
			groups_note_holder(groups, path);
			continue;
		}
		rmdir(path);
		close(fd);
	}
	if (control != groups->root)
		groups_note_holder(groups, control);
}

static void groups_fail(const struct monitor_groups *groups, int error, const char *doing)
{
	struct context *ctx = groups->ctx;
	const char *why = strerror(error);

	if (error == EACCES || error == EPERM) {
		ctx_fail(ctx, -error, "cannot %s in %s: run as root", doing, groups->root);
		return;
	}
	if (error == ENOSPC)
		why = "all monitoring ids are in use: remove some mon_groups, or use -a";
	else if (error == EBUSY)
		why = "the free monitoring ids are waiting for their cache lines to go: try again later";
	ctx_fail(ctx, -error, "cannot %s in %s: %s (resctrl says: %s)", doing, groups->root, why,
		 file_value(ctx, ctx_printf(ctx, "%s/info/last_cmd_status", groups->root)) ?: "");
}

/* Our group below a control group. NULL with the failure recorded. */
static const struct monitor_group *groups_get(struct monitor_groups *groups, const char *control)
{
	struct monitor_group *group;
	char *path;

	for (size_t i = 0; i < groups->nr; i++) {
		if (streq(groups->group[i].control, control))
			return &groups->group[i];
	}
	path = ctx_printf(groups->ctx, "%s/mon_groups/" GROUP_NAME, control, getpid());
	group = APPEND(groups->ctx, groups->group, groups->nr);
	if (!group)
		return NULL;
	if (!mkdtemp(path)) {
		groups->nr--;
		groups_fail(groups, errno, "make a monitoring group");
		return NULL;
	}
	*group = (struct monitor_group){ control, path, directory_lock(path) };
	if (group->fd < 0)
		groups_fail(groups, errno, "lock a monitoring group");
	return group;
}

static bool groups_own(const struct monitor_groups *groups, const char *name)
{
	for (size_t i = 0; i < groups->nr; i++) {
		if (streq(strrchr(groups->group[i].path, '/') + 1, name))
			return true;
	}
	return false;
}

/* The group that counts a thread of the root group by its CPU, or NULL. */
static const char *groups_find_holder(const struct monitor_groups *groups, int32_t tid)
{
	for (size_t i = 0; i < groups->nr_holders; i++) {
		struct cpus allowed = {};

		cpus_add_allowed(&allowed, tid);
		if (cpus_and(&allowed, &groups->holders[i].cpus))
			return groups->holders[i].name;
	}
	return NULL;
}

/* Returns whether it had to be moved. It stays in its control group, and so keeps its allocation. */
static bool groups_take_thread(struct monitor_groups *groups, int32_t tid, const char **rival)
{
	struct context *ctx = groups->ctx;
	struct thread_place place = thread_find_place(ctx, tid);
	const struct monitor_group *group;
	const char *holder;
	int error;

	if (!place.control && thread_exists(tid))
		ctx_fail(ctx, -ENOENT, "cannot tell which resctrl group thread %d is in", tid);
	if (!place.control || groups_own(groups, place.monitor))
		return false;
	holder = *place.monitor		   ? place.monitor :
		 streq(place.control, "/") ? groups_find_holder(groups, tid) :
					     NULL;
	if (holder) {
		*rival = holder;
		PUSH(ctx, groups->strays.tid, groups->strays.nr, tid);
		return false;
	}
	group = groups_get(groups, ctx_printf(ctx, "%s/%s", groups->root, place.control));
	error = group ? thread_move(ctx, tid, group->path) : 0;
	if (error && error != ESRCH)
		groups_fail(groups, error, ctx_printf(ctx, "move thread %d", tid));
	return !ctx_error(ctx);
}

/* Appends the threads that the target has now, without those of its children. */
static void groups_list_target(const struct monitor_groups *groups, struct tids *tids)
{
	const struct plan *plan = groups->plan;
	const int32_t *pids = plan->spec.command ? &plan->command_pid : plan->spec.pids;

	for (size_t i = 0; i < plan->request.nr_pids; i++) {
		if (plan->request.target == PERFGROUP_TARGET_THREADS)
			PUSH(groups->ctx, tids->tid, tids->nr, pids[i]);
		else
			tids_add_process(groups->ctx, tids, pids[i]);
	}
}

/* Returns whether any thread had to be moved. */
static bool groups_take_target(struct monitor_groups *groups, const char **rival)
{
	struct tids threads = {};
	bool has_moved = false;

	groups->strays.nr = 0;
	groups_list_target(groups, &threads);
	for (size_t i = 0; i < threads.nr && !ctx_error(groups->ctx); i++)
		has_moved |= groups_take_thread(groups, threads.tid[i], rival);
	ctx_release(threads.tid);
	return has_moved;
}

static void groups_fill(struct monitor_groups *groups)
{
	const struct plan *plan = groups->plan;
	struct context *ctx = groups->ctx;
	const char *rival = NULL;

	for (int pass = 0; groups_take_target(groups, &rival); pass++) {
		if (pass == MAX_PASSES)
			ctx_fail(ctx, -EAGAIN, "%s starts threads too fast for resctrl to follow",
				 plan->desc.target);
	}
	for (size_t i = 0; i < groups->nr; i++)
		tids_add_group(ctx, &groups->members, groups->group[i].path);
	tids_sort(&groups->members);
	if (ctx_error(ctx))
		return;
	if (!groups->nr && rival)
		ctx_fail(
			ctx, -EBUSY,
			"%s is in resctrl's monitoring group '%s', or may run on its CPUs, and can be in only one: read that group's mon_data, or use -a",
			plan->desc.target, rival);
	else if (!groups->nr)
		ctx_fail(ctx, -ESRCH, "%s has ended", plan->desc.target);
	else if (rival)
		ctx_note(
			ctx,
			"%zu threads stay in other monitoring groups, such as '%s', so resctrl's rows are partial",
			groups->strays.nr, rival);
}

/**
 * monitor_groups_open() - remove what killed runs have left, and take in the plan's tasks, if any
 * @groups: zeroes but for @ctx, @root and @plan; needs monitor_groups_close() whatever this returns
 *
 * Return: 0 or a negative errno.
 */
int monitor_groups_open(struct monitor_groups *groups)
{
	struct context *ctx = groups->ctx;
	int lock = groups_lock_root(groups);
	struct strvec controls;

	if (lock < 0)
		return lock;
	controls = file_list(ctx, groups->root);
	groups_survey(groups, groups->root);
	for (size_t i = 0; i < controls.nr; i++)
		groups_survey(groups, ctx_printf(ctx, "%s/%s", groups->root, controls.item[i]));
	groups->inherits = groups->plan->request.flags & PERFGROUP_CREATE_INHERIT;
	if (groups->plan->request.nr_pids)
		groups_fill(groups);
	close(lock);
	return ctx_error(ctx);
}

/* A move also sets the allocation, so it must not undo what another program has just done. */
static void group_put_out(struct monitor_groups *groups, const struct monitor_group *group,
			  int32_t tid)
{
	int lock = directory_lock(groups->root);
	struct thread_place place;

	if (lock < 0)
		return;
	place = thread_find_place(groups->ctx, tid);
	if (place.control && groups_own(groups, place.monitor))
		thread_move(groups->ctx, tid, group->control);
	close(lock);
	if (place.control)
		string_release(place.control);
}

/* Resctrl has new threads inherit their group, wanted or not. Returns whether there were any. */
static bool group_evict(struct monitor_groups *groups, const struct monitor_group *group,
			struct tids *tids, size_t first)
{
	size_t nr = tids->nr;

	tids->nr = first;
	for (size_t i = first; i < nr; i++) {
		if (tids_have(&groups->members, tids->tid[i]))
			tids->tid[tids->nr++] = tids->tid[i];
		else
			group_put_out(groups, group, tids->tid[i]);
	}
	if (tids->nr < nr && !groups->said_uninvited)
		ctx_note(
			groups->ctx,
			"resctrl has also counted a new thread or child until it was noticed, so those rows are flagged partial: -p counts them all");
	groups->said_uninvited |= tids->nr < nr;
	return tids->nr < nr;
}

/**
 * monitor_groups_are_true() - whether just the wanted threads have been in them since the last call
 */
bool monitor_groups_are_true(struct monitor_groups *groups)
{
	struct tids now = {}, *strays = &groups->strays;
	size_t nr_strays = strays->nr;
	bool is_true = !nr_strays;

	/* A thread can start and be taken between two looks. */
	if (groups->inherits)
		groups_list_target(groups, &groups->members);
	tids_sort(&groups->members);
	for (size_t i = 0; i < groups->nr; i++) {
		size_t first = now.nr;

		tids_add_group(groups->ctx, &now, groups->group[i].path);
		if (!groups->inherits)
			is_true &= !group_evict(groups, &groups->group[i], &now, first);
	}
	tids_sort(&now);
	strays->nr = 0;
	for (size_t i = 0; i < nr_strays; i++) {
		if (!tids_have(&now, strays->tid[i]) && thread_exists(strays->tid[i]))
			strays->tid[strays->nr++] = strays->tid[i];
	}
	tids_sort(strays);
	nr_strays = strays->nr;
	for (size_t i = 0; i < groups->members.nr; i++) {
		const struct tids known = { strays->tid, nr_strays };
		int32_t tid = groups->members.tid[i];

		if (tids_have(&now, tid) || tids_have(&known, tid) || !thread_exists(tid))
			continue;
		PUSH(groups->ctx, strays->tid, strays->nr, tid);
		if (!groups->said_taken)
			ctx_note(
				groups->ctx,
				"another program has moved thread %d within resctrl, so resctrl's rows are partial",
				tid);
		groups->said_taken = true;
	}
	ctx_release(groups->members.tid);
	groups->members = now;
	return is_true && !strays->nr;
}

/**
 * monitor_groups_close() - remove the groups, which leaves their threads in their control groups
 */
void monitor_groups_close(struct monitor_groups *groups)
{
	while (groups->nr) {
		const struct monitor_group *group = &groups->group[--groups->nr];

		rmdir(group->path);
		close(group->fd);
	}
}
