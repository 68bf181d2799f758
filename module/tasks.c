// SPDX-License-Identifier: GPL-2.0-only
/* Following a target's tasks through fork, exec and exit. */
#include <linux/binfmts.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "attach.h"
#include "charge.h"
#include "compat.h"
#include "tasks.h"

#define FOLLOWED_BYTES (BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long))
#define MAX_GENERATIONS 64

/* Under RCU. */
bool pg_tasks_is_target(const struct pg_spec *spec, struct task_struct *task)
{
	struct pid *pid = spec->target == PERFGROUP_TARGET_PROCESSES ? task_tgid(task) :
								       task_pid(task);

	for (unsigned int i = 0; i < spec->nr_pids; i++) {
		if (spec->pids[i] == pid)
			return true;
	}
	return false;
}

/* The event's state cannot tell: perf swaps the contexts of parent and child. */
static bool is_alive(const struct pg_spec *spec, struct pid *pid)
{
	struct task_struct *task = pid_task(pid, PIDTYPE_PID);

	return task && (!READ_ONCE(task->exit_state) ||
			(spec->target == PERFGROUP_TARGET_PROCESSES && get_nr_threads(task) > 1));
}

static bool any_is_alive(const struct pg_spec *spec)
{
	bool alive = false;

	/* A thread that reads itself. */
	if (task_pid(current) == spec->pids[0] && !current->exit_state)
		return true;
	rcu_read_lock();
	for (unsigned int i = 0; i < spec->nr_pids && !alive; i++)
		alive = is_alive(spec, spec->pids[i]);
	rcu_read_unlock();
	return alive;
}

/* Any context. */
u32 pg_tasks_flags(struct pg_group *group)
{
	if (!group->tasks)
		return 0;
	return (any_is_alive(&group->spec) ? 0 : PERFGROUP_SAMPLE_GONE) |
	       (READ_ONCE(group->tasks->detached) ? PERFGROUP_SAMPLE_DETACHED : 0);
}

/* Under RCU. An orphan has lost its ancestry, and is not recognised. */
static bool was_counted(struct pg_group *group, struct task_struct *task)
{
	for (int i = 0; i < MAX_GENERATIONS; i++) {
		if (pg_tasks_is_target(&group->spec, task))
			return true;
		if (!(group->spec.flags & PERFGROUP_CREATE_INHERIT) ||
		    task->start_time < group->tasks->since)
			break;
		task = thread_group_leader(task) ? rcu_dereference(task->real_parent) :
						   task->group_leader;
	}
	return false;
}

/* Atomic. Perf takes every event off a task that execs a setuid program. */
static void counted_exec(void *data, struct task_struct *task, pid_t old_pid,
			 struct linux_binprm *bprm)
{
	struct pg_group *group = data;

	if (pg_snapshot_walk_task(task, NULL, NULL))
		return;
	rcu_read_lock();
	if (group->has_events && was_counted(group, task))
		WRITE_ONCE(group->tasks->detached, true);
	rcu_read_unlock();
}

/* Atomic. Every new task passes here, io_uring's too, so a reused pid loses its bit. */
static void followed_fork(void *data, struct task_struct *child, pg_clone_flags flags)
{
	struct pg_group *group = data;
	unsigned long *followed = group->tasks->followed;
	bool follow = test_bit(current->pid, followed);

	/* While a process's threads are being marked, its leader stands for them. */
	if (group->spec.target == PERFGROUP_TARGET_PROCESSES)
		follow |= test_bit(current->tgid, followed);
	assign_bit(child->pid, followed, follow && group->spec.flags & PERFGROUP_CREATE_INHERIT);
}

/* Atomic. A setuid program is let go here as perf would, though nothing forces it. */
static void followed_exec(void *data, struct task_struct *task, pid_t old_pid,
			  struct linux_binprm *bprm)
{
	struct pg_group *group = data;
	struct pg_tasks *tasks = group->tasks;
	bool follow = test_bit(old_pid, tasks->followed);

	rcu_read_lock();
	if (group->spec.flags & PERFGROUP_CREATE_ON_EXEC && !READ_ONCE(tasks->detached))
		follow |= pg_tasks_is_target(&group->spec, task);
	rcu_read_unlock();
	if (follow &&
	    (!uid_eq(current_euid(), current_uid()) || !gid_eq(current_egid(), current_gid()))) {
		WRITE_ONCE(tasks->detached, true);
		follow = false;
	}
	if (follow != test_bit(task->pid, tasks->followed)) {
		assign_bit(task->pid, tasks->followed, follow);
		pg_charge_current(group);
	}
}

static void mark_targets(struct pg_group *group, bool threads)
{
	rcu_read_lock();
	for (unsigned int i = 0; i < group->spec.nr_pids; i++) {
		struct task_struct *thread, *task = pid_task(group->spec.pids[i], PIDTYPE_PID);

		if (!task)
			continue;
		set_bit(task->pid, group->tasks->followed);
		if (!threads)
			continue;
		for_each_thread(task, thread)
			set_bit(thread->pid, group->tasks->followed);
	}
	rcu_read_unlock();
}

static int follow(struct pg_group *group, struct perfgroup_error *error)
{
	struct pg_tasks *tasks = group->tasks;
	int ret = pg_budget_take_memory(&group->budget, FOLLOWED_BYTES, error);

	if (ret)
		return ret;
	tasks->followed = kvzalloc(FOLLOWED_BYTES, GFP_KERNEL_ACCOUNT);
	if (!tasks->followed)
		return -ENOMEM;
	ret = pg_probe_attach(&tasks->probes, task_newtask, followed_fork, group);
	ret = ret ?: pg_probe_attach(&tasks->probes, sched_process_exec, followed_exec, group);
	if (ret || group->spec.flags & PERFGROUP_CREATE_ON_EXEC)
		return ret;
	mark_targets(group, false);
	/* A fork that has not seen those marks may yet clear its child's bit. */
	tracepoint_synchronize_unregister();
	mark_targets(group, group->spec.target == PERFGROUP_TARGET_PROCESSES);
	return 0;
}

int pg_tasks_init(struct pg_group *group, struct perfgroup_error *error)
{
	struct pg_tasks *tasks = kzalloc(sizeof(*tasks), GFP_KERNEL_ACCOUNT);
	int ret = 0;

	if (!tasks)
		return -ENOMEM;
	group->tasks = tasks;
	xa_init_flags(&tasks->events, XA_FLAGS_ACCOUNT);
	tasks->since = ktime_get_ns();
	if (group->spec.split)
		return follow(group, error);
	if (!(group->spec.flags & PERFGROUP_CREATE_ADOPT))
		ret = pg_attach(group, error);
	if (!ret && IS_ENABLED(CONFIG_TRACEPOINTS))
		ret = pg_probe_attach(&tasks->probes, sched_process_exec, counted_exec, group);
	return ret;
}

void pg_tasks_stop(struct pg_group *group)
{
	if (group->tasks)
		pg_probes_detach(&group->tasks->probes);
}

void pg_tasks_free(struct pg_group *group)
{
	if (!group->tasks)
		return;
	xa_destroy(&group->tasks->events);
	kvfree(group->tasks->followed);
	kfree(group->tasks);
}
