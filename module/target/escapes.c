// SPDX-License-Identifier: GPL-2.0-only
/*
 * What costs a target of tasks some counts, and leaves no trace in its events: a setuid exec,
 * and a thread that is not followed. All probes are atomic.
 */
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "target/tasks.h"

#define MAX_GENERATIONS 64

/* Whether @task is the target's, or a later descendant that is no orphan. */
static bool task_descends_from_target(struct pg_tasks *tasks, struct task_struct *task)
{
	bool found = false;

	rcu_read_lock();
	for (int i = 0; i < MAX_GENERATIONS && !found; i++) {
		found = pg_spec_names_task(tasks->spec, task);
		if (!(tasks->spec->flags & PERFGROUP_CREATE_INHERIT) ||
		    task->start_time < tasks->sources->common->created)
			break;
		task = thread_group_leader(task) ? rcu_dereference(task->real_parent) :
						   task->group_leader;
	}
	rcu_read_unlock();
	return found;
}

/* Puts @new in place of the first @old among the tasks in an exec. Returns whether there was one. */
static bool execs_replace(struct pg_tasks *tasks, struct task_struct *old, struct task_struct *new)
{
	for (unsigned int i = 0; i < PG_MAX_EXECS; i++) {
		if (READ_ONCE(tasks->in_exec[i]) == old &&
		    cmpxchg(&tasks->in_exec[i], old, new) == old)
			return true;
	}
	return false;
}

/*
 * An exec renames its task just before perf may take the events off it, so that is the last moment
 * to tell an orphan by them. Any task can become one before its exec ends, so all are noted.
 * Those for which there is no room are only counted.
 */
static void escapes_on_rename(void *data, struct task_struct *task, const char *name)
{
	struct pg_tasks *tasks = data;
	struct pg_coverage coverage;

	if (task != current || !task->in_execve)
		return;
	/* An exec that fails from here on ends its task, whose address is then used again. */
	execs_replace(tasks, task, NULL);
	if (pg_attach_survey(&coverage, tasks, task) && !execs_replace(tasks, NULL, task))
		atomic_inc(&tasks->unnoted_execs);
}

/*
 * Perf takes every event off a task at a setuid exec. While some counted tasks' execs are
 * unnoted, any such exec on the host may be one of those.
 */
static void escapes_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			    struct linux_binprm *bprm)
{
	struct pg_tasks *tasks = data;
	bool had_events = execs_replace(tasks, task, NULL);
	struct pg_coverage coverage;

	if (!had_events && atomic_read(&tasks->unnoted_execs)) {
		if (pg_attach_survey(&coverage, tasks, task))
			atomic_dec_if_positive(&tasks->unnoted_execs);
		had_events = bprm->secureexec || bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP;
	}
	if (!pg_perf_walk_task(task, NULL, NULL) && tasks->sources->has_events &&
	    (had_events || task_descends_from_target(tasks, task)))
		WRITE_ONCE(tasks->sources->detached, true);
}

static void escapes_on_fork(void *data, struct task_struct *child, pg_clone_flags flags)
{
	struct pg_tasks *tasks = data;

	if (task_descends_from_target(tasks, current))
		WRITE_ONCE(tasks->sources->growth_flag, PERFGROUP_SAMPLE_PARTIAL);
}

/**
 * pg_escapes_watch() - attach the probes that a target needs
 * @tasks: the target
 *
 * Return: 0 or a negative errno.
 */
int pg_escapes_watch(struct pg_tasks *tasks)
{
	const struct pg_spec *spec = tasks->spec;
	struct pg_probes *probes = &tasks->probes;
	int ret = 0;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return 0;
	if (spec->flags & PERFGROUP_CREATE_INHERIT)
		ret = pg_probe_attach(probes, task_rename, escapes_on_rename, tasks);
	else if (spec->options & PERFGROUP_OPTION_NOTE_GROWTH)
		ret = pg_probe_attach(probes, task_newtask, escapes_on_fork, tasks);
	return ret ?: pg_probe_attach(probes, sched_process_exec, escapes_on_exec, tasks);
}
