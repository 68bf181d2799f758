// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making a plan's groups in the kernel, and saying why if it refuses. */
#include <linux/perf_event.h>

#include "event/pmu.h"
#include "kernel/device.h"
#include "plan/braces.h"
#include "plan/create.h"
#include "plan/cut.h"
#include "record/cgroup_scope.h"

#define EXCLUSIONS (PERFGROUP_MEMBER_PINNED - 1)

/* Perf opens a real group thread by thread, so a process has to hold still meanwhile. */
#define ADOPT_ATTEMPTS 3

/* Not a failure: the plan has been changed, and all its groups have to be made again. */
#define PLAN_CHANGED 1
/* Likewise, and they may be cut otherwise, so that what was decided for each no longer holds. */
#define PLAN_REGROUPED 2

/* Whether the member is accepted in a group of its own, with the @flipped flags changed. */
static bool member_works_alone(const struct plan *plan, const struct group_request *group,
			       size_t index, uint32_t flipped)
{
	struct group_request alone = *group;
	struct refusal refusal;
	uint32_t id;

	alone.nr = 1;
	alone.adopt = false;
	alone.members[0] = group->members[index];
	alone.uapi[0] = group->uapi[index];
	alone.uapi[0].flags ^= flipped;
	return !group_request_create(plan, &alone, &id, &refusal) && !device_destroy(plan->ctx, id);
}

/*
 * Apple's PMU can refuse to count guests, and so does any PMU while KVM has lent it to one. A
 * topdown event cannot be tried alone.
 */
static bool member_must_exclude_guests(const struct plan *plan, const struct group_request *group,
				       size_t index, int error)
{
	return error == -EOPNOTSUPP &&
	       !(group->uapi[index].flags & PERFGROUP_MEMBER_EXCLUDE_GUEST) &&
	       (group->members[index].counter->needs_slots ||
		member_works_alone(plan, group, index, PERFGROUP_MEMBER_EXCLUDE_GUEST));
}

/* Leaves guests out of all the events on @pmu, unless they ask for guests. */
static void plan_exclude_guests(struct plan *plan, const char *pmu)
{
	for (size_t i = 0; i < plan->events.nr; i++) {
		struct event *event = &plan->events.event[i];

		for (size_t j = 0; j < event->nr_counters; j++) {
			if (streq(event->counters[j].pmu, pmu))
				event->flags |= PERFGROUP_MEMBER_EXCLUDE_GUEST & ~event->named;
		}
	}
	ctx_note(plan->ctx, "%s cannot count in guests, so its events count as with :H", pmu);
}

/* Finds the likeliest cause of perf's errno, by trying the member in other ways. */
static const char *explain_perf(const struct plan *plan, const struct group_request *group,
				size_t index, int error, enum message_code *code)
{
	const struct perfgroup_member *member = &group->uapi[index];
	bool hardware = member->type == PERF_TYPE_HARDWARE || member->type == PERF_TYPE_HW_CACHE ||
			member->type == PERF_TYPE_RAW;

	if (hardware && pmu_why_none(plan->ctx))
		return ctx_printf(plan->ctx, "not supported: %s", pmu_why_none(plan->ctx));
	if (member_must_exclude_guests(plan, group, index, error))
		return "its PMU cannot count in guests: drop :G";
	if (group->adopt && error == -EINVAL && member_works_alone(plan, group, index, 0)) {
		*code = MSG_GROUP_TOO_LARGE;
		return "its group does not fit on one PMU at one time: split the group";
	}
	if (member->flags & EXCLUSIONS &&
	    member_works_alone(plan, group, index, member->flags & EXCLUSIONS))
		return "its PMU cannot exclude kernel, user or guest mode: drop modifiers such as :u";
	if (error == -ENOENT) {
		*code = MSG_NOT_ON_PMU;
		return "not supported: this machine's PMU does not have it";
	}
	if (error == -ENOSPC)
		return "all the breakpoint registers are in use: ask for fewer";
	if (error == -EACCES || error == -EPERM)
		return "perf does not allow it: run as root";
	if (member->period && error == -EOPNOTSUPP)
		return "its PMU cannot sample, for lack of an overflow interrupt: lead the group with another event";
	if (member->period && error == -EINVAL)
		return "its PMU cannot sample it at this period: lead the group with another event";
	*code = MSG_PERF_REFUSED;
	return ctx_printf(plan->ctx, "not supported: perf refused it (%s); check its terms",
			  strerror(-error));
}

static void events_drop(struct events *events, struct event *event)
{
	events->nr--;
	memmove(event, event + 1, (events->event + events->nr - event) * sizeof(*event));
}

/* Whether it is the event that cannot be counted here, rather than a limit or memory that is short. */
static bool refusal_is_of_event(int error, const struct refusal *refusal)
{
	return error != -ENOMEM && (refusal->reason == PERFGROUP_REASON_PERF ||
				    refusal->reason == PERFGROUP_REASON_MEMBER);
}

/* Whether perf stat would print "<not supported>" for the member at fault. */
static bool member_is_unsupported(const struct plan *plan, const struct group_request *group,
				  int error, const struct refusal *refusal)
{
	const struct event *event = group->members[refusal->details.member].event;

	return (error == -ENOENT || error == -EOPNOTSUPP || error == -EINVAL || error == -ENXIO) &&
	       !event->sampled && event->nr_counters && refusal->reason == PERFGROUP_REASON_PERF &&
	       !member_works_alone(plan, group, refusal->details.member, 0);
}

/* Changes the plan if there is a way round the refusal, and fails otherwise. */
static int plan_handle_refusal(struct plan *plan, const struct group_request *group, int error,
			       const struct refusal *refusal, struct strbuf *dropped)
{
	const struct perfgroup_error *details = &refusal->details;
	enum message_code code = MSG_PLAIN;
	const char *why = details->text;
	struct event *event;

	if (refusal->reason == PERFGROUP_REASON_MAX_RATE && plan->request.rotate_ns &&
	    !plan->spec.rotate) {
		plan->rate_is_short = true;
		return PLAN_CHANGED;
	}
	if (group->outcome)
		return braces_give_up(plan, group, error) ?: PLAN_CHANGED;
	if (ctx_error(plan->ctx))
		return ctx_error(plan->ctx);
	if (error == -EAGAIN && group->adopt && !plan->request.split) {
		ctx_note(plan->ctx,
			 "its threads could not each be given a real group: trying attribution");
		plan->request.split = PERFGROUP_SPLIT_SUM;
		return PLAN_CHANGED;
	}
	if (!*why)
		return device_fail(plan->ctx, error, "create a group");
	if (details->member < 0 || (size_t)details->member >= group->nr)
		return ctx_fail(plan->ctx, error, "cannot count %s: %s", plan->desc.target, why);
	event = group->members[details->member].event;
	if (!(event->named & PERFGROUP_MEMBER_EXCLUDE_GUEST) &&
	    member_must_exclude_guests(plan, group, details->member, error)) {
		plan_exclude_guests(plan, group->members[details->member].counter->pmu);
		return PLAN_CHANGED;
	}
	if (plan->spec.keep_refused && member_is_unsupported(plan, group, error, refusal)) {
		event->absent = true;
		event->optional = true;
		return PLAN_REGROUPED;
	}
	if (event->optional && plan->events.nr > 1 && refusal_is_of_event(error, refusal)) {
		strbuf_printf(dropped, dropped->length ? ", %s" : "%s", event->name);
		events_drop(&plan->events, event);
		return PLAN_REGROUPED;
	}
	/* Topdown and filtered events are adopted even if they are weak. */
	if (group->adopt && error == -EINVAL && braces_loosen(plan, group))
		return PLAN_REGROUPED;
	if (refusal->reason == PERFGROUP_REASON_PERF)
		why = explain_perf(plan, group, details->member, error, &code);
	return ctx_fail_as(plan->ctx, error, code, "cannot count %s: %s", event->name, why);
}

/* Whether no other request has counters from the same braces. */
static bool group_is_whole(const struct plan *plan, const struct group_request *group)
{
	for (size_t i = 0; i < plan->nr_groups; i++) {
		const struct group_request *other = &plan->groups[i];

		if (other != group &&
		    other->members[0].event->group == group->members[0].event->group)
			return false;
	}
	return true;
}

/* Returns 0, a PLAN_* or a negative errno. */
static int group_create(struct plan *plan, const struct group_request *group,
			struct strbuf *dropped)
{
	const struct event *first = group->members[0].event;
	struct description_group made = { .cpu = -1, .sampled = first->sampled };
	struct refusal refusal;
	int ret = -EAGAIN;

	for (int i = 0; i < ADOPT_ATTEMPTS && ret == -EAGAIN; i++)
		ret = group_request_create(plan, group, &made.id, &refusal);
	if (ret)
		return plan_handle_refusal(plan, group, ret, &refusal, dropped);
	made.has_all_members = first->braced && group_is_whole(plan, group);
	PUSH(plan->ctx, plan->desc.groups, plan->desc.nr_groups, made);
	return ctx_error(plan->ctx);
}

static int plan_choose_options(struct plan *plan)
{
	struct perfgroup_create *request = &plan->request;
	bool limits_tasks = plan_splits_tasks(plan) && plan->spec.cgroups.nr;
	struct strbuf scope;

	request->rotate_ns = plan->spec.rotate		 ?:
				     plan->rate_is_short ? 0 :
							   plan->spec.default_rotate;
	if (!plan->spec.rotate)
		request->options |= PERFGROUP_OPTION_ROTATE_THRIFTILY;
	if (request->history_ns)
		request->options |= PERFGROUP_OPTION_COMPACT_HISTORY;
	if (!request->split)
		return ctx_error(plan->ctx);
	request->options |= PERFGROUP_OPTION_QUIET;
	if (request->split == PERFGROUP_SPLIT_CGROUPS && plan->spec.per_cpu) {
		request->options |= PERFGROUP_OPTION_PER_CPU;
		plan->desc.per_cpu = true;
	}
	scope = cgroup_scope(plan->ctx, &plan->spec.cgroups, plan->spec.cgroup_regex,
			     plan->spec.subtrees);
	if (limits_tasks && !scope.length)
		ctx_fail(plan->ctx, -EINVAL, "the paths of the cgroups are too long, or invalid");
	request->cgroups = scope.length ? (uintptr_t)scope.data : 0;
	request->cgroups_size = scope.length;
	return ctx_error(plan->ctx);
}

static int plan_create_groups(struct plan *plan, struct strbuf *dropped)
{
	int ret = plan_cut_groups(plan) ?: device_require_current(plan->ctx);

	ret = ret ?: braces_choose(plan) ?: plan_choose_options(plan);
	for (size_t i = 0; !ret && i < plan->nr_groups; i++)
		ret = group_create(plan, &plan->groups[i], dropped);
	return ret;
}

static void plan_note_offline_cpus(const struct plan *plan)
{
	struct cpus online;

	cpus_online(plan->ctx, &online);
	cpus_for_each(cpu, &plan->cpus) {
		if (!cpus_has(&online, cpu)) {
			ctx_note(plan->ctx, "CPU %d is not online, and is counted only once it is",
				 cpu);
			break;
		}
	}
}

/* The levels of the topology at which all of an uncore event's boxes have a counter in each unit. */
static unsigned int event_resolves(const struct plan *plan, const struct event *event)
{
	unsigned int levels = event->counters->uncore && !event->counters->per_package ? ~0U : 0;

	for (size_t i = 0; levels && i < event->nr_counters; i++)
		levels &= topology_resolved_by(&plan->desc.topology, event->counters[i].cpus);
	return levels;
}

static void plan_describe_events(struct plan *plan)
{
	plan->desc.nr_events = 0;
	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];
		struct description_event described = {
			.name = event->name,
			.unit = event->counters->unit ?: "",
			.scale = event->counters->scale,
			.group = event->group,
			.braced = event->braced && !braces_are_given_up(plan, event),
			.level = event->counters->level,
			.absent = event->absent,
			.host_only = event->flags & PERFGROUP_MEMBER_EXCLUDE_GUEST,
			.uncore = counter_is_shared(event->counters),
			.resolves = event_resolves(plan, event),
			.refused = event->absent && event->optional,
			.tool = event->tool,
			.brace_modes = event->brace_modes,
			.per_core = event->counters->per_core,
			.has_own_cpus = event->counters->chosen_cpus,
		};

		if (tool_is_resctrl(event->tool)) {
			described.unit = "bytes";
			described.level = event->tool == TOOL_LLC_OCCUPANCY;
		}
		PUSH(plan->ctx, plan->desc.events, plan->desc.nr_events, described);
	}
}

/**
 * plan_create() - make the groups, disabled, and complete the plan's description
 *
 * Default events that this machine lacks are left out, with a note. After a failure some
 * groups may exist: plan_destroy() removes them once the error is cleared, and so does
 * ctx_free().
 *
 * Return: 0 or a negative errno.
 */
int plan_create(struct plan *plan)
{
	bool is_first_time = !plan->desc.nr_events;
	struct strbuf dropped = STRBUF(plan->ctx);
	int ret;

	while ((ret = plan_create_groups(plan, &dropped)) > 0) {
		plan_destroy(plan);
		if (ret == PLAN_REGROUPED)
			plan->outcomes = NULL;
	}
	if (ctx_error(plan->ctx))
		return ctx_error(plan->ctx);
	if (dropped.length)
		ctx_note(plan->ctx, "not supported here, so left out: %s", dropped.data);
	braces_note(plan);
	if (plan->rate_is_short && is_first_time)
		ctx_note(
			plan->ctx,
			"the module's max_rate has no room for rotations, so multiplexed events stay on perf's fixed grid");
	if (plan->spec.cpu_list && is_first_time)
		plan_note_offline_cpus(plan);
	plan->desc.split = plan->request.split;
	plan_describe_events(plan);
	return ctx_error(plan->ctx);
}
