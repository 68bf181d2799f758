// SPDX-License-Identifier: GPL-2.0-only
/* Taking over real perf groups, which only perf_event_open(2) can make. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/sched/task.h>

#include "adopt.h"
#include "row.h"

/* perf_event_get() is not exported. No user chooses the name of an anonymous inode's file. */
static bool is_perf_file(struct file *file)
{
	return file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(file->f_path.dentry->d_name.name, "[perf_event]");
}

static int take_event(struct pg_set *set, struct pg_row *row, unsigned int index, int fd,
		      struct perfgroup_error *error)
{
	const struct pg_spec *spec = &set->group->spec;
	struct perf_event *event;

	if (!pg_spec_is_on_cpu(spec, index, set->cpu))
		return fd == -1 ? 0 : pg_refuse(error, -EINVAL, "the member is not on this CPU");
	row->files[index] = fget(fd);
	if (!row->files[index] || !is_perf_file(row->files[index]))
		return pg_refuse(error, -EBADF, "descriptor %d is not a perf event", fd);
	event = row->files[index]->private_data;
	row->events[index] = event;
	if (is_sampling_event(event))
		return pg_refuse(error, -EINVAL, "a sampling event cannot be adopted");
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return pg_refuse(error, -EINVAL, "a cgroup event cannot be adopted");
#endif
	if (event->cpu != set->cpu || !(event->attach_state & PERF_ATTACH_TASK) != spec->per_cpu)
		return pg_refuse(error, -EINVAL, "the event counts another target");
	if (!spec->per_cpu && event->attr.inherit == pg_spec_is_switchable(spec))
		return pg_refuse(error, -EINVAL, "the event and the group differ in inheritance");
	if (spec->per_cpu && !(event->attach_state & PERF_ATTACH_CONTEXT))
		return pg_refuse(error, -ENODEV, "the event's CPU has been offline");
	return 0;
}

/* Each leader must come before its members: reading it may be what updates them. */
static int count_leaders(const struct pg_spec *spec, struct pg_row *row,
			 struct perfgroup_error *error)
{
	int leaders = 0;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct perf_event *event = row->events[i];
		unsigned int leader = 0;

		if (!event)
			continue;
		while (leader <= i && row->events[leader] != READ_ONCE(event->group_leader))
			leader++;
		if (leader > i) {
			error->member = i;
			return pg_refuse(error, -EINVAL, "the event's leader must come before it");
		}
		leaders += leader == i;
	}
	return leaders;
}

static int add_witness(struct pg_set *set, struct pg_row *row, struct perfgroup_adopt *request)
{
	struct pid *pid = pg_spec_find_pid(request->pid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	int ret;

	put_pid(pid);
	if (!task)
		return pg_refuse(&request->error, -ESRCH, "there is no task %d", request->pid);
	ret = pg_row_create_event(set, row, set->group->spec.nr_members, task, &request->error);
	put_task_struct(task);
	return ret;
}

static int fill_row(struct pg_set *set, struct pg_row *row, struct perfgroup_adopt *request,
		    const s32 *fds)
{
	struct pg_group *group = set->group;
	bool real = group->real || !group->has_events;
	int leaders, ret;

	for (unsigned int i = 0; i < group->spec.nr_members; i++) {
		ret = take_event(set, row, i, fds[i], &request->error);
		if (ret) {
			request->error.member = i;
			return ret;
		}
	}
	leaders = count_leaders(&group->spec, row, &request->error);
	if (leaders < 0)
		return leaders;
	ret = group->spec.nr_events > group->spec.nr_members ? add_witness(set, row, request) : 0;
	ret = ret ?: pg_row_add(set, row, &request->error);
	if (!ret)
		group->real = real && leaders <= 1;
	return ret;
}

int pg_adopt(struct pg_group *group, struct perfgroup_adopt *request, const s32 *fds)
{
	struct perfgroup_error *error = &request->error;
	const struct pg_spec *spec = &group->spec;
	struct pg_set *set = group->sets;
	unsigned int epoch = 0;
	struct pg_row *row;
	int ret;

	lockdep_assert_held(&group->lock);
	if (!(spec->flags & PERFGROUP_CREATE_ADOPT))
		return pg_refuse(error, -EINVAL, "the group makes its own events");
	if (group->started)
		return pg_refuse(error, -EBUSY, "the group has been enabled");
	if (spec->per_cpu ? request->pid : request->cpu != -1)
		return pg_refuse(error, -EINVAL, "give a CPU or a pid, as the group counts");
	if (spec->per_cpu) {
		if ((u32)request->cpu >= nr_cpu_ids || !cpumask_test_cpu(request->cpu, spec->cpus))
			return pg_refuse(error, -ENXIO, "CPU %d is not the group's", request->cpu);
		set = group->set_of_cpu[request->cpu];
		epoch = pg_tick_cpu_epoch(set->cpu);
	}
	if ((spec->per_cpu || pg_spec_is_one_thread(spec)) && !list_empty(&set->rows))
		return pg_refuse(error, -EEXIST, "these events have been handed over already");

	row = pg_row_alloc(set, error);
	if (IS_ERR(row))
		return PTR_ERR(row);
	ret = fill_row(set, row, request, fds);
	if (ret) {
		pg_row_free(set, row);
		return ret;
	}
	set->epoch = epoch;
	pg_set_mark(set, 0);
	return 0;
}
