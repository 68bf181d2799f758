// SPDX-License-Identifier: GPL-2.0-only
/* An account for each thread, from its fork to its last task switch. */
#include <linux/binfmts.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "split/slices.h"

#define PID_BITS 22
#define KEY_IDLE 1

static_assert(PID_MAX_LIMIT <= 1 << PID_BITS);

/* Unlike its pid, this stays the same through an exec. All the idle tasks share one. */
static u64 thread_key(const struct task_struct *task)
{
	return task->pid ? (unsigned long)task : KEY_IDLE;
}

/* For readers: it is not reused, is the same in every group, and sorts by age. */
static u64 thread_id(const struct task_struct *task)
{
	return (task->pid ? task->start_time : 1) << PID_BITS | task->pid;
}

/* As the group's maker sees it. An exiting thread keeps only its global one. */
static u32 thread_tid(struct pg_split *split, struct task_struct *task)
{
	struct pid_namespace *ns = split->common->spec.pid_ns;

	return ns == &init_pid_ns ? task->pid : task_pid_nr_ns(task, ns);
}

static u64 threads_key_of(struct pg_split *split, struct task_struct *task)
{
	return pg_split_follows(split, task) ? thread_key(task) : PG_KEY_NOBODY;
}

/* Returns NULL for a thread that has no tid in the pid namespace of the group's maker. */
static struct pg_account *thread_open(struct pg_split *split, struct task_struct *task,
				      enum pg_opening how)
{
	static const char idle_comm[TASK_COMM_LEN] = "swapper";
	struct pg_account_request request = {
		.key = thread_key(task),
		.id = thread_id(task),
		.cpu = -1,
		.source = PERFGROUP_SOURCE_THREAD,
		.tid = thread_tid(split, task),
		.comm = task->pid ? task->comm : idle_comm,
		.limited = true,
		.limit = READ_ONCE(pg_max_threads),
		.partial = how == PG_OPEN_AT_SWITCH && atomic_read(&split->shortfall),
	};

	return request.tid || !task->pid ? pg_account_open(split, &request, how) : NULL;
}

static void threads_resolve(struct pg_split *split, struct task_struct *task, int cpu,
			    struct pg_charge *charge)
{
	struct pg_account *account = pg_account_find(split, charge->key, -1, false);

	account = account ?: thread_open(split, task, PG_OPEN_AT_SWITCH);
	if (IS_ERR(account))
		pg_slices_refuse(split, charge, PTR_ERR(account));
	else if (account)
		charge->account = account;
	else
		*charge = (struct pg_charge){ .refused = true };
}

static void threads_end(struct pg_split *split, struct task_struct *task)
{
	struct pg_account *account = pg_account_find(split, thread_key(task), -1, false);

	if (account)
		pg_account_end(split, account);
}

/* The sched_switch probe: under the runqueue lock, IRQs off. */
static void threads_on_switch(void *data, bool preempt, struct task_struct *prev,
			      struct task_struct *next, unsigned int prev_state)
{
	pg_slices_switch(data, next, threads_key_of(data, next));
	if (unlikely(prev_state & TASK_DEAD))
		threads_end(data, prev);
}

/* The task_newtask probe; atomic. It runs after follow.c's, which was attached first. */
static void threads_on_fork(void *data, struct task_struct *child, pg_clone_flags flags)
{
	if (pg_split_follows(data, child))
		thread_open(data, child, PG_OPEN_ATOMIC);
}

/* The task_rename probe; atomic. */
static void threads_on_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pg_account *account;

	rcu_read_lock();
	account = pg_account_find(data, thread_key(task), -1, false);
	if (account && task->pid)
		strscpy_pad(account->comm, comm, TASK_COMM_LEN);
	rcu_read_unlock();
}

/* The sched_process_exec probe; atomic. A thread that execs takes over its leader's tid. */
static void threads_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			    struct linux_binprm *bprm)
{
	struct pg_account *account;

	rcu_read_lock();
	account = pg_account_find(data, thread_key(task), -1, false);
	if (account)
		WRITE_ONCE(account->tid, thread_tid(data, task));
	rcu_read_unlock();
}

/* A read measures its samples before it writes them, so a name's length must not change. */
static size_t threads_name(struct pg_split *split, struct pg_account *account, char *name)
{
	memcpy(name, account->comm, TASK_COMM_LEN - 1);
	return TASK_COMM_LEN - 1;
}

/* Goes by pid, so that it can sleep between threads. New ones are the fork probe's. */
static int threads_scan(struct pg_split *split)
{
	for (int nr = 1;; nr++) {
		struct task_struct *task;
		struct pid *pid;

		rcu_read_lock();
		pid = idr_get_next(&init_pid_ns.idr, &nr);
		task = pid ? get_pid_task(pid, PIDTYPE_PID) : NULL;
		rcu_read_unlock();
		if (!pid)
			return 0;
		if (!task)
			continue;
		if (pg_split_follows(split, task) && !(task->flags & PF_EXITING)) {
			thread_open(split, task, PG_OPEN_SLEEPING);
			if (READ_ONCE(task->__state) == TASK_DEAD)
				threads_end(split, task);
		}
		put_task_struct(task);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
}

static int threads_init(struct pg_split *split, struct pg_refusal *refusal)
{
	struct pg_account_request request = { .source = PERFGROUP_SOURCE_EXITED, .cpu = -1 };
	struct pg_account *exited = pg_account_open(split, &request, PG_OPEN_SLEEPING);
	struct pg_probes *probes = &split->probes;
	int ret;

	if (IS_ERR(exited))
		return PTR_ERR(exited);
	split->sum = exited;
	ret = pg_probe_attach(probes, sched_switch, threads_on_switch, split);
	ret = ret ?: pg_probe_attach(probes, sched_process_exec, threads_on_exec, split);
	ret = ret ?: pg_probe_attach(probes, task_rename, threads_on_rename, split);
	ret = ret ?: pg_probe_attach(probes, task_newtask, threads_on_fork, split);
	return ret ?: threads_scan(split);
}

const struct pg_split_ops pg_split_threads = {
	.init = threads_init,
	.key_of = threads_key_of,
	.resolve = threads_resolve,
	.name = threads_name,
};
