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

#include "attach.h"
#include "compat.h"
#include "row.h"
#include "tasks.h"

#define BATCH 512
#define MAX_ROUNDS 1024

struct coverage {
	struct pg_group *group;
	DECLARE_BITMAP(has, PERFGROUP_MAX_MEMBERS + 1);
};

static unsigned long event_index(const struct perf_event *event)
{
	return (unsigned long)event / rounddown_pow_of_two(sizeof(*event));
}

static void note_event(struct perf_event *event, void *data)
{
	struct coverage *coverage = data;
	void *entry = xa_load(&coverage->group->tasks->events, event_index(event));

	if (entry)
		__set_bit(xa_to_value(entry), coverage->has);
}

/* Returns how many of the group's events @task has. Does not sleep. */
static unsigned int survey(struct coverage *coverage, struct pg_group *group,
			   struct task_struct *task)
{
	*coverage = (struct coverage){ .group = group };
	pg_snapshot_walk_task(task, note_event, coverage);
	return bitmap_weight(coverage->has, group->spec.nr_events);
}

/* Under RCU. */
static bool lacks_events(struct pg_group *group, struct task_struct *task)
{
	bool target = pg_tasks_is_target(&group->spec, task);
	bool later = task->start_time >= group->tasks->since;
	struct coverage coverage;
	unsigned int has;

	if (task->flags & PF_EXITING || (later ? pg_spec_is_switchable(&group->spec) : !target))
		return false;
	has = survey(&coverage, group, task);
	return has < group->spec.nr_events && (has || target);
}

static int attach_task(struct pg_group *group, struct task_struct *task,
		       struct perfgroup_error *error)
{
	struct coverage coverage;
	struct pg_row *row;
	int ret = 0;

	if (fatal_signal_pending(current))
		return -EINTR;
	if (survey(&coverage, group, task) == group->spec.nr_events)
		return 0;
	row = pg_row_create(group->sets, task, coverage.has, error);
	if (IS_ERR(row))
		return PTR_ERR(row) == -ESRCH ? 0 : PTR_ERR(row);
	for (unsigned int i = 0; i < group->spec.nr_events && !ret; i++) {
		if (row->events[i])
			ret = xa_insert(&group->tasks->events, event_index(row->events[i]),
					xa_mk_value(i), GFP_KERNEL);
	}
	/* Events that a survey cannot see would be made again, and count twice. */
	if (ret)
		WRITE_ONCE(group->tasks->detached, true);
	return ret;
}

static unsigned int collect(struct pg_group *group, struct task_struct **batch)
{
	struct task_struct *process, *thread;
	unsigned int nr = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (nr < BATCH && lacks_events(group, thread))
			batch[nr++] = get_task_struct(thread);
	}
	rcu_read_unlock();
	return nr;
}

static int attach_processes(struct pg_group *group, struct perfgroup_error *error)
{
	struct task_struct **batch = kmalloc_array(BATCH, sizeof(*batch), GFP_KERNEL);
	unsigned int nr = 1;
	int ret = batch ? 0 : -ENOMEM;

	for (int round = 0; nr && !ret; round++) {
		if (round == MAX_ROUNDS) {
			ret = pg_refuse(error, -EAGAIN, "threads come and go too fast to attach");
			break;
		}
		nr = collect(group, batch);
		for (unsigned int i = 0; i < nr; i++) {
			ret = ret ?: attach_task(group, batch[i], error);
			put_task_struct(batch[i]);
		}
	}
	kfree(batch);
	return ret;
}

static int attach_threads(struct pg_group *group, struct perfgroup_error *error)
{
	int ret = 0;

	for (unsigned int i = 0; i < group->spec.nr_pids && !ret; i++) {
		struct task_struct *task = get_pid_task(group->spec.pids[i], PIDTYPE_PID);

		if (task) {
			ret = attach_task(group, task, error);
			put_task_struct(task);
		}
	}
	return ret;
}

/*
 * Atomic. A fork copies events long before the child can be seen, so one that
 * was under way during the last round comes out short.
 */
static void check_child(void *data, struct task_struct *child, pg_clone_flags flags)
{
	struct pg_group *group = data;
	struct coverage coverage;

	rcu_read_lock();
	if (pg_tasks_is_target(&group->spec, current) &&
	    survey(&coverage, group, child) < group->spec.nr_events) {
		WRITE_ONCE(group->tasks->incomplete, true);
		pg_worker_request(&group->worker, PG_SERVICE);
	}
	rcu_read_unlock();
}

void pg_attach_stragglers(struct pg_group *group)
{
	struct pg_tasks *tasks = group->tasks;

	if (!tasks || !READ_ONCE(tasks->incomplete))
		return;
	WRITE_ONCE(tasks->incomplete, false);
	/* What a setuid exec has taken off stays off. */
	if (!READ_ONCE(tasks->detached) && attach_processes(group, NULL))
		pg_set_mark(group->sets, 0);
}

int pg_attach(struct pg_group *group, struct perfgroup_error *error)
{
	int ret = 0;

	if (group->spec.target == PERFGROUP_TARGET_THREADS) {
		ret = attach_threads(group, error);
	} else {
		if (IS_ENABLED(CONFIG_TRACEPOINTS) && group->spec.flags & PERFGROUP_CREATE_INHERIT)
			ret = pg_probe_attach(&group->tasks->probes, task_newtask, check_child,
					      group);
		ret = ret ?: attach_processes(group, error);
	}
	if (!ret && list_empty(&group->sets->rows))
		return pg_refuse(error, -ESRCH, "the target has exited");
	return ret;
}
