// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening real perf groups and handing them over, one CPU or thread at a time. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/device.h"
#include "event/attr.h"
#include "plan/adopt.h"
#include "util/files.h"

/* One group's events on the CPU or thread that @request names. */
struct handover {
	const struct plan *plan;
	const struct group_request *group;
	bool again; /* only for the CPUs that have lost their events */
	struct perfgroup_adopt request;
	int32_t fds[PERFGROUP_MAX_MEMBERS];
};

/*
 * Whether the member is ours to open on the CPU that is being handed over, which is online.
 * The module makes the trigger of a :S group itself.
 */
static bool member_is_here(const struct handover *handover, size_t index)
{
	const struct cpus *cpus = (const struct cpus *)(uintptr_t)handover->group->uapi[index].cpus;

	return !handover->group->uapi[index].period &&
	       (handover->request.cpu < 0 || !cpus || cpus_has(cpus, handover->request.cpu));
}

/*
 * Members can share a perf group only if this is the same: a group cannot span uncore
 * boxes, nor, on a task, types of core.
 */
static const char *member_domain(const struct handover *handover, size_t index)
{
	const struct counter *counter = handover->group->members[index].counter;

	return counter->uncore || (counter->hybrid && handover->request.cpu < 0) ? counter->pmu :
										   NULL;
}

/* The index of the member with @counter, or else @fallback. */
static size_t member_with(const struct group_request *group, const struct counter *counter,
			  size_t fallback)
{
	for (size_t i = 0; i < group->nr; i++) {
		if (group->members[i].counter == counter)
			return i;
	}
	return fallback;
}

static size_t member_leader(const struct handover *handover, size_t index)
{
	const struct planned_member *member = &handover->group->members[index];

	if (member->slots || !member->event->braced)
		return member_with(handover->group, member->slots, index);
	for (size_t i = 0; i < index; i++) {
		if (member_is_here(handover, i) &&
		    streq(member_domain(handover, i), member_domain(handover, index)))
			return i;
	}
	return index;
}

static int member_open(struct handover *handover, size_t index)
{
	const struct perfgroup_member *member = &handover->group->uapi[index];
	const struct event *event = handover->group->members[index].event;
	uint32_t flags = handover->request.cpu < 0 ? handover->plan->request.flags : 0;
	size_t twin = member_with(handover->group, handover->group->members[index].twin, index);
	size_t leader = member_leader(handover, index);
	struct perf_event_attr attr = attr_from_member(member);
	struct perfgroup_adopt *request = &handover->request;
	int fd, error;

	/* A core has each topdown counter once, so a second event for it would never fit. */
	if (twin < index) {
		handover->fds[index] = fcntl(handover->fds[twin], F_DUPFD_CLOEXEC, 0);
		return handover->fds[index] < 0 ? -errno : 0;
	}
	attr.inherit = !!(flags & PERFGROUP_CREATE_INHERIT);
	if (leader == index) {
		attr.disabled = true;
		attr.pinned = !handover->group->never_pinned &&
			      member_is_pinned(handover->group, index);
		attr.enable_on_exec = !!(flags & PERFGROUP_CREATE_ON_EXEC);
	}
	fd = (int)syscall(SYS_perf_event_open, &attr, request->cpu < 0 ? request->pid : -1,
			  request->cpu, leader == index ? -1 : handover->fds[leader],
			  PERF_FLAG_FD_CLOEXEC);
	if (fd < 0) {
		error = -errno;
		request->reason = PERFGROUP_REASON_PERF;
		request->error = (struct perfgroup_error){ (int32_t)index, request->cpu,
							   "perf refused the event" };
		return error;
	}
	handover->fds[index] = fd;
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return ctx_fail_as(
			handover->plan->ctx, -errno, MSG_FILTER_REFUSED,
			"'%s' does not suit %s (%m): its format file in tracefs lists the fields",
			event->filter, event->name);
	return 0;
}

static int hand_over(struct handover *handover, int cpu, int pid)
{
	uint32_t flags = cpu < 0 ? handover->plan->request.flags : 0;
	size_t nr = handover->group->nr;
	int ret = 0;

	handover->request.cpu = cpu;
	handover->request.pid = pid;
	handover->request.reason = PERFGROUP_REASON_NONE;
	for (size_t i = 0; i < nr; i++) {
		handover->fds[i] = -1;
		if (!ret && member_is_here(handover, i))
			ret = member_open(handover, i);
	}
	/* The module cannot enable an event's inherited copies, so such events go to it enabled. */
	for (size_t i = 0; !ret && flags == PERFGROUP_CREATE_INHERIT && i < nr; i++)
		ioctl(handover->fds[i], PERF_EVENT_IOC_ENABLE, 0);
	ret = ret ?: device_call(handover->plan->ctx, PERFGROUP_IOC_ADOPT, &handover->request);
	/*
	 * The leader goes last. If the CPU went offline between two opens, perf does not detach the
	 * later sibling from a closed leader, and uses the freed leader when the sibling is closed.
	 */
	for (size_t i = nr; i--;) {
		if (handover->fds[i] >= 0)
			close(handover->fds[i]);
	}
	return ret;
}

/* Adds the target's threads that are not in @tids yet, and returns whether there were any. */
static bool find_threads(struct context *ctx, const struct perfgroup_create *target,
			 struct strvec *tids)
{
	const int32_t *pids = (const int32_t *)(uintptr_t)target->pids;
	size_t before = tids->nr;

	for (size_t i = 0; i < target->nr_pids; i++) {
		struct strvec found = {};

		if (target->target == PERFGROUP_TARGET_PROCESSES)
			found = file_list(ctx, ctx_printf(ctx, "/proc/%d/task", pids[i]));
		else
			strvec_add(ctx, &found, ctx_printf(ctx, "%d", pids[i]));
		for (size_t j = 0; j < found.nr; j++) {
			if (!strvec_has(tids, found.item[j]))
				strvec_add(ctx, tids, found.item[j]);
		}
	}
	return tids->nr > before;
}

static bool proc_is_ours(struct context *ctx)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       streq(self, ctx_printf(ctx, "%d", getpid()));
}

static int adopt_threads(struct handover *handover)
{
	const struct perfgroup_create *target = &handover->plan->request;
	struct strvec tids = {};
	size_t adopted = 0;
	int ret = 0;

	if (target->target == PERFGROUP_TARGET_PROCESSES && !proc_is_ours(handover->plan->ctx))
		return ctx_fail(
			handover->plan->ctx, -EINVAL,
			"real groups on a process need /proc of this pid namespace: mount it");
	find_threads(handover->plan->ctx, target, &tids);
	for (size_t i = 0; i < tids.nr && (!ret || ret == -ESRCH); i++) {
		ret = hand_over(handover, -1, (int)strtol(tids.item[i], NULL, 10));
		adopted += !ret;
	}
	if (ret == -ESRCH && adopted)
		ret = 0;
	/*
	 * A thread that was born meanwhile may or may not have inherited the events. It may
	 * also have swapped perf contexts with its parent, after which perf refuses further
	 * members with EINVAL. Either way, start again.
	 */
	if (target->flags == PERFGROUP_CREATE_INHERIT &&
	    (ret == -EINVAL || (!ret && find_threads(handover->plan->ctx, target, &tids))))
		ret = -EAGAIN;
	return ret;
}

static int adopt_cpus(struct handover *handover)
{
	struct cpus cpus;

	cpus_online(handover->plan->ctx, &cpus);
	if (handover->group->has_cpus && !cpus_and(&cpus, &handover->group->cpus))
		return ctx_fail(handover->plan->ctx, -EINVAL, "none of the CPUs of %s is online",
				handover->group->members[0].event->name);
	cpus_for_each(cpu, &cpus) {
		int ret = hand_over(handover, cpu, 0);

		/* The CPU still has its events, or an uncore PMU has moved to it. */
		if (ret && !(handover->again && handover->request.reason != PERFGROUP_REASON_PERF &&
			     (ret == -EBUSY || ret == -EEXIST || ret == -ENXIO)))
			return ret;
	}
	return 0;
}

static int adopt_all(struct handover *handover, uint32_t id, struct refusal *refusal)
{
	int ret;

	handover->request.size = sizeof(handover->request);
	handover->request.id = id;
	handover->request.fds = (uintptr_t)handover->fds;
	ret = plan_counts_on_cpus(handover->plan) ? adopt_cpus(handover) : adopt_threads(handover);
	*refusal = (struct refusal){ handover->request.reason, handover->request.error };
	return ret;
}

/**
 * group_request_adopt() - open the events on every CPU or thread, and give them to group @id
 *
 * Return: 0, or a negative errno with @refusal filled in. -EAGAIN means that threads were
 * born meanwhile.
 */
int group_request_adopt(const struct plan *plan, const struct group_request *group, uint32_t id,
			struct refusal *refusal)
{
	return adopt_all(&(struct handover){ .plan = plan, .group = group }, id, refusal);
}

/**
 * group_request_readopt() - the same for a group that has counted, on the CPUs that lack events
 *
 * Return: 0, or a negative errno with @refusal filled in.
 */
int group_request_readopt(const struct plan *plan, const struct group_request *group, uint32_t id,
			  struct refusal *refusal)
{
	return adopt_all(&(struct handover){ .plan = plan, .group = group, .again = true }, id,
			 refusal);
}
