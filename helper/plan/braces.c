// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeping braced events together. While everything fits on the PMU, created members are
 * together anyway. Where it does not, each pair of braces becomes a real perf group if that can
 * count, and otherwise stays as it is, with a note.
 */
#include "event/pmu.h"
#include "event/probe.h"
#include "plan/braces.h"
#include "plan/fit.h"

/*
 * How long a trial group may wait for the PMU. Once one has timed out, counters are probably
 * pinned, so the rest wait less.
 */
#define PATIENCE_NS (200 * NS_PER_MS)
#define SHORT_PATIENCE_NS (40 * NS_PER_MS)

static const char *outcome_reason(enum adoption_outcome outcome)
{
	switch (outcome) {
	case BRACES_TOO_LARGE:
		return "it does not fit on one PMU at one time; split it";
	case BRACES_NO_TURN:
		return "other tools or the NMI watchdog hold counters that it needs; split it";
	case BRACES_FORBIDDEN:
		return "this host forbids perf_event_open(2), which a real group needs";
	case BRACES_SAMPLED:
		return "a :S group cannot be a real group; count fewer events";
	case BRACES_PARTLY_PINNED:
		return "only some of its members are pinned; put :D on all or none";
	case BRACES_CHURN:
		return "threads come and go too fast for each to get a real group";
	default:
		return "it was refused as a real group";
	}
}

static enum adoption_outcome outcome_after(int error)
{
	switch (-error) {
	case 0:
		return BRACES_ADOPTED;
	case EINVAL:
		return BRACES_TOO_LARGE;
	case ETIME:
		return BRACES_NO_TURN;
	case EACCES:
	case EPERM:
		return BRACES_FORBIDDEN;
	case EAGAIN:
		return BRACES_CHURN;
	default:
		return BRACES_REFUSED;
	}
}

/* Whether some member takes turns on a PMU; with @pmus, on one of those. */
static bool group_takes_turns(const struct plan *plan, const struct group_request *group,
			      const struct strvec *pmus)
{
	for (size_t i = 0; i < group->nr; i++) {
		const char *pmu = member_pmu(plan, group, i);

		if (pmu && !member_is_pinned(group, i) && (!pmus || strvec_has(pmus, pmu)))
			return true;
	}
	return false;
}

/**
 * braces_may_adopt() - whether a group is of created members that multiplexing could part
 */
bool braces_may_adopt(const struct plan *plan, const struct group_request *group)
{
	const struct event *first = group->members[0].event;

	return first->braced && !group->adopt && group->members[group->nr - 1].event != first &&
	       group_takes_turns(plan, group, NULL);
}

static enum adoption_outcome group_try_adoption(const struct plan *plan,
						const struct group_request *group,
						uint64_t patience)
{
	if (group->members[0].event->sampled)
		return BRACES_SAMPLED;
	for (size_t i = 0; i < group->nr; i++) {
		if (member_is_pinned(group, i))
			return BRACES_PARTLY_PINNED;
	}
	if (probe_is_fatal())
		return BRACES_FORBIDDEN;
	return outcome_after(fit_try_real_group(plan, group, patience));
}

/* Leaves @plan->outcomes NULL if there is nothing to decide, or if the trial was refused. */
static void braces_decide(struct plan *plan)
{
	uint64_t patience = PATIENCE_NS;
	struct strvec crowded = {}, cores;
	bool any = false;

	for (size_t i = 0; i < plan->nr_groups; i++)
		any |= braces_may_adopt(plan, &plan->groups[i]);
	if (!any)
		return;
	cores = pmu_list_cores(plan->ctx);
	plan->core_pmu = cores.nr == 1 ? cores.item[0] : NULL;
	if (!fit_find_crowded_pmus(plan, &crowded))
		return;
	plan->outcomes = ctx_alloc(plan->ctx, plan->nr_groups * sizeof(*plan->outcomes));
	for (size_t i = 0; i < plan->nr_groups && !ctx_error(plan->ctx); i++) {
		const struct group_request *group = &plan->groups[i];

		if (braces_may_adopt(plan, group) && group_takes_turns(plan, group, &crowded))
			plan->outcomes[i] = group_try_adoption(plan, group, patience);
		if (plan->outcomes[i] == BRACES_NO_TURN)
			patience = SHORT_PATIENCE_NS;
	}
}

/**
 * braces_choose() - mark the groups that have to be adopted to stay together
 * @plan: whose groups have just been cut, and do not exist
 *
 * It is decided only once, so that repeated runs are alike.
 *
 * Return: 0 or a negative errno.
 */
int braces_choose(struct plan *plan)
{
	if (!plan->outcomes && !plan->desc.nr_events)
		braces_decide(plan);
	for (size_t i = 0; plan->outcomes && i < plan->nr_groups; i++) {
		if (plan->outcomes[i] == BRACES_ADOPTED) {
			plan->groups[i].adopt = true;
			plan->groups[i].outcome = &plan->outcomes[i];
		}
	}
	return ctx_error(plan->ctx);
}

/**
 * braces_give_up() - have a group that braces_choose() marked created after all
 * @error: why its adoption failed
 *
 * Return: 0, or -ENOMEM.
 */
int braces_give_up(const struct plan *plan, const struct group_request *group, int error)
{
	ctx_clear_unless_oom(plan->ctx);
	/* The trial showed that the group fits, so EINVAL does not mean that it is too large. */
	*group->outcome = error == -EINVAL ? BRACES_REFUSED : outcome_after(error);
	return ctx_error(plan->ctx);
}

/**
 * braces_loosen() - make loose events of a weak group that cannot be a real one
 *
 * Return: false if @group is not weak.
 */
bool braces_loosen(struct plan *plan, const struct group_request *group)
{
	const struct event *first = group->members[0].event;

	if (!first->weak || !first->braced)
		return false;
	for (size_t i = 0; i < plan->events.nr; i++)
		plan->events.event[i].braced &= plan->events.event[i].group != first->group;
	return true;
}

/**
 * braces_are_given_up() - whether an event's group is weak, and its members take turns on the PMU
 */
bool braces_are_given_up(const struct plan *plan, const struct event *event)
{
	for (size_t i = 0; event->weak && plan->outcomes && i < plan->nr_groups; i++) {
		if (plan->outcomes[i] > BRACES_ADOPTED &&
		    plan->groups[i].members[0].event->group == event->group)
			return true;
	}
	return false;
}

/**
 * braces_note() - give one note for each new reason why groups stay apart
 */
void braces_note(struct plan *plan)
{
	for (size_t i = 0; plan->outcomes && i < plan->nr_groups; i++) {
		enum adoption_outcome outcome = plan->outcomes[i];
		size_t others = 0;

		if (outcome <= BRACES_ADOPTED || plan->outcomes_noted & 1U << outcome ||
		    plan->groups[i].members[0].event->weak)
			continue;
		plan->outcomes_noted |= 1U << outcome;
		for (size_t j = i + 1; j < plan->nr_groups; j++)
			others += plan->outcomes[j] == outcome &&
				  !plan->groups[j].members[0].event->weak;
		ctx_note_as(
			plan->ctx, MSG_STAYS_APART,
			"the members of {%s,...}%s take turns on the PMU, so their ratios are estimates: %s",
			plan->groups[i].members[0].event->name,
			others ? ctx_printf(plan->ctx, ", and of %zu more like it,", others) : "",
			outcome_reason(outcome));
	}
}
