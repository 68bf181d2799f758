// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting events on a target's threads, exactly one per member on each.
 *
 * A thread born meanwhile inherits all, some or none of them, depending on how
 * far its parent had got. So look at what each thread has, make only the rest,
 * and repeat until nobody lacks anything.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "source/events.h"
#include "target/tasks.h"

#define BATCH 512
#define MAX_ROUNDS 1024

/* An event's address, as a dense index for the xarray. */
static unsigned long event_index(const struct perf_event *event)
{
	return (unsigned long)event / rounddown_pow_of_two(sizeof(*event));
}

static void attach_note_event(struct perf_event *event, void *data)
{
	struct pg_coverage *coverage = data;
	void *entry = xa_load(&coverage->tasks->members, event_index(event));

	if (entry)
		__set_bit(xa_to_value(entry), coverage->has);
}

/**
 * pg_attach_survey() - find out which of the group's events a task has
 * @coverage: the result
 * @tasks: the target
 * @task: the task
 *
 * Context: does not sleep.
 * Return: how many it has.
 */
unsigned int pg_attach_survey(struct pg_coverage *coverage, struct pg_tasks *tasks,
			      struct task_struct *task)
{
	*coverage = (struct pg_coverage){ .tasks = tasks };
	pg_perf_walk_task(task, attach_note_event, coverage);
	return bitmap_weight(coverage->has, tasks->spec->nr_events);
}

/* Whether @task is the target's, and needs events made for it. Under RCU. */
static bool lacks_events(struct pg_tasks *tasks, struct task_struct *task)
{
	bool target = pg_spec_names_task(tasks->spec, task);
	bool later = task->start_time >= tasks->sources->common->created;
	struct pg_coverage coverage;
	unsigned int has;

	if (task->flags & PF_EXITING || (later ? pg_spec_is_switchable(tasks->spec) : !target))
		return false;
	has = pg_attach_survey(&coverage, tasks, task);
	return has < tasks->spec->nr_events && (has || target);
}

/**
 * pg_attach_register() - have surveys recognise some events, and those inherited from them
 * @tasks: the target
 * @array: one thread's
 *
 * Return: 0, or -ENOMEM.
 */
int pg_attach_register(struct pg_tasks *tasks, const struct pg_event_array *array)
{
	int ret = 0;

	for (unsigned int i = 0; i < tasks->spec->nr_events && !ret; i++) {
		if (array->events[i])
			ret = xa_err(xa_store(&tasks->members, event_index(array->events[i]),
					      xa_mk_value(i), PG_GFP_BRIEF));
	}
	/* Events that a survey cannot see would be made again, and count twice. */
	if (ret)
		WRITE_ONCE(tasks->sources->detached, true);
	return ret;
}

static int attach_task(struct pg_tasks *tasks, struct task_struct *task, struct pg_refusal *refusal)
{
	struct pg_coverage coverage;
	struct pg_event_array *array;

	if (fatal_signal_pending(current))
		return -EINTR;
	if (pg_attach_survey(&coverage, tasks, task) == tasks->spec->nr_events)
		return 0;
	array = pg_event_array_create(pg_sources_first(tasks->sources), task, coverage.has,
				      refusal);
	if (IS_ERR(array))
		return PTR_ERR(array) == -ESRCH ? 0 : PTR_ERR(array);
	return pg_attach_register(tasks, array);
}

static unsigned int attach_collect(struct pg_tasks *tasks, struct task_struct **batch)
{
	struct task_struct *process, *thread;
	unsigned int nr = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (nr < BATCH && lacks_events(tasks, thread))
			batch[nr++] = get_task_struct(thread);
	}
	rcu_read_unlock();
	return nr;
}

static int attach_until_complete(struct pg_tasks *tasks, struct pg_refusal *refusal)
{
	struct task_struct **batch = kmalloc_array(BATCH, sizeof(*batch), PG_GFP_BRIEF);
	unsigned int nr = 1;
	int ret = batch ? 0 : -ENOMEM;

	for (int round = 0; nr && !ret; round++) {
		if (round == MAX_ROUNDS) {
			ret = pg_refuse(refusal, -EAGAIN, TASK_CHURN,
					"threads come and go too fast to attach");
			break;
		}
		nr = attach_collect(tasks, batch);
		for (unsigned int i = 0; i < nr; i++) {
			ret = ret ?: attach_task(tasks, batch[i], refusal);
			put_task_struct(batch[i]);
		}
	}
	kfree(batch);
	return ret;
}

/**
 * pg_attach_threads() - put events on the threads that the request named
 * @tasks: the target
 * @refusal: says why not
 *
 * Return: 0, also if some have exited, or a negative errno.
 */
int pg_attach_threads(struct pg_tasks *tasks, struct pg_refusal *refusal)
{
	int ret = 0;

	for (unsigned int i = 0; i < tasks->spec->nr_pids && !ret; i++) {
		struct task_struct *task = get_pid_task(tasks->spec->pids[i], PIDTYPE_PID);

		if (task) {
			ret = attach_task(tasks, task, refusal);
			put_task_struct(task);
		}
	}
	return ret;
}

/*
 * The task_newtask probe; atomic. A fork copies events long before its child can
 * be seen, so one that was under way during the last round may have copied too few.
 */
static void attach_check_child(void *data, struct task_struct *child, pg_clone_flags flags)
{
	struct pg_tasks *tasks = data;
	struct pg_coverage coverage;

	rcu_read_lock();
	if (pg_spec_names_task(tasks->spec, current) &&
	    pg_attach_survey(&coverage, tasks, child) < tasks->spec->nr_events) {
		WRITE_ONCE(tasks->incomplete, true);
		pg_worker_request(&tasks->sources->common->worker, PG_SERVICE);
	}
	rcu_read_unlock();
}

/**
 * pg_attach_stragglers() - complete the events of threads that inherited too few
 * @tasks: the target
 */
void pg_attach_stragglers(struct pg_tasks *tasks)
{
	if (!READ_ONCE(tasks->incomplete))
		return;
	WRITE_ONCE(tasks->incomplete, false);
	/* Events that a setuid exec has taken off must not be put back. */
	if (!READ_ONCE(tasks->sources->detached) && attach_until_complete(tasks, NULL))
		pg_source_add_break(pg_sources_first(tasks->sources));
}

/**
 * pg_attach_processes() - put events on every thread of the processes that the request named
 * @tasks: the target
 * @refusal: says why not
 *
 * Return: 0, also if some have exited, or a negative errno.
 */
int pg_attach_processes(struct pg_tasks *tasks, struct pg_refusal *refusal)
{
	int ret = 0;

	if (IS_ENABLED(CONFIG_TRACEPOINTS) && tasks->spec->flags & PERFGROUP_CREATE_INHERIT)
		ret = pg_probe_attach(&tasks->probes, task_newtask, attach_check_child, tasks);
	return ret ?: attach_until_complete(tasks, refusal);
}
