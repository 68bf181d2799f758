// SPDX-License-Identifier: GPL-2.0-only
/* Opening real perf groups and handing them over, one CPU or thread at a time. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/device.h"
#include "lib/util/files.h"
#include "lib/plan/plan.h"

struct handover {
	const struct plan *plan;
	const struct piece *piece;
	struct perfgroup_adopt request;
	int32_t fds[PERFGROUP_MAX_MEMBERS];
};

static bool is_here(const struct handover *handover, size_t index)
{
	const struct cpus *cpus =
		(const struct cpus *)(uintptr_t)handover->piece->request[index].cpus;

	return handover->request.cpu < 0 || !cpus || cpus_has(cpus, handover->request.cpu);
}

/* A perf group cannot span boxes, nor, on a task, types of core. */
static const char *domain(const struct handover *handover, size_t index)
{
	const struct counter *counter = handover->piece->members[index].counter;

	return counter->uncore || (counter->hybrid && handover->request.cpu < 0) ? counter->pmu :
										   NULL;
}

static size_t leader_of(const struct handover *handover, size_t index)
{
	const struct piece_member *member = &handover->piece->members[index];

	if (!member->event->braced)
		return member->counter->needs_slots ? 0 : index;
	for (size_t i = 0; i < index; i++) {
		if (is_here(handover, i) && streq(domain(handover, i), domain(handover, index)))
			return i;
	}
	return index;
}

static int open_member(struct handover *handover, size_t index)
{
	const struct perfgroup_member *member = &handover->piece->request[index];
	const struct event *event = handover->piece->members[index].event;
	uint32_t flags = handover->request.cpu < 0 ? handover->plan->request.flags : 0;
	size_t leader = leader_of(handover, index);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = member->type,
		.config = member->config,
		.config1 = member->config1,
		.config2 = member->config2,
		.bp_type = member->bp_type,
		.disabled = leader == index,
		.pinned = leader == index &&
			  (event->pinned_group || member->flags & PERFGROUP_MEMBER_PINNED),
		.enable_on_exec = leader == index && flags & PERFGROUP_CREATE_ON_EXEC,
		.inherit = !!(flags & PERFGROUP_CREATE_INHERIT),
		.exclude_user = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_USER),
		.exclude_kernel = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL),
		.exclude_hv = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_HV),
		.exclude_host = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_HOST),
		.exclude_guest = !!(member->flags & PERFGROUP_MEMBER_EXCLUDE_GUEST),
	};
	struct perfgroup_error *error = &handover->request.error;
	int fd = (int)syscall(SYS_perf_event_open, &attr,
			      handover->request.cpu < 0 ? handover->request.pid : -1,
			      handover->request.cpu, leader == index ? -1 : handover->fds[leader],
			      PERF_FLAG_FD_CLOEXEC);
	int ret = fd < 0 ? -errno : 0;

	handover->fds[index] = fd;
	error->member = (int32_t)index;
	snprintf(error->text, sizeof(error->text), "perf refused the event");
	if (!ret && event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		die("--filter '%s' does not suit %s (%m): its format file in tracefs lists the fields",
		    event->filter, event->name);
	return ret;
}

static int hand_over(struct handover *handover, int cpu, int pid)
{
	uint32_t flags = cpu < 0 ? handover->plan->request.flags : 0;
	size_t nr = handover->piece->nr;
	int ret = 0;

	handover->request.cpu = cpu;
	handover->request.pid = pid;
	for (size_t i = 0; i < nr; i++) {
		handover->fds[i] = -1;
		if (!ret && is_here(handover, i))
			ret = open_member(handover, i);
	}
	/* The module cannot switch inherited events, and takes them running. */
	for (size_t i = 0; !ret && flags == PERFGROUP_CREATE_INHERIT && i < nr; i++)
		ioctl(handover->fds[i], PERF_EVENT_IOC_ENABLE, 0);
	ret = ret ?: device_call(PERFGROUP_IOC_ADOPT, &handover->request);
	for (size_t i = 0; i < nr; i++) {
		if (handover->fds[i] >= 0)
			close(handover->fds[i]);
	}
	return ret;
}

static bool has_word(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->nr; i++) {
		if (streq(words->word[i], word))
			return true;
	}
	return false;
}

/* Adds the target's threads that are not in @tids yet, and returns whether there were any. */
static bool find_threads(const struct perfgroup_create *target, struct words *tids)
{
	const int32_t *pids = (const int32_t *)(uintptr_t)target->pids;
	size_t before = tids->nr;

	for (size_t i = 0; i < target->nr_pids; i++) {
		struct words found = {};

		if (target->target == PERFGROUP_TARGET_PROCESSES)
			found = file_list(xprintf("/proc/%d/task", pids[i]));
		else
			words_add(&found, xprintf("%d", pids[i]));
		for (size_t j = 0; j < found.nr; j++) {
			if (!has_word(tids, found.word[j]))
				words_add(tids, found.word[j]);
		}
		words_free(&found);
	}
	return tids->nr > before;
}

static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       streq(self, xprintf("%d", getpid()));
}

static int adopt_threads(struct handover *handover)
{
	const struct perfgroup_create *target = &handover->plan->request;
	struct words tids = {};
	size_t adopted = 0;
	int ret = 0;

	if (target->target == PERFGROUP_TARGET_PROCESSES && !proc_is_ours())
		die("real groups on a process need /proc of this pid namespace: mount it");
	find_threads(target, &tids);
	for (size_t i = 0; i < tids.nr && (!ret || ret == -ESRCH); i++) {
		ret = hand_over(handover, -1, (int)strtol(tids.word[i], NULL, 10));
		adopted += !ret;
	}
	if (ret == -ESRCH && adopted)
		ret = 0;
	/*
	 * There is no telling whether a thread that was born meanwhile has inherited.
	 * It can also take over its parent's context, after which no member can join.
	 */
	if (target->flags == PERFGROUP_CREATE_INHERIT &&
	    (ret == -EINVAL || (!ret && find_threads(target, &tids))))
		ret = -EAGAIN;
	words_free(&tids);
	return ret;
}

static int adopt_cpus(struct handover *handover)
{
	struct cpus cpus;

	cpus_online(&cpus);
	if (handover->piece->has_cpus && !cpus_and(&cpus, &handover->piece->cpus))
		die("none of the CPUs of %s is online", handover->piece->members[0].event->name);
	cpus_for_each(cpu, &cpus) {
		int ret = hand_over(handover, cpu, 0);

		if (ret)
			return ret;
	}
	return 0;
}

int adopt_piece(const struct plan *plan, const struct piece *piece, uint32_t id,
		struct perfgroup_error *error)
{
	struct handover handover = { .plan = plan, .piece = piece };
	int ret;

	handover.request.size = sizeof(handover.request);
	handover.request.id = id;
	handover.request.fds = (uintptr_t)handover.fds;
	ret = plan_counts_on_cpus(plan) ? adopt_cpus(&handover) : adopt_threads(&handover);
	*error = handover.request.error;
	return ret;
}
