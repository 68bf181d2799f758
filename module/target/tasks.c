// SPDX-License-Identifier: GPL-2.0-only
/* Threads and processes as a target. Perf carries their events through fork and exit. */
#include <linux/binfmts.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "target/tasks.h"

#define MAX_GENERATIONS 64

/* Whether @task has had the group's events. An orphan is not recognised. Under RCU. */
static bool tasks_included(struct pg_tasks *tasks, struct task_struct *task)
{
	for (int i = 0; i < MAX_GENERATIONS; i++) {
		if (pg_spec_names_task(tasks->spec, task))
			return true;
		if (!(tasks->spec->flags & PERFGROUP_CREATE_INHERIT) ||
		    task->start_time < tasks->since)
			break;
		task = thread_group_leader(task) ? rcu_dereference(task->real_parent) :
						   task->group_leader;
	}
	return false;
}

/* The sched_process_exec probe; atomic. Perf takes every event off a task at a setuid exec. */
static void tasks_on_exec(void *data, struct task_struct *task, pid_t old_pid,
			  struct linux_binprm *bprm)
{
	struct pg_tasks *tasks = data;

	if (pg_perf_walk_task(task, NULL, NULL))
		return;
	rcu_read_lock();
	if (tasks->sources->has_events && tasks_included(tasks, task))
		WRITE_ONCE(tasks->sources->detached, true);
	rcu_read_unlock();
}

static int tasks_open(struct pg_target *target,
		      int (*attach)(struct pg_tasks *, struct pg_refusal *),
		      struct pg_refusal *refusal)
{
	struct pg_tasks *tasks = kzalloc(sizeof(*tasks), PG_GFP);
	int ret;

	if (!tasks)
		return -ENOMEM;
	target->tasks = tasks;
	tasks->sources = target->sources;
	tasks->spec = &target->sources->common->spec;
	tasks->since = ktime_get_ns();
	xa_init_flags(&tasks->members, XA_FLAGS_ACCOUNT);
	if (!pg_spec_adopts(tasks->spec)) {
		ret = attach(tasks, refusal);
		if (ret)
			return ret;
		if (list_empty(&pg_sources_first(tasks->sources)->arrays))
			return pg_refuse(refusal, -ESRCH, NO_TASK, "the target has exited");
	}
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return 0;
	return pg_probe_attach(&tasks->probes, sched_process_exec, tasks_on_exec, tasks);
}

static struct pg_source *tasks_adopter(struct pg_target *target,
				       const struct perfgroup_adopt *request,
				       struct pg_refusal *refusal)
{
	return pg_sources_first(target->sources);
}

static void tasks_stop(struct pg_target *target)
{
	if (target->tasks)
		pg_probes_detach(&target->tasks->probes);
}

static void tasks_free(struct pg_target *target)
{
	if (!target->tasks)
		return;
	pg_probes_wait(&target->tasks->probes);
	xa_destroy(&target->tasks->members);
	kfree(target->tasks);
}

static int threads_open(struct pg_target *target, struct pg_refusal *refusal)
{
	return tasks_open(target, pg_attach_threads, refusal);
}

const struct pg_target_ops pg_target_threads = {
	.open = threads_open,
	.adopter = tasks_adopter,
	.stop = tasks_stop,
	.free = tasks_free,
};

static int processes_open(struct pg_target *target, struct pg_refusal *refusal)
{
	return tasks_open(target, pg_attach_processes, refusal);
}

static void processes_service(struct pg_target *target)
{
	pg_attach_stragglers(target->tasks);
}

const struct pg_target_ops pg_target_processes = {
	.open = processes_open,
	.adopter = tasks_adopter,
	.service = processes_service,
	.stop = tasks_stop,
	.free = tasks_free,
};
