// SPDX-License-Identifier: GPL-2.0-only
/* Splitting by thread, and summing the target's threads. */
#include <linux/binfmts.h>
#include <linux/pid_namespace.h>
#include <trace/events/sched.h>

#include "split/split.h"

#define PG_KEY_PID_BITS 22

static_assert(PID_MAX_LIMIT <= 1 << PG_KEY_PID_BITS);

/* Unlike its pid, this is not reused. All the idle tasks share one. */
static u64 pg_thread_key(const struct task_struct *task)
{
	return (task->pid ? task->start_time : 1) << PG_KEY_PID_BITS | task->pid;
}

static u64 threads_key_of(struct pg_split *split, struct task_struct *task)
{
	return !split->followed || test_bit(task->pid, split->followed) ? pg_thread_key(task) :
									  PG_KEY_NOBODY;
}

static struct pg_account *thread_account(struct pg_split *split,
					 const struct perfgroup_sample *charge)
{
	const char *comm = (const char *)&charge->values[split->common->spec.nr_members];
	struct pg_account *account = pg_account_find(split, charge->key);
	bool idle = !(charge->key & GENMASK_ULL(PG_KEY_PID_BITS - 1, 0));

	/* A thread without a tid is outside the maker's pid namespace. */
	if (!account && (charge->tid || idle))
		account = pg_account_open(split, PERFGROUP_SOURCE_THREAD, charge->key, "swapper");
	/* It gave up its tid before its last turn, and its earlier turns may be yet to come. */
	if (!account && charge->flags & PERFGROUP_SAMPLE_GONE)
		WRITE_ONCE(split->sweep, true);
	if (!account || account->source != PERFGROUP_SOURCE_THREAD)
		return account;
	/* CPUs are drained in turn, so this may not be its latest name. A last one is. */
	if (!idle && *comm && !account->gone && charge->tick >= account->tick)
		strscpy_pad(pg_account_name(split, account), comm, TASK_COMM_LEN);
	account->tid = charge->tid ?: account->tid;
	if (charge->flags & PERFGROUP_SAMPLE_GONE)
		pg_account_mark_gone(split, account);
	return account;
}

static bool has_vanished(const struct pg_account *account)
{
	pid_t nr = account->key & GENMASK_ULL(PG_KEY_PID_BITS - 1, 0);
	struct task_struct *task;
	bool vanished;

	if (account->source != PERFGROUP_SOURCE_THREAD || !nr)
		return false;
	rcu_read_lock();
	task = pid_task(find_pid_ns(nr, &init_pid_ns), PIDTYPE_PID);
	vanished = !task || pg_thread_key(task) != account->key ||
		   READ_ONCE(task->__state) == TASK_DEAD;
	rcu_read_unlock();
	return vanished;
}

/* Atomic. A thread that execs takes over its leader's identity, and its own just ends. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	if (old_pid != task->pid) {
		pg_slice_rekey(data);
		pg_split_request_sweep(data);
	}
}

static void threads_on_switch(void *data, bool preempt, struct task_struct *prev,
			      struct task_struct *next, unsigned int prev_state)
{
	pg_slice_switch(data, next, prev_state & TASK_DEAD, threads_key_of);
}

static void threads_charge(struct pg_split *split, const struct perfgroup_sample *charge)
{
	pg_account_add(split, thread_account(split, charge) ?: split->other, charge);
}

static void threads_find_gone(struct pg_split *split)
{
	pg_accounts_sweep(split, has_vanished);
}

static int threads_init(struct pg_split *split, struct pg_refusal *refusal)
{
	split->exited = pg_account_open(split, PERFGROUP_SOURCE_EXITED, PG_KEY_SUM, NULL);
	if (!split->exited)
		return -ENOMEM;
	return pg_probe_attach(&split->probes, sched_process_exec, on_exec, split) ?:
		       pg_probe_attach(&split->probes, sched_switch, threads_on_switch, split);
}

const struct pg_split_ops pg_split_threads = {
	.init = threads_init,
	.key_of = threads_key_of,
	.charge = threads_charge,
	.find_gone = threads_find_gone,
};

static u64 sum_key_of(struct pg_split *split, struct task_struct *task)
{
	return test_bit(task->pid, split->followed) ? PG_KEY_SUM : PG_KEY_NOBODY;
}

static void sum_on_switch(void *data, bool preempt, struct task_struct *prev,
			  struct task_struct *next, unsigned int prev_state)
{
	pg_slice_switch(data, next, false, sum_key_of);
}

static void sum_charge(struct pg_split *split, const struct perfgroup_sample *charge)
{
	pg_account_add(split, pg_account_find(split, charge->key), charge);
}

static void sum_find_gone(struct pg_split *split)
{
	if (split->sources->ticking &&
	    pg_sources_task_flags(split->sources) & PERFGROUP_SAMPLE_GONE)
		pg_account_mark_gone(split, split->sum);
}

static int sum_init(struct pg_split *split, struct pg_refusal *refusal)
{
	split->sum = pg_account_open(split, PERFGROUP_SOURCE_TASKS, PG_KEY_SUM, NULL);
	return split->sum ? pg_probe_attach(&split->probes, sched_switch, sum_on_switch, split) :
			    -ENOMEM;
}

const struct pg_split_ops pg_split_sum = {
	.init = sum_init,
	.key_of = sum_key_of,
	.charge = sum_charge,
	.find_gone = sum_find_gone,
};
