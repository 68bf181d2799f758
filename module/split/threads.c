// SPDX-License-Identifier: GPL-2.0-only
/*
 * An account for each thread, from its fork to its last task switch; or one that all of a
 * process's threads share, until the last switch of the last. With a scope, a thread is
 * charged only while it is inside, and keeps its account when it leaves.
 */
#include <linux/binfmts.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "split/scope.h"
#include "split/slices.h"

#define PID_BITS 22
#define KEY_IDLE 1

/* A move's probe has IRQs off. Further threads get their accounts when they run. */
#define MAX_BYTES_FOR_MOVE SZ_512K

static_assert(PID_MAX_LIMIT <= 1 << PID_BITS);

static bool threads_share_accounts(const struct pg_split *split)
{
	return split->common->spec.split == PERFGROUP_SPLIT_PROCESSES;
}

/* Unlike its pid, this stays the same through an exec. All the idle tasks share one. */
static u64 thread_key(const struct task_struct *task, bool shared)
{
	if (!task->pid)
		return KEY_IDLE;
	return shared ? (unsigned long)task->signal : (unsigned long)task;
}

/* Under RCU. */
static struct pg_account *thread_account(struct pg_split *split, const struct task_struct *task)
{
	return pg_account_find(split, thread_key(task, threads_share_accounts(split)), -1, false);
}

/* Under RCU. */
static bool thread_is_wanted(const struct pg_split *split, struct task_struct *task)
{
	const struct pg_scope *scope = READ_ONCE(split->scope);

	return pg_split_follows(split, task) &&
	       (!scope || pg_scope_has(scope, task_dfl_cgroup(task)));
}

static u64 threads_key_of(struct pg_split *split, struct task_struct *task)
{
	u64 key = PG_KEY_NOBODY;

	rcu_read_lock();
	if (thread_is_wanted(split, task))
		key = thread_key(task, threads_share_accounts(split));
	rcu_read_unlock();
	return key;
}

/* As the group's maker sees it. An exiting thread keeps only its global one. */
static u32 thread_tid(struct pg_split *split, struct task_struct *task)
{
	struct pid_namespace *ns = split->common->spec.pid_ns;

	return ns == &init_pid_ns ? task->pid : task_pid_nr_ns(task, ns);
}

/* Likewise. */
static u32 thread_pid(struct pg_split *split, struct task_struct *task)
{
	struct pid_namespace *ns = split->common->spec.pid_ns;

	return ns == &init_pid_ns ? task->tgid : task_tgid_nr_ns(task, ns);
}

/* Returns NULL for a thread that has no id in the pid namespace of the group's maker. */
static struct pg_account *thread_open(struct pg_split *split, struct task_struct *task,
				      enum pg_opening how)
{
	bool shared = threads_share_accounts(split);
	char comm[TASK_COMM_LEN] = "swapper";
	struct pg_account_request request = {
		.key = thread_key(task, shared),
		.id = 1 << PID_BITS,
		.cpu = -1,
		.source = shared ? PERFGROUP_SOURCE_PROCESS : PERFGROUP_SOURCE_THREAD,
		.tid = shared ? thread_pid(split, task) : thread_tid(split, task),
		.pid = thread_pid(split, task),
		.comm = comm,
		.limited = true,
		.limit = READ_ONCE(pg_max_threads),
		.partial = how == PG_OPEN_AT_SWITCH && atomic_read(&split->shortfall),
	};
	struct task_struct *first;
	struct pg_account *ended;

	if (!task->pid)
		return pg_account_open(split, &request, how);
	rcu_read_lock();
	first = shared && pid_alive(task) ? READ_ONCE(task->group_leader) : task;
	/* For readers: it is not reused, and is the same in every group. */
	request.id = first->start_time << PID_BITS | (shared ? task->tgid : task->pid);
	/* It has outlived its account, whose last sample may yet follow this one's first. */
	ended = pg_account_find(split, request.key, -1, true);
	if (ended && !((ended->id ^ request.id) & (BIT(PID_BITS) - 1)))
		request.id = ended->id + BIT(PID_BITS);
	strscpy_pad(comm, first->comm, TASK_COMM_LEN);
	rcu_read_unlock();
	return request.tid ? pg_account_open(split, &request, how) : NULL;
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

/*
 * Whether every thread of @task's process has had its last switch. A thread leaves the
 * process's list, or stays there as a zombie, before that switch but after its
 * sched_process_exit, which counts it in @account. Under RCU.
 */
static bool process_is_over(const struct task_struct *task, const struct pg_account *account)
{
	struct task_struct *thread;

	/* Traced threads stay on the list, so only the last one is to walk it. */
	if (atomic_read(&task->signal->live) || atomic_read(&account->exiting))
		return false;
	for_each_thread(task, thread) {
		if (!READ_ONCE(thread->exit_state))
			return false;
	}
	/* Pairs with processes_on_exit(). */
	smp_rmb();
	return !atomic_read(&account->exiting);
}

/* Ends the account of a dead thread, unless its process still needs it. Under RCU. */
static void thread_end(struct pg_split *split, struct task_struct *task, bool at_last_switch)
{
	struct pg_account *account = thread_account(split, task);

	if (!account)
		return;
	/* An account that was opened during this exit has not counted it. */
	if (at_last_switch)
		atomic_dec_if_positive(&account->exiting);
	if (!threads_share_accounts(split) || process_is_over(task, account))
		pg_account_end(split, account);
}

/* Opens a thread's account from outside that thread, so that its next switch finds one. */
static void thread_open_early(struct pg_split *split, struct task_struct *task, enum pg_opening how)
{
	bool needed;

	rcu_read_lock();
	needed = thread_is_wanted(split, task) && !(task->flags & PF_EXITING) &&
		 !thread_account(split, task);
	rcu_read_unlock();
	if (!needed)
		return;
	thread_open(split, task, how);
	rcu_read_lock();
	if (pg_task_is_dead(task))
		thread_end(split, task, false);
	rcu_read_unlock();
}

static __always_inline void threads_switch(struct pg_split *split, struct task_struct *prev,
					   struct task_struct *next, u64 key)
{
	pg_slices_switch(split, next, key);
	if (unlikely(pg_task_is_dead(prev))) {
		rcu_read_lock();
		thread_end(split, prev, true);
		rcu_read_unlock();
	}
}

/* The sched_switch probe: under the runqueue lock, IRQs off. */
static void threads_on_switch(void *data, pg_switch_parameters(prev, next))
{
	threads_switch(data, prev, next, threads_key_of(data, next));
}

/* The same, for a split by thread that has no scope. */
static void threads_on_switch_fast(void *data, pg_switch_parameters(prev, next))
{
	threads_switch(data, prev, next,
		       pg_split_follows(data, next) ? thread_key(next, false) : PG_KEY_NOBODY);
}

/* The sched_process_exit probe; atomic. */
static void processes_on_exit(void *data, pg_exit_parameters(task))
{
	struct pg_account *account;

	rcu_read_lock();
	account = thread_account(data, task);
	if (account) {
		atomic_inc(&account->exiting);
		/* Pairs with process_is_over(): the count comes before the exit_state. */
		smp_mb__after_atomic();
	}
	rcu_read_unlock();
}

/* The task_newtask probe; atomic. It runs after follow.c's, which was attached first. */
static void threads_on_fork(void *data, struct task_struct *child, pg_clone_flags flags)
{
	thread_open_early(data, child, PG_OPEN_ATOMIC);
}

/* The task_rename probe; atomic. A process goes by its first thread's name. */
static void threads_on_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pg_account *account;

	if (!task->pid || (threads_share_accounts(data) && !thread_group_leader(task)))
		return;
	rcu_read_lock();
	account = thread_account(data, task);
	if (account) {
		strscpy_pad(account->comm, comm, TASK_COMM_LEN);
		pg_account_renamed(account);
	}
	rcu_read_unlock();
}

/* The sched_process_exec probe; atomic. A thread that execs takes over its leader's tid. */
static void threads_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			    struct linux_binprm *bprm)
{
	struct pg_account *account;

	rcu_read_lock();
	account = thread_account(data, task);
	if (account) {
		WRITE_ONCE(account->tid, thread_tid(data, task));
		pg_account_renamed(account);
	}
	rcu_read_unlock();
}

static void thread_note_move(struct pg_split *split, struct task_struct *thread, bool may_open)
{
	if (may_open)
		thread_open_early(split, thread, PG_OPEN_ATOMIC);
	pg_slices_note_move(split, thread, thread_is_wanted(split, thread));
}

/* The cgroup_attach_task probe; atomic, and serialised by the lock on the tracepoints' path. */
static void threads_on_move(void *data, struct cgroup *cgroup, const char *path,
			    struct task_struct *task, bool threadgroup)
{
	struct pg_split *split = data;
	struct task_struct *thread;
	size_t nr = 0, most = MAX_BYTES_FOR_MOVE / pg_account_size(split);

	if (cgroup->root != split->scope->root->root)
		return;
	/* Pairs with __schedule(): the switch sees the new cgroup, or we see the thread queued. */
	smp_mb();
	rcu_read_lock();
	if (threadgroup) {
		for_each_thread(task, thread)
			thread_note_move(split, thread, nr++ < most);
	} else {
		thread_note_move(split, task, true);
	}
	rcu_read_unlock();
}

static size_t threads_name(struct pg_split *split, struct pg_account *account, char *name)
{
	struct perfgroup_task *task = (void *)name;

	*task = (struct perfgroup_task){ .pid = account->pid };
	memcpy(task->comm, account->comm, sizeof(task->comm) - 1);
	return sizeof(*task);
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
		thread_open_early(split, task, PG_OPEN_SLEEPING);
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
	bool shared = threads_share_accounts(split);
	int ret = 0;

	if (IS_ERR(exited))
		return PTR_ERR(exited);
	split->sum = exited;
	if (split->common->spec.cgroups_size)
		ret = pg_scope_init(split, refusal);
	/* An account that is opened must also be ended, so the probe of switches comes first. */
	if (shared || split->scope)
		ret = ret ?: pg_probe_attach(probes, sched_switch, threads_on_switch, split);
	else
		ret = ret ?: pg_probe_attach(probes, sched_switch, threads_on_switch_fast, split);
	if (shared)
		ret = ret ?: pg_probe_attach(probes, sched_process_exit, processes_on_exit, split);
	else
		ret = ret ?: pg_probe_attach(probes, sched_process_exec, threads_on_exec, split);
	ret = ret ?: pg_probe_attach(probes, task_rename, threads_on_rename, split);
	ret = ret ?: pg_probe_attach(probes, task_newtask, threads_on_fork, split);
	if (split->scope)
		ret = ret ?: pg_probe_attach(probes, cgroup_attach_task, threads_on_move, split);
	return ret ?: threads_scan(split);
}

const struct pg_split_ops pg_split_threads = {
	.init = threads_init,
	.key_of = threads_key_of,
	.resolve = threads_resolve,
	.name = threads_name,
	.free = pg_scope_free,
};
