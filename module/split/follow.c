// SPDX-License-Identifier: GPL-2.0-only
/* Which tasks a split of a task target charges: a bit for each pid, kept up through fork and exec. */
#include <linux/binfmts.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "split/slices.h"

#define FOLLOWED_BYTES (BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long))

/* The task_newtask probe; atomic. Every new task passes here, so a reused pid loses its bit. */
static void follow_on_fork(void *data, struct task_struct *child, pg_clone_flags flags)
{
	struct pg_split *split = data;
	unsigned long *followed = split->followed;
	bool follow = test_bit(current->pid, followed);

	/* While a process's threads are being marked, its leader stands for them. */
	if (split->common->spec.target == PERFGROUP_TARGET_PROCESSES)
		follow |= test_bit(current->tgid, followed);
	assign_bit(child->pid, followed,
		   follow && split->common->spec.flags & PERFGROUP_CREATE_INHERIT);
}

/* The sched_process_exec probe; atomic. As in perf, a setuid program is not followed. */
static void follow_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			   struct linux_binprm *bprm)
{
	struct pg_split *split = data;
	bool follow = test_bit(old_pid, split->followed);

	rcu_read_lock();
	if (split->common->spec.flags & PERFGROUP_CREATE_ON_EXEC &&
	    !READ_ONCE(split->sources->detached))
		follow |= pg_spec_names_task(&split->common->spec, task);
	rcu_read_unlock();
	if (follow &&
	    (!uid_eq(current_euid(), current_uid()) || !gid_eq(current_egid(), current_gid()))) {
		WRITE_ONCE(split->sources->detached, true);
		follow = false;
	}
	if (follow != test_bit(task->pid, split->followed)) {
		assign_bit(task->pid, split->followed, follow);
		pg_slices_rekey(split);
	}
}

static void follow_mark_targets(struct pg_split *split, bool threads)
{
	rcu_read_lock();
	for (unsigned int i = 0; i < split->common->spec.nr_pids; i++) {
		struct task_struct *thread,
			*task = pid_task(split->common->spec.pids[i], PIDTYPE_PID);

		if (!task)
			continue;
		set_bit(task->pid, split->followed);
		if (!threads)
			continue;
		for_each_thread(task, thread)
			set_bit(thread->pid, split->followed);
	}
	rcu_read_unlock();
}

/**
 * pg_follow_init() - start following the tasks that the request named
 * @split: the split
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_follow_init(struct pg_split *split, struct pg_refusal *refusal)
{
	int ret = pg_budget_take(&split->common->budget, PG_MEMORY, FOLLOWED_BYTES, refusal);

	if (ret)
		return ret;
	split->followed = kvzalloc(FOLLOWED_BYTES, PG_GFP);
	if (!split->followed)
		return -ENOMEM;
	ret = pg_probe_attach(&split->probes, task_newtask, follow_on_fork, split);
	ret = ret ?: pg_probe_attach(&split->probes, sched_process_exec, follow_on_exec, split);
	if (ret || split->common->spec.flags & PERFGROUP_CREATE_ON_EXEC)
		return ret;
	follow_mark_targets(split, false);
	/* Wait for forks that began before those marks: they would clear their child's bit. */
	tracepoint_synchronize_unregister();
	follow_mark_targets(split, split->common->spec.target == PERFGROUP_TARGET_PROCESSES);
	return 0;
}
