// SPDX-License-Identifier: GPL-2.0-only
/* Threads and processes as a target. Perf carries their events through fork and exit. */
#include <linux/slab.h>

#include "target/tasks.h"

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
	xa_init_flags(&tasks->members, XA_FLAGS_ACCOUNT);
	ret = pg_core_types_init(tasks);
	if (ret)
		return ret;
	if (!pg_spec_adopts(tasks->spec)) {
		ret = attach(tasks, refusal);
		if (ret)
			return ret;
		if (list_empty(&pg_sources_first(tasks->sources)->arrays))
			return pg_refuse(refusal, -ESRCH, NO_TASK, "the target has exited");
	}
	return pg_escapes_watch(tasks);
}

static void tasks_adopted(struct pg_target *target, const struct pg_event_array *array)
{
	pg_attach_register(target->tasks, array);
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
	free_cpumask_var(target->tasks->untried);
	kfree(target->tasks);
}

static int threads_open(struct pg_target *target, struct pg_refusal *refusal)
{
	return tasks_open(target, pg_attach_threads, refusal);
}

static void threads_service(struct pg_target *target)
{
	pg_core_types_learn(target->tasks);
}

const struct pg_target_ops pg_target_threads = {
	.open = threads_open,
	.adopter = tasks_adopter,
	.adopted = tasks_adopted,
	.service = threads_service,
	.stop = tasks_stop,
	.free = tasks_free,
};

static int processes_open(struct pg_target *target, struct pg_refusal *refusal)
{
	return tasks_open(target, pg_attach_processes, refusal);
}

static void processes_service(struct pg_target *target)
{
	pg_core_types_learn(target->tasks);
	pg_attach_stragglers(target->tasks);
}

const struct pg_target_ops pg_target_processes = {
	.open = processes_open,
	.adopter = tasks_adopter,
	.adopted = tasks_adopted,
	.service = processes_service,
	.stop = tasks_stop,
	.free = tasks_free,
};
