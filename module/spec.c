// SPDX-License-Identifier: GPL-2.0-only
/* Copying in and checking the description of a group. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "limit.h"
#include "spec.h"

#define MEMBER_FLAGS ((PERFGROUP_MEMBER_LEVEL << 1) - 1)
#define CREATE_FLAGS ((PERFGROUP_CREATE_ADOPT << 1) - 1)
#define TASK_FLAGS (PERFGROUP_CREATE_INHERIT | PERFGROUP_CREATE_ON_EXEC)
#define MAX_MASK_BYTES 4096

static int check_request(struct perfgroup_create *request)
{
	unsigned int max = min_t(unsigned int, READ_ONCE(pg_max_members), PERFGROUP_MAX_MEMBERS);
	bool cpus = request->target == PERFGROUP_TARGET_CPUS;
	struct perfgroup_error *error = &request->error;

	if (request->flags & ~CREATE_FLAGS || request->pad)
		return pg_refuse(error, -EINVAL, "unknown flags, or padding that is not zero");
	if (request->target > PERFGROUP_TARGET_PROCESSES ||
	    request->split > PERFGROUP_SPLIT_CGROUPS)
		return pg_refuse(error, -EINVAL, "unknown target or split");
	if (!request->nr_members)
		return pg_refuse(error, -EINVAL, "a group needs a member");
	if (request->nr_members > max)
		return pg_refuse(error, -E2BIG, "more members than max_members (%u)", max);
	if (request->member_size < offsetofend(struct perfgroup_member, bp_type) ||
	    request->member_size > PAGE_SIZE)
		return pg_refuse(error, -EINVAL, "member_size is out of range");
	if (request->cpus_size % sizeof(u32) || request->cpus_size > MAX_MASK_BYTES)
		return pg_refuse(error, -EINVAL, "cpus_size must be a multiple of 4, up to %d",
				 MAX_MASK_BYTES);
	if (request->nr_pids > PERFGROUP_MAX_PIDS)
		return pg_refuse(error, -E2BIG, "more than %d pids", PERFGROUP_MAX_PIDS);
	if (cpus && (request->nr_pids || request->pids || request->flags & TASK_FLAGS ||
		     request->split == PERFGROUP_SPLIT_SUM))
		return pg_refuse(error, -EINVAL, "pids, inherit, on-exec and sums are for tasks");
	if (!cpus && !request->nr_pids)
		return pg_refuse(error, -EINVAL, "a task target needs a pid");
	if (!cpus && request->cpus && !request->split)
		return pg_refuse(error, -EINVAL, "a task target takes CPUs only with a split");
	if (request->split == PERFGROUP_SPLIT_CGROUPS ? !cpus : request->cgroup_fd)
		return pg_refuse(error, -EINVAL, "cgroups need a CPU target and a cgroup split");
	if (request->interval_ns && (request->interval_ns < PERFGROUP_MIN_INTERVAL_NS ||
				     request->interval_ns > PERFGROUP_MAX_INTERVAL_NS))
		return pg_refuse(error, -ERANGE, "the interval must be from 10 us to a day");
	return 0;
}

static int copy_mask(struct cpumask *mask, u64 pointer, struct perfgroup_create *request)
{
	const u32 __user *words = u64_to_user_ptr(pointer);

	for (unsigned int i = 0; i < request->cpus_size / sizeof(u32); i++) {
		unsigned long bits;
		unsigned int bit;

		if (get_user(bits, words + i))
			return -EFAULT;
		for_each_set_bit(bit, &bits, 32) {
			unsigned int cpu = i * 32 + bit;

			if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
				return pg_refuse(&request->error, -ENXIO, "there is no CPU %u",
						 cpu);
			cpumask_set_cpu(cpu, mask);
		}
	}
	return cpumask_empty(mask) ? pg_refuse(&request->error, -EINVAL, "an empty CPU mask") : 0;
}

static int copy_member(struct pg_spec *spec, unsigned int index, struct perfgroup_create *request)
{
	struct pg_member *member = &spec->members[index];
	struct perfgroup_member *user = &member->user;
	struct perfgroup_error *error = &request->error;
	int ret;

	ret = copy_struct_from_user(user, sizeof(*user),
				    u64_to_user_ptr(request->members) +
					    index * request->member_size,
				    request->member_size);
	if (ret)
		return ret;
	if (user->flags & ~MEMBER_FLAGS || (user->bp_type && user->type != PERF_TYPE_BREAKPOINT))
		return pg_refuse(error, -EINVAL, "unknown flags, or bp_type without a breakpoint");
	if (user->period && (index || user->period > S64_MAX))
		return pg_refuse(error, -EINVAL, "only the first member has a period, below 2^63");
	if (user->flags & PERFGROUP_MEMBER_LEVEL && spec->split)
		return pg_refuse(error, -EINVAL, "a level cannot be split among tasks or cgroups");
	if (spec->flags & PERFGROUP_CREATE_PINNED)
		user->flags |= PERFGROUP_MEMBER_PINNED;
	if (user->flags & PERFGROUP_MEMBER_PINNED && !spec->per_cpu)
		spec->nr_events = spec->nr_members + 1;
	if (!user->cpus)
		return 0;
	spec->hybrid = !spec->per_cpu;
	member->cpus = kzalloc(cpumask_size(), GFP_KERNEL_ACCOUNT);
	return member->cpus ? copy_mask(member->cpus, user->cpus, request) : -ENOMEM;
}

struct pid *pg_spec_find_pid(pid_t nr)
{
	return nr ? find_get_pid(nr) : get_task_pid(current, PIDTYPE_PID);
}

/* The pid of the thread @nr, or of its process. */
static struct pid *find_target(const struct pg_spec *spec, pid_t nr)
{
	struct pid *pid = pg_spec_find_pid(nr), *target = NULL;
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(pid, PIDTYPE_PID);
	if (task)
		target =
			get_pid(spec->target == PERFGROUP_TARGET_PROCESSES ? task_tgid(task) : pid);
	rcu_read_unlock();
	put_pid(pid);
	return target;
}

static int copy_pids(struct pg_spec *spec, struct perfgroup_create *request)
{
	const s32 __user *numbers = u64_to_user_ptr(request->pids);

	spec->pids = kcalloc(request->nr_pids, sizeof(*spec->pids), GFP_KERNEL_ACCOUNT);
	if (!spec->pids)
		return -ENOMEM;
	for (unsigned int i = 0; i < request->nr_pids; i++) {
		unsigned int known = 0;
		struct pid *pid;
		s32 nr;

		if (get_user(nr, numbers + i))
			return -EFAULT;
		pid = find_target(spec, nr);
		if (!pid)
			return pg_refuse(&request->error, -ESRCH, "there is no task %d", nr);
		while (known < spec->nr_pids && spec->pids[known] != pid)
			known++;
		if (known < spec->nr_pids)
			put_pid(pid);
		else
			spec->pids[spec->nr_pids++] = pid;
	}
	return 0;
}

static int check_sampling(const struct pg_spec *spec, struct perfgroup_error *error)
{
	bool snapshots = spec->per_cpu || pg_spec_is_one_thread(spec);

	if (!snapshots && spec->interval && spec->interval < PERFGROUP_MIN_SLEEPING_INTERVAL_NS)
		return pg_refuse(error, -ERANGE, "several tasks need a split to tick below 1 ms");
	if (!pg_spec_period(spec))
		return spec->sample_limit ? pg_refuse(error, -EINVAL, "a limit needs a period") : 0;
	if (spec->sample_limit > INT_MAX)
		return pg_refuse(error, -ERANGE, "the sample limit is above %d", INT_MAX);
	if (!snapshots || spec->split || spec->interval || spec->flags & PERFGROUP_CREATE_ADOPT)
		return pg_refuse(
			error, -EINVAL,
			"overflow samples are for CPUs or one thread: no inherit, split, interval or adoption");
	/* Arm steps over a breakpoint only for perf's own handler. With ours it traps for ever. */
	if (spec->members[0].user.type == PERF_TYPE_BREAKPOINT &&
	    (IS_ENABLED(CONFIG_ARM) || IS_ENABLED(CONFIG_ARM64)))
		return pg_refuse(error, -EOPNOTSUPP, "on Arm a breakpoint cannot have a period");
	/* The handler relies on a trylock, which a uniprocessor kernel compiles away. */
	if (!IS_ENABLED(CONFIG_SMP))
		return pg_refuse(error, -EOPNOTSUPP, "overflow samples need CONFIG_SMP");
	return 0;
}

/* @spec starts zeroed, and needs pg_spec_free() whatever this returns. */
int pg_spec_init(struct pg_spec *spec, struct perfgroup_create *request)
{
	int ret = check_request(request);

	if (ret)
		return ret;
	spec->flags = request->flags;
	spec->target = request->target;
	spec->split = request->split;
	spec->interval = request->interval_ns;
	spec->sample_limit = request->sample_limit;
	spec->per_cpu = request->target == PERFGROUP_TARGET_CPUS || request->split;
	spec->pid_ns = get_pid_ns(task_active_pid_ns(current));
	spec->members = kcalloc(request->nr_members, sizeof(*spec->members), GFP_KERNEL_ACCOUNT);
	if (!spec->members || !zalloc_cpumask_var(&spec->cpus, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;
	spec->nr_members = request->nr_members;
	spec->nr_events = request->nr_members;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		ret = copy_member(spec, i, request);
		if (ret) {
			request->error.member = i;
			return ret;
		}
	}
	if (request->cpus)
		ret = copy_mask(spec->cpus, request->cpus, request);
	else
		cpumask_copy(spec->cpus, cpu_possible_mask);
	if (!ret && request->nr_pids)
		ret = copy_pids(spec, request);
	return ret ?: check_sampling(spec, &request->error);
}

void pg_spec_free(struct pg_spec *spec)
{
	for (unsigned int i = 0; i < spec->nr_members; i++)
		kfree(spec->members[i].cpus);
	for (unsigned int i = 0; i < spec->nr_pids; i++)
		put_pid(spec->pids[i]);
	kfree(spec->members);
	kfree(spec->pids);
	free_cpumask_var(spec->cpus);
	if (spec->pid_ns)
		put_pid_ns(spec->pid_ns);
}

/* The only source of attributes: the in-kernel API trusts whatever it is given. */
void pg_spec_attr(const struct pg_spec *spec, unsigned int index, struct perf_event_attr *attr)
{
	static const struct perfgroup_member witness = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
	};
	const struct perfgroup_member *member =
		index < spec->nr_members ? &spec->members[index].user : &witness;
	bool on_exec = !spec->per_cpu && spec->flags & PERFGROUP_CREATE_ON_EXEC;

	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = member->type,
		.config = member->config,
		.config1 = member->config1,
		.config2 = member->config2,
		.bp_type = member->bp_type,
		.sample_period = member->period,
		.disabled = on_exec || pg_spec_is_switchable(spec),
		.enable_on_exec = on_exec,
		.inherit = !pg_spec_is_switchable(spec),
		.pinned = !!(member->flags & PERFGROUP_MEMBER_PINNED),
		.exclude_user = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_USER),
		.exclude_kernel = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL),
		.exclude_hv = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_HV),
		.exclude_host = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_HOST),
		.exclude_guest = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_GUEST),
	};
}
