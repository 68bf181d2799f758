// SPDX-License-Identifier: GPL-2.0-only
/* Taking over real perf groups, which only perf_event_open(2) can make. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/sched/task.h>

#include "source/events.h"
#include "target/cpus.h"

/* perf_event_get() is not exported, so go by name: no user names an anonymous inode's file. */
static bool is_perf_file(struct file *file)
{
	return file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(file->f_path.dentry->d_name.name, "[perf_event]");
}

static int adopt_take_event(struct pg_source *source, struct pg_event_array *array,
			    unsigned int index, int fd, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct perf_event *event;

	if (!pg_spec_is_on_cpu(spec, index, source->cpu))
		return fd == -1 ? 0 :
				  pg_refuse(refusal, -EINVAL, DESCRIPTOR,
					    "the member is not on this CPU");
	/* Only the module can make an event with its own overflow handler. */
	if (spec->members[index].user.period)
		return fd == -1 ? 0 :
				  pg_refuse(refusal, -EINVAL, DESCRIPTOR,
					    "a member with a period takes no descriptor");
	/* A CPU can be in the masks of several types of core, and is of one. */
	if (fd == -1 && spec->per_cpu && spec->members[index].cpus)
		return 0;
	array->files[index] = fget(fd);
	if (!array->files[index] || !is_perf_file(array->files[index]))
		return pg_refuse(refusal, -EBADF, DESCRIPTOR, "descriptor %d is not a perf event",
				 fd);
	event = array->files[index]->private_data;
	array->events[index] = event;
	if (is_sampling_event(event))
		return pg_refuse(refusal, -EINVAL, DESCRIPTOR,
				 "a sampling event cannot be adopted");
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return pg_refuse(refusal, -EINVAL, DESCRIPTOR, "a cgroup event cannot be adopted");
#endif
	if (event->cpu != source->cpu || !(event->attach_state & PERF_ATTACH_TASK) != spec->per_cpu)
		return pg_refuse(refusal, -EINVAL, DESCRIPTOR, "the event counts another target");
	if (!spec->per_cpu && event->attr.inherit == pg_spec_is_switchable(spec))
		return pg_refuse(refusal, -EINVAL, DESCRIPTOR,
				 "the event and the group differ in inheritance");
	if (spec->per_cpu && !pg_perf_is_attached(event))
		return pg_refuse(refusal, -ENODEV, NO_CPU, "the event's CPU has been offline");
	return 0;
}

/* Each leader must come before its members: reading it may be what updates them. */
static int adopt_count_leaders(const struct pg_spec *spec, struct pg_event_array *array,
			       struct pg_refusal *refusal)
{
	int leaders = 0;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct perf_event *event = array->events[i];
		unsigned int leader = 0;

		if (!event)
			continue;
		while (leader <= i && array->events[leader] != READ_ONCE(event->group_leader))
			leader++;
		if (leader > i) {
			pg_refusal_blame(refusal, i, -1);
			return pg_refuse(refusal, -EINVAL, DESCRIPTOR,
					 "the event's leader must come before it");
		}
		leaders += leader == i;
	}
	return leaders;
}

/* Returns a reference to the thread that the events count, which is @nr if there are none. */
static struct task_struct *adopt_get_task(struct pg_event_array *array, pid_t nr)
{
	struct task_struct *task;
	struct pid *pid;

	for (unsigned int i = 0; i < array->nr_members; i++) {
		if (array->events[i])
			return get_task_struct(array->events[i]->hw.target);
	}
	pid = pg_spec_find_pid(nr);
	task = get_pid_task(pid, PIDTYPE_PID);
	put_pid(pid);
	return task;
}

/* Makes the events that are not handed over: a trigger, and time references. */
static int adopt_add_own_events(struct pg_source *source, struct pg_event_array *array, pid_t nr,
				struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct task_struct *task = NULL;
	int ret = 0;

	if (!spec->per_cpu) {
		task = adopt_get_task(array, nr);
		if (!task)
			return pg_refuse(refusal, -ESRCH, NO_TASK, "there is no task %d", nr);
	}
	if (pg_spec_period(spec) && pg_spec_is_on_cpu(spec, 0, source->cpu))
		ret = pg_event_array_open(source, array, 0, task, refusal);
	/* A CPU can be in the trigger's mask, and turn out to be of another type. */
	if (ret == -ENOENT && spec->per_cpu && spec->members[0].cpus &&
	    !pg_awaits_adoption(source->common))
		ret = 0;
	for (unsigned int i = spec->nr_members; i < spec->nr_events && !ret; i++)
		ret = pg_event_array_open(source, array, i, task, refusal);
	if (task)
		put_task_struct(task);
	return ret;
}

/* Under the array's lock. Returns the number of leaders, or a negative errno. */
static int adopt_take_events(struct pg_source *source, struct pg_event_array *array, const s32 *fds,
			     struct pg_refusal *refusal)
{
	for (unsigned int i = 0; i < source->nr_members; i++) {
		int ret = adopt_take_event(source, array, i, fds[i], refusal);

		if (ret) {
			pg_refusal_blame(refusal, i, -1);
			return ret;
		}
	}
	return adopt_count_leaders(&source->common->spec, array, refusal);
}

static int adopt_fill_array(struct pg_source *source, struct pg_event_array *array, pid_t pid,
			    const s32 *fds, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_sources *sources = source->sources;
	bool all_grouped = sources->is_perf_group || !sources->has_events;
	int leaders, ret = 0;

	mutex_lock(&array->lock);
	leaders = adopt_take_events(source, array, fds, refusal);
	mutex_unlock(&array->lock);
	if (leaders < 0)
		return leaders;
	if (spec->nr_events > spec->nr_members || pg_spec_period(spec))
		ret = adopt_add_own_events(source, array, pid, refusal);
	if (!ret && source->recreated)
		pg_cpu_close(source);
	ret = ret ?: pg_event_array_add(source, array, refusal);
	if (!ret)
		sources->is_perf_group = all_grouped && leaders <= 1 && !pg_spec_period(spec);
	return ret;
}

/**
 * pg_target_adopt() - take over one CPU's or one thread's events
 * @target: that of a locked group which adopts
 * @request: says whose they are
 * @fds: a descriptor for each member
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_target_adopt(struct pg_target *target, const struct perfgroup_adopt *request, const s32 *fds,
		    struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &target->sources->common->spec;
	bool late = !pg_awaits_adoption(target->sources->common), recreated;
	struct pg_event_array *array;
	struct pg_source *source;
	unsigned int epoch;
	int ret;

	if (spec->per_cpu ? request->pid : request->cpu != -1)
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "give a CPU or a pid, as the group counts");
	source = target->ops->adopter(target, request, refusal);
	if (IS_ERR(source))
		return PTR_ERR(source);
	if (late && !list_empty(&source->arrays) && !source->recreated)
		return pg_refuse(refusal, -EBUSY, STATE, "the CPU has its adopted events");
	if (!late && (spec->per_cpu || pg_spec_is_one_thread(spec)) && !list_empty(&source->arrays))
		return pg_refuse(refusal, -EEXIST, STATE,
				 "these events have been handed over already");
	recreated = source->recreated;

	/* Taken first, so that a CPU which leaves after the events were checked is noticed. */
	epoch = source->cpu < 0 ? 0 : pg_tick_cpu_epoch(source->cpu);
	array = pg_event_array_alloc(source, refusal);
	if (IS_ERR(array))
		return PTR_ERR(array);
	ret = adopt_fill_array(source, array, request->pid, fds, refusal);
	if (ret) {
		pg_event_array_free(source, array);
		if (recreated && !source->recreated)
			pg_cpu_reopen(source);
		return ret;
	}
	if (target->ops->adopted)
		target->ops->adopted(target, array);
	WRITE_ONCE(source->epoch, epoch);
	pg_source_set_error(source, 0, false);
	if (late) {
		/* Members that joined a running leader may not run until it is scheduled anew. */
		pg_events_disable(source);
		pg_cpu_start(source);
	}
	return 0;
}
