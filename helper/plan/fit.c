// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finding out what fits on a PMU. No table knows each event's constraints, nor what others
 * hold, so copies of the counters are enabled for a moment, and read. Perf gives a new event
 * a counter at once or not at all, so there is seldom anything to wait for. No copy is
 * pinned: that could put another program's pinned event into error for good.
 */
#include <linux/perf_event.h>
#include <unistd.h>

#include "kernel/device.h"
#include "plan/fit.h"
#include "plan/submit.h"

/*
 * A rotation between a copy's start and its baseline hides that it had to wait. So a trial is
 * repeated at once with new copies, which perf puts last again. If that took so long that both
 * may have met a rotation, it goes on until perf would have rotated again.
 */
#define SHORTEST_TURN_NS NS_PER_MS
#define NEXT_ROTATION_NS (10 * NS_PER_MS)

/* Copies of some groups, counting on one target. */
struct fit {
	struct group_request *copies; /* in the order of their ids */
	size_t nr_copies;
	bool on_self;
	size_t first; /* where the latest copies' ids begin; above 0 once it is repeated */
	uint64_t began;
	uint64_t doubtful_until; /* 0 after quick starts */
	struct plan target; /* its description has the ids of all copies */
};

/**
 * member_pmu() - the PMU of which a member takes a counter, or NULL if it needs none
 */
const char *member_pmu(const struct plan *plan, const struct group_request *group, size_t index)
{
	const struct counter *counter = group->members[index].counter;

	if (counter->type == PERF_TYPE_SOFTWARE || counter->type == PERF_TYPE_TRACEPOINT ||
	    counter->type == PERF_TYPE_BREAKPOINT)
		return NULL;
	/* Raw and vendor events say "cpu", whatever sysfs calls the core PMU. */
	return streq(counter->pmu, plan->core_pmu) ? "cpu" : counter->pmu;
}

/* Where the tasks may run. That leaves isolated CPUs alone, unless a task is there. */
static void tasks_find_cpus(const struct perfgroup_create *request, struct cpus *cpus)
{
	const int32_t *pids = (const int32_t *)(uintptr_t)request->pids;

	*cpus = (struct cpus){};
	for (size_t i = 0; i < request->nr_pids; i++)
		cpus_add_allowed(cpus, pids[i]);
}

/* Returns false if @copy is full. */
static bool copy_add_member(struct group_request *copy, const struct group_request *group,
			    size_t index)
{
	if (copy->nr == PERFGROUP_MAX_MEMBERS)
		return false;
	copy->members[copy->nr] = group->members[index];
	copy->uapi[copy->nr] = group->uapi[index];
	copy->uapi[copy->nr].flags &= ~PERFGROUP_MEMBER_PINNED;
	copy->uapi[copy->nr++].period = 0;
	copy->adopt |= group->members[index].counter->needs_slots;
	return true;
}

/* Adds a copy of the members that take counters. Returns it, or NULL if there is none. */
static struct group_request *fit_copy(struct fit *fit, const struct plan *plan,
				      const struct group_request *group)
{
	struct group_request *copy = APPEND(plan->ctx, fit->copies, fit->nr_copies);

	if (!copy)
		return NULL;
	copy->never_pinned = true;
	copy->has_cpus = group->has_cpus;
	copy->cpus = group->cpus;
	if (plan->request.nr_pids && !fit->target.request.nr_pids) {
		copy->has_cpus = true;
		tasks_find_cpus(&plan->request, &copy->cpus);
	}
	for (size_t i = 0; i < group->nr; i++) {
		if (member_pmu(plan, group, i))
			copy_add_member(copy, group, i);
	}
	fit->nr_copies -= !copy->nr;
	return copy->nr ? copy : NULL;
}

static void fit_copy_all(struct fit *fit, const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_groups; i++)
		fit_copy(fit, plan, &plan->groups[i]);
}

static void fit_copy_neighbours(struct fit *fit, const struct plan *plan)
{
	while ((plan = plan->spec.neighbour)) {
		if (plan_counts_on_cpus(plan))
			fit_copy_all(fit, plan);
	}
}

/* Returns 0 or a negative errno. */
static int fit_start(struct fit *fit)
{
	struct description *desc = &fit->target.desc;
	struct context *ctx = fit->target.ctx;

	fit->first = desc->nr_groups;
	for (size_t i = 0; i < fit->nr_copies; i++) {
		struct description_group *made = APPEND(ctx, desc->groups, desc->nr_groups);
		struct refusal refusal;
		int ret;

		if (!made)
			return ctx_error(ctx);
		ret = group_request_create(&fit->target, &fit->copies[i], &made->id, &refusal);
		if (ret) {
			desc->nr_groups--;
			return ret;
		}
	}
	fit->began = fit->began ?: now_ns();
	device_switch_all(ctx,
			  &(struct description){ .groups = desc->groups + fit->first,
						 .nr_groups = fit->nr_copies },
			  SWITCH_ON);
	if (now_ns() - fit->began > SHORTEST_TURN_NS)
		fit->doubtful_until = now_ns() + NEXT_ROTATION_NS;
	/* Another process counts only while it runs. */
	if (fit->target.request.nr_pids && !fit->on_self)
		usleep(1000);
	return ctx_error(ctx);
}

/* Renews the copies or lets time pass, and returns true, unless the last look can be trusted. */
static bool fit_needs_another_look(struct fit *fit)
{
	/* Destroying the first copies now would take longer than a turn. */
	if (!fit->first && fit->nr_copies)
		return !device_switch_all(fit->target.ctx, &fit->target.desc, SWITCH_OFF) &&
		       !fit_start(fit);
	if (!fit->doubtful_until)
		return false;
	/* Perf rotates a task's events only while it runs. */
	if (!fit->on_self)
		usleep(1000);
	if (now_ns() >= fit->doubtful_until)
		fit->doubtful_until = 0;
	return true;
}

/* What goes wrong in a trial is not the caller's failure: the real groups will show their own. */
static void fit_end(struct fit *fit)
{
	ctx_clear_unless_oom(fit->target.ctx);
	plan_destroy(&fit->target);
	ctx_release(fit->target.desc.groups);
	ctx_release(fit->copies);
}

static void fit_look(struct fit *fit, const struct plan *plan, struct strvec *crowded)
{
	for (size_t i = 0; i < fit->nr_copies; i++) {
		uint32_t states[PERFGROUP_MAX_MEMBERS] = {};

		device_read_states(plan->ctx, fit->target.desc.groups[fit->first + i].id, states);
		for (size_t j = 0; j < fit->copies[i].nr; j++) {
			const char *pmu = member_pmu(plan, &fit->copies[i], j);

			if (states[j] & STATES_MULTIPLEXED && !strvec_has(crowded, pmu))
				strvec_add(plan->ctx, crowded, pmu);
		}
	}
}

/* Runs the trial. Returns false if it was refused. */
static bool fit_add_crowded(struct fit *fit, const struct plan *plan, struct strvec *crowded)
{
	bool started = !fit_start(fit);

	if (started) {
		do
			fit_look(fit, plan, crowded);
		while (fit_needs_another_look(fit));
	}
	fit_end(fit);
	return started;
}

/*
 * A CPU's events go before a task's, so those that others have on the same tasks show only
 * there. A command has the ones that it has inherited from us.
 */
static void fit_try_on_tasks(const struct plan *plan, struct strvec *crowded)
{
	struct fit fit = { .target.ctx = plan->ctx, .on_self = plan->spec.command };
	static const int32_t self;

	fit.target.request.target = plan->request.target;
	fit.target.request.pids = fit.on_self ? (uintptr_t)&self : plan->request.pids;
	fit.target.request.nr_pids = plan->request.nr_pids;
	fit_copy_all(&fit, plan);
	fit_add_crowded(&fit, plan, crowded);
}

/**
 * fit_find_crowded_pmus() - find the PMUs that lack counters for all of a plan's groups
 * @crowded: gets their names, as member_pmu() has them
 *
 * Tasks are also tried on their CPUs, since they may be asleep or have yet to exec. That comes
 * second: it can displace the tasks' events, and perf would then rotate them behind the copies.
 *
 * Return: false if the trial was refused.
 */
bool fit_find_crowded_pmus(const struct plan *plan, struct strvec *crowded)
{
	struct fit fit = { .target.ctx = plan->ctx };

	if (!plan_counts_on_cpus(plan))
		fit_try_on_tasks(plan, crowded);
	fit_copy_neighbours(&fit, plan);
	fit_copy_all(&fit, plan);
	return fit_add_crowded(&fit, plan, crowded);
}

static bool copy_uses_pmu(const struct plan *plan, const struct group_request *copy,
			  const char *pmu)
{
	for (size_t i = 0; i < copy->nr; i++) {
		if (streq(member_pmu(plan, copy, i), pmu))
			return true;
	}
	return false;
}

/* A real group has to fit beside @owner's pinned events, so it is tried with them as members. */
static bool copy_add_pinned(struct group_request *copy, const struct plan *plan,
			    const struct plan *owner)
{
	for (const struct group_request *group = owner->groups;
	     group < owner->groups + owner->nr_groups; group++) {
		for (size_t i = 0; i < group->nr; i++) {
			if (!member_is_pinned(group, i) ||
			    !copy_uses_pmu(plan, copy, member_pmu(plan, group, i)))
				continue;
			if (!copy_add_member(copy, group, i))
				return false;
			copy->members[copy->nr - 1].event = copy->members->event;
		}
	}
	return true;
}

static int fit_wait_for_last(struct fit *fit, uint32_t bad_states, uint64_t patience)
{
	uint32_t id = fit->target.desc.groups[fit->target.desc.nr_groups - 1].id;
	uint64_t deadline = now_ns() + patience;

	while (device_read_states(fit->target.ctx, id, NULL) & bad_states) {
		if (now_ns() >= deadline)
			return -ETIME;
		usleep(1000);
	}
	return 0;
}

/**
 * fit_try_real_group() - whether a group would ever get on the PMU as a real perf group
 * @patience: how long it may wait for a turn among other programs' events, in ns
 *
 * Perf accepts any group that fits on an empty PMU, but never runs one that needs a counter
 * which is held for good. For a task, that is every counter that the CPU's own events hold.
 *
 * Return: 0 if so; -ETIME if it had no turn; or the refusal, -EINVAL for a group too large.
 */
int fit_try_real_group(const struct plan *plan, const struct group_request *group,
		       uint64_t patience)
{
	bool on_cpus = plan_counts_on_cpus(plan);
	struct fit fit = { .target.ctx = plan->ctx };
	struct group_request *copy;
	int ret = 0;

	if (!on_cpus)
		fit_copy_neighbours(&fit, plan);
	copy = fit_copy(&fit, plan, group);
	if (!copy)
		return -ENOMEM;
	copy->adopt = true;
	for (const struct plan *owner = plan; owner && !ret;
	     owner = on_cpus ? owner->spec.neighbour : NULL)
		ret = copy_add_pinned(copy, plan, owner) ? 0 : -EINVAL;
	ret = ret ?: fit_start(&fit);
	if (!ret && on_cpus) {
		ret = fit_wait_for_last(&fit, 1U << PERFGROUP_STATE_NOT_COUNTED, patience);
	} else if (!ret) {
		do
			ret = fit_wait_for_last(&fit, STATES_MULTIPLEXED, 0);
		while (!ret && fit_needs_another_look(&fit));
	}
	fit_end(&fit);
	return ret;
}
