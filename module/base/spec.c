// SPDX-License-Identifier: GPL-2.0-only
/* Copying in and checking the description of a group. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "base/limits.h"
#include "base/spec.h"

#define MEMBER_FLAGS ((PERFGROUP_MEMBER_LEVEL << 1) - 1)
#define CREATE_FLAGS ((PERFGROUP_CREATE_ADOPT << 1) - 1)
#define OPTIONS ((PERFGROUP_OPTION_ROTATE_THRIFTILY << 1) - 1)
#define TASK_FLAGS (PERFGROUP_CREATE_INHERIT | PERFGROUP_CREATE_ON_EXEC)
#define MAX_MASK_BYTES 4096

static int spec_check_request(const struct perfgroup_create *request, struct pg_refusal *refusal)
{
	unsigned int max = min_t(unsigned int, READ_ONCE(pg_max_members), PERFGROUP_MAX_MEMBERS);
	bool cpus = request->target == PERFGROUP_TARGET_CPUS;
	bool scoped = pg_split_is_by_task(request->split) && request->cgroups_size;

	if (request->flags & ~CREATE_FLAGS || request->options & ~OPTIONS || request->pad ||
	    request->pad2)
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "unknown flags, or padding that is not zero");
	if (request->target > PERFGROUP_TARGET_PROCESSES ||
	    (request->split > PERFGROUP_SPLIT_CGROUPS &&
	     request->split != PERFGROUP_SPLIT_PROCESSES))
		return pg_refuse(refusal, -EINVAL, MALFORMED, "unknown target or split");
	if (!request->nr_members)
		return pg_refuse(refusal, -EINVAL, MALFORMED, "a group needs a member");
	if (request->nr_members > max)
		return pg_refuse(refusal, -E2BIG, MAX_MEMBERS, "more members than max_members (%u)",
				 max);
	if (request->member_size < offsetofend(struct perfgroup_member, bp_type) ||
	    request->member_size > PAGE_SIZE)
		return pg_refuse(refusal, -EINVAL, MALFORMED, "member_size is out of range");
	if (request->cpus_size % sizeof(u32) || request->cpus_size > MAX_MASK_BYTES)
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "cpus_size must be a multiple of 4, up to %d", MAX_MASK_BYTES);
	if (request->nr_pids > PERFGROUP_MAX_PIDS)
		return pg_refuse(refusal, -E2BIG, RANGE, "more than %d pids", PERFGROUP_MAX_PIDS);
	if (cpus && (request->nr_pids || request->pids || request->flags & TASK_FLAGS ||
		     request->split == PERFGROUP_SPLIT_SUM))
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "pids, inherit, on-exec and sums are for tasks");
	if (!cpus && !request->nr_pids)
		return pg_refuse(refusal, -EINVAL, MALFORMED, "a task target needs a pid");
	if (!cpus && request->cpus && !request->split)
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "a task target takes CPUs only with a split");
	if (request->split == PERFGROUP_SPLIT_CGROUPS ? !cpus : request->cgroup_fd && !scoped)
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "cgroups need a CPU target and a cgroup split");
	if (request->split != PERFGROUP_SPLIT_CGROUPS &&
	    ((!scoped && (request->cgroups || request->cgroups_size)) ||
	     request->options & PERFGROUP_OPTION_PER_CPU))
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "paths and sources per CPU need a cgroup split");
	if (request->options & PERFGROUP_OPTION_COMPACT_HISTORY && !request->history_ns)
		return pg_refuse(refusal, -EINVAL, MALFORMED, "a compact history needs history_ns");
	if (request->cgroups_size > PERFGROUP_MAX_CGROUPS_SIZE)
		return pg_refuse(refusal, -E2BIG, RANGE, "more than %d bytes of cgroup paths",
				 PERFGROUP_MAX_CGROUPS_SIZE);
	if (request->rotate_ns && request->rotate_ns != PERFGROUP_ROTATE_AS_PERF &&
	    (request->rotate_ns < PERFGROUP_MIN_ROTATE_NS ||
	     request->rotate_ns > PERFGROUP_MAX_ROTATE_NS))
		return pg_refuse(refusal, -ERANGE, RANGE,
				 "rotations must be from 100 us to a second apart");
	if (request->split && !IS_ENABLED(CONFIG_TRACEPOINTS))
		return pg_refuse(refusal, -EOPNOTSUPP, KERNEL,
				 "splits need a kernel with CONFIG_TRACEPOINTS");
	if (request->interval_ns && (request->interval_ns < PERFGROUP_MIN_INTERVAL_NS ||
				     request->interval_ns > PERFGROUP_MAX_INTERVAL_NS))
		return pg_refuse(refusal, -ERANGE, RANGE,
				 "the interval must be from 10 us to a day");
	if (request->history_ns && !request->interval_ns)
		return pg_refuse(refusal, -EINVAL, MALFORMED, "a history needs an interval");
	if (request->history_ns > PERFGROUP_MAX_HISTORY_NS)
		return pg_refuse(refusal, -ERANGE, RANGE, "a history is of a week at most");
	return 0;
}

static int spec_copy_mask(struct cpumask *mask, u64 pointer, const struct perfgroup_create *request,
			  struct pg_refusal *refusal)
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
				return pg_refuse(refusal, -ENXIO, NO_CPU, "there is no CPU %u",
						 cpu);
			cpumask_set_cpu(cpu, mask);
		}
	}
	return cpumask_empty(mask) ? pg_refuse(refusal, -EINVAL, MALFORMED, "an empty CPU mask") :
				     0;
}

static int spec_copy_member(struct pg_spec *spec, unsigned int index,
			    const struct perfgroup_create *request, struct pg_refusal *refusal)
{
	struct pg_member *member = &spec->members[index];
	struct perfgroup_member *user = &member->user;
	int ret;

	ret = copy_struct_from_user(user, sizeof(*user),
				    u64_to_user_ptr(request->members) +
					    index * request->member_size,
				    request->member_size);
	if (ret)
		return ret;
	if (user->flags & ~MEMBER_FLAGS || (user->bp_type && user->type != PERF_TYPE_BREAKPOINT))
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "unknown flags, or bp_type without a breakpoint");
	if (user->period && (index || user->period > S64_MAX))
		return pg_refuse(refusal, -EINVAL, MALFORMED,
				 "only the first member has a period, below 2^63");
	if (user->flags & PERFGROUP_MEMBER_LEVEL && spec->split)
		return pg_refuse(refusal, -EINVAL, MEMBER,
				 "a level cannot be split among tasks or cgroups");
	if (spec->flags & PERFGROUP_CREATE_PINNED)
		user->flags |= PERFGROUP_MEMBER_PINNED;
	if (user->flags & PERFGROUP_MEMBER_PINNED)
		spec->has_pinned = true;
	else if (pg_type_has_counters(user->type))
		spec->rotate_ns = request->rotate_ns;
	if (!user->cpus)
		return 0;
	member->cpus = kzalloc(cpumask_size(), PG_GFP);
	return member->cpus ? spec_copy_mask(member->cpus, user->cpus, request, refusal) : -ENOMEM;
}

static bool member_counts_waits(const struct perfgroup_member *member)
{
	return member->type == PERF_TYPE_SOFTWARE &&
	       member->config - PERFGROUP_WAIT_TIME < PG_NR_WAIT_EVENTS;
}

static int spec_note_wait(struct pg_spec *spec, unsigned int index, struct pg_refusal *refusal)
{
	const struct perfgroup_member *member = &spec->members[index].user;
	int *noted;

	if (!member_counts_waits(member))
		return 0;
	if (!pg_scheduler_times_waits() || !IS_ENABLED(CONFIG_TRACEPOINTS))
		return pg_refuse(refusal, -EOPNOTSUPP, MEMBER,
				 "it needs a kernel with CONFIG_SCHEDSTATS and CONFIG_TRACEPOINTS");
	noted = &spec->wait_members[member->config - PERFGROUP_WAIT_TIME];
	if (*noted >= 0 || !spec->per_cpu || pg_spec_period(spec) || pg_spec_adopts(spec) ||
	    member->cpus || member->flags & PERFGROUP_MEMBER_LEVEL)
		return pg_refuse(
			refusal, -EINVAL, MEMBER,
			"waits are counted once, on all of a group's CPUs, and neither sampled nor adopted");
	*noted = index;
	if (spec->wait_members[PG_WAIT_TIME] < 0)
		return pg_refuse(refusal, -EINVAL, MEMBER,
				 "it needs PERFGROUP_WAIT_TIME before it");
	return 0;
}

/*
 * Tasks get software events as time references: one for each CPU, at least up to the last in a
 * member's mask; or one for all CPUs, if a member is pinned or can lose time at a child's exit.
 */
static int spec_add_time_references(struct pg_spec *spec, struct pg_refusal *refusal)
{
	unsigned int nr = 0;
	int cpu;

	for (unsigned int i = 0; i < spec->nr_members && !spec->per_cpu; i++) {
		const struct pg_member *member = &spec->members[i];

		if (member->cpus || member->user.flags & PERFGROUP_MEMBER_PINNED ||
		    (pg_spec_can_lose_time(spec) && pg_type_has_counters(member->user.type)))
			nr = max(nr, 1U);
		if (!member->cpus)
			continue;
		spec->hybrid = true;
		for_each_cpu_and(cpu, member->cpus, cpu_present_mask)
			nr = max(nr, cpu + 1U);
	}
	if (nr > PG_MAX_TIME_REFERENCES)
		return pg_refuse(refusal, -E2BIG, RANGE,
				 "on tasks a member's CPUs must be below %d: use a split",
				 PG_MAX_TIME_REFERENCES);
	/* With one clock, they also tell whether a task has been on any other CPU. */
	if (spec->hybrid && PG_TASK_CONTEXTS == 1)
		nr = clamp(cpumask_last(cpu_present_mask) + 1, nr, (u32)PG_MAX_TIME_REFERENCES);
	spec->nr_events = spec->nr_members + nr;
	return 0;
}

/**
 * pg_spec_find_pid() - look up a task's number as the caller sees it
 * @nr: the number, or 0 for the caller
 *
 * Return: a reference to the pid, or NULL.
 */
struct pid *pg_spec_find_pid(pid_t nr)
{
	return nr ? find_get_pid(nr) : get_task_pid(current, PIDTYPE_PID);
}

/* The pid of the thread @nr, or of its process. */
static struct pid *spec_find_target(const struct pg_spec *spec, pid_t nr)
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

static int spec_copy_pids(struct pg_spec *spec, const struct perfgroup_create *request,
			  struct pg_refusal *refusal)
{
	const s32 __user *numbers = u64_to_user_ptr(request->pids);

	spec->pids = kcalloc(request->nr_pids, sizeof(*spec->pids), PG_GFP);
	if (!spec->pids)
		return -ENOMEM;
	for (unsigned int i = 0; i < request->nr_pids; i++) {
		unsigned int known = 0;
		struct pid *pid;
		s32 nr;

		if (get_user(nr, numbers + i))
			return -EFAULT;
		pid = spec_find_target(spec, nr);
		if (!pid)
			return pg_refuse(refusal, -ESRCH, NO_TASK, "there is no task %d", nr);
		while (known < spec->nr_pids && spec->pids[known] != pid)
			known++;
		if (known < spec->nr_pids)
			put_pid(pid);
		else
			spec->pids[spec->nr_pids++] = pid;
	}
	return 0;
}

static int spec_copy_cgroups(struct pg_spec *spec, const struct perfgroup_create *request,
			     struct pg_refusal *refusal)
{
	static const char every_cgroup[] = "/";

	spec->cgroups_size = request->cgroups_size ?: sizeof(every_cgroup);
	spec->cgroups = kvmalloc(spec->cgroups_size, PG_GFP);
	if (!spec->cgroups)
		return -ENOMEM;
	if (!request->cgroups_size)
		memcpy(spec->cgroups, every_cgroup, sizeof(every_cgroup));
	else if (copy_from_user(spec->cgroups, u64_to_user_ptr(request->cgroups),
				spec->cgroups_size))
		return -EFAULT;
	if (spec->cgroups[spec->cgroups_size - 1])
		return pg_refuse(refusal, -EINVAL, MALFORMED, "the last cgroup path has no NUL");
	return 0;
}

static int spec_check_sampling(const struct pg_spec *spec, struct pg_refusal *refusal)
{
	bool snapshots = spec->per_cpu || pg_spec_is_one_thread(spec);

	if (!snapshots && spec->interval && spec->interval < PERFGROUP_MIN_SLEEPING_INTERVAL_NS)
		return pg_refuse(refusal, -ERANGE, RANGE,
				 "several tasks need a split to tick below 1 ms");
	if (!pg_spec_period(spec))
		return spec->sample_limit ?
			       pg_refuse(refusal, -EINVAL, MALFORMED, "a limit needs a period") :
			       0;
	if (spec->sample_limit > INT_MAX)
		return pg_refuse(refusal, -ERANGE, RANGE, "the sample limit is above %d", INT_MAX);
	if (!snapshots || spec->split || spec->interval)
		return pg_refuse(
			refusal, -EINVAL, MALFORMED,
			"overflow samples are for CPUs or one thread: no inherit, split or interval");
	/* Arm steps over a breakpoint only for perf's own handler. With ours it traps for ever. */
	if (spec->members[0].user.type == PERF_TYPE_BREAKPOINT &&
	    (IS_ENABLED(CONFIG_ARM) || IS_ENABLED(CONFIG_ARM64)))
		return pg_refuse(refusal, -EOPNOTSUPP, KERNEL,
				 "on Arm a breakpoint cannot have a period");
	/* The overflow handler relies on a trylock, which a uniprocessor kernel compiles away. */
	if (!IS_ENABLED(CONFIG_SMP))
		return pg_refuse(refusal, -EOPNOTSUPP, KERNEL, "overflow samples need CONFIG_SMP");
	return 0;
}

/* The in-kernel API does not ask the security module, as perf_event_open(2) does. */
static int spec_check_policy(const struct pg_spec *spec, struct pg_refusal *refusal)
{
	struct perf_event_attr attr;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		int ret;

		pg_spec_attr(spec, i, &attr);
		ret = attr.exclude_kernel ? 0 : pg_perf_allow_kernel(&attr);
		if (!ret && spec->per_cpu)
			ret = pg_perf_allow_cpu(&attr);
		if (ret) {
			pg_refusal_blame(refusal, i, -1);
			return pg_refuse(refusal, ret, PERF,
					 "the security policy for perf forbids it");
		}
	}
	return 0;
}

/**
 * pg_spec_init() - check a request, and copy in what it points to
 * @spec: zeroed; needs pg_spec_free() whatever this returns
 * @request: the caller's, already copied
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_spec_init(struct pg_spec *spec, const struct perfgroup_create *request,
		 struct pg_refusal *refusal)
{
	int ret = spec_check_request(request, refusal);

	if (ret)
		return ret;
	spec->flags = request->flags;
	spec->target = request->target;
	spec->split = request->split;
	spec->interval = request->interval_ns;
	spec->history = request->history_ns;
	spec->sample_limit = request->sample_limit;
	spec->options = request->options;
	spec->cgroup_fd = request->cgroup_fd;
	spec->per_cpu = request->target == PERFGROUP_TARGET_CPUS || request->split;
	spec->pid_ns = get_pid_ns(task_active_pid_ns(current));
	spec->members = kcalloc(request->nr_members, sizeof(*spec->members), PG_GFP);
	if (!spec->members || !zalloc_cpumask_var(&spec->cpus, PG_GFP))
		return -ENOMEM;
	spec->nr_members = request->nr_members;
	memset(spec->wait_members, -1, sizeof(spec->wait_members));

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		ret = spec_copy_member(spec, i, request, refusal) ?:
								    spec_note_wait(spec, i, refusal);
		if (ret) {
			pg_refusal_blame(refusal, i, -1);
			return ret;
		}
	}
	if (request->cpus)
		ret = spec_copy_mask(spec->cpus, request->cpus, request, refusal);
	else
		cpumask_copy(spec->cpus, cpu_possible_mask);
	if (!ret && request->nr_pids)
		ret = spec_copy_pids(spec, request, refusal);
	if (!ret && (spec->split == PERFGROUP_SPLIT_CGROUPS || request->cgroups_size))
		ret = spec_copy_cgroups(spec, request, refusal);
	ret = ret ?: spec_add_time_references(spec, refusal);
	ret = ret ?: spec_check_sampling(spec, refusal);
	return ret ?: spec_check_policy(spec, refusal);
}

/**
 * pg_spec_free() - free what pg_spec_init() allocated
 * @spec: the spec
 */
void pg_spec_free(struct pg_spec *spec)
{
	for (unsigned int i = 0; i < spec->nr_members; i++)
		kfree(spec->members[i].cpus);
	for (unsigned int i = 0; i < spec->nr_pids; i++)
		put_pid(spec->pids[i]);
	kfree(spec->members);
	kfree(spec->pids);
	kvfree(spec->cgroups);
	free_cpumask_var(spec->cpus);
	if (spec->pid_ns)
		put_pid_ns(spec->pid_ns);
}

/**
 * pg_spec_attr() - build the attributes of one of a group's events
 * @spec: the group's
 * @index: a member, or a time reference after the last one
 * @attr: the result
 *
 * The in-kernel perf API trusts what it is given, so no attribute comes from elsewhere.
 */
void pg_spec_attr(const struct pg_spec *spec, unsigned int index, struct perf_event_attr *attr)
{
	static const struct perfgroup_member time_reference = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
	};
	const struct perfgroup_member *member =
		index < spec->nr_members ? &spec->members[index].user : &time_reference;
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
	if (member_counts_waits(member))
		attr->config = PERF_COUNT_SW_DUMMY;
	if (index >= spec->nr_members && spec->has_pinned)
		attr->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	/* Where guests own the PMU, their time is left out of such members' times. */
	for (unsigned int i = 0; index >= spec->nr_members && i < spec->nr_members; i++)
		attr->exclude_guest |=
			!!(spec->members[i].user.flags & PERFGROUP_MEMBER_EXCLUDE_GUEST);
}

/**
 * pg_spec_names_task() - whether the request named a thread, or its process
 * @spec: the group's
 * @task: the thread
 *
 * Context: under RCU.
 * Return: true if it did.
 */
bool pg_spec_names_task(const struct pg_spec *spec, struct task_struct *task)
{
	struct pid *pid = spec->target == PERFGROUP_TARGET_PROCESSES ? task_tgid(task) :
								       task_pid(task);

	for (unsigned int i = 0; i < spec->nr_pids; i++) {
		if (spec->pids[i] == pid)
			return true;
	}
	return false;
}

/**
 * pg_spec_has_live_task() - whether any task that the request named has yet to exit
 * @spec: the group's
 *
 * The state of a task's events cannot tell: perf swaps the contexts of parent and child.
 *
 * Context: any.
 * Return: true if one has.
 */
bool pg_spec_has_live_task(const struct pg_spec *spec)
{
	bool processes = spec->target == PERFGROUP_TARGET_PROCESSES, alive = false;

	rcu_read_lock();
	for (unsigned int i = 0; i < spec->nr_pids && !alive; i++) {
		struct task_struct *task = pid_task(spec->pids[i], PIDTYPE_PID);

		alive = task &&
			(!READ_ONCE(task->exit_state) || (processes && get_nr_threads(task) > 1));
	}
	rcu_read_unlock();
	return alive;
}
