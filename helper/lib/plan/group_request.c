// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cutting events into kernel groups. Loose events side by side share one, since
 * its members are independent anyway and a sample then costs one snapshot.
 * Uncore counters need one for each set of CPUs, even within braces.
 */
#include "lib/plan/plan.h"
#include "lib/event/pmu.h"

static bool needs_adoption(const struct plan *plan, const struct event *event)
{
	return !event->sampled && (event->filter || event->counters->needs_slots ||
				   (event->braced && plan->options->together));
}

static bool is_slots(const struct counter *counter)
{
	struct counter slots;
	struct term term = { .name = "slots" };

	if (counter->uncore || !pmu_has_alias(counter->pmu, "slots"))
		return false;
	pmu_encode(counter->pmu, NULL, &(struct terms){ &term, 1 }, &slots);
	return slots.type == counter->type && slots.config[0] == counter->config[0];
}

static bool is_shared(const struct counter *counter)
{
	return counter->uncore || counter->per_package;
}

static bool can_join(const struct plan *plan, const struct piece *piece, const struct event *event,
		     const struct counter *counter)
{
	const struct piece_member *first = &piece->members[0];

	if (is_shared(counter) != is_shared(first->counter) ||
	    (is_shared(counter) && (!streq(counter->cpus, first->counter->cpus) ||
				    counter->per_package != first->counter->per_package)))
		return false;
	if (event->braced || first->event->braced || event->sampled || first->event->sampled)
		return event->group == first->event->group;
	/* The parts of a hybrid event stay together. */
	return piece->nr + (counter->hybrid && counter == event->counters ? event->nr_counters :
									    1) <=
		       PERFGROUP_MAX_MEMBERS &&
	       (needs_adoption(plan, event) || is_slots(counter)) ==
		       (piece->adopt || is_slots(first->counter));
}

static void insert(struct piece *piece, size_t at, struct event *event,
		   const struct counter *counter)
{
	if (piece->nr == PERFGROUP_MAX_MEMBERS)
		die("the group of %s has more than %d counters: split it", event->name,
		    PERFGROUP_MAX_MEMBERS);
	memmove(&piece->members[at + 1], &piece->members[at],
		(piece->nr++ - at) * sizeof(*piece->members));
	piece->members[at] = (struct piece_member){ event, counter };
}

static void place(struct plan *plan, struct event *event, const struct counter *counter)
{
	struct piece *piece = plan->pieces;

	if (is_shared(counter) && (plan->request.nr_pids || plan->request.split))
		die("%s belongs to a package or device, not to a task or cgroup: count it with -a",
		    event->name);
	if (counter->hybrid && event->nr_counters == 1 && !plan_counts_on_cpus(plan))
		note("%s counts only while a task is on that type of core, and is never scaled",
		     event->name);
	while (piece < plan->pieces + plan->nr_pieces && !can_join(plan, piece, event, counter))
		piece++;
	if (piece == plan->pieces + plan->nr_pieces)
		piece = APPEND(plan->pieces, plan->nr_pieces);
	if (event->sampled && (event->filter || (piece->nr == 0 && !counter->period)))
		die("%s cannot be in a :S group, which takes no filter and no uncore event",
		    event->name);
	insert(piece, piece->nr, event, counter);
	piece->adopt |= needs_adoption(plan, event);
}

/* Topdown events are computed from the slots counter, which has to lead them. */
static void lead_with_slots(struct piece *piece)
{
	struct piece_member *needy = NULL, slots = {};

	for (size_t i = 0; i < piece->nr; i++) {
		if (piece->members[i].counter->needs_slots)
			needy = &piece->members[i];
	}
	for (size_t i = 0; needy && i < piece->nr && !slots.event; i++) {
		if (is_slots(piece->members[i].counter)) {
			slots = piece->members[i];
			memmove(&piece->members[i], &piece->members[i + 1],
				(--piece->nr - i) * sizeof(*piece->members));
		}
	}
	if (needy && !slots.event) {
		struct counter *counter = xalloc(sizeof(*counter));
		struct term term = { .name = "slots" };

		pmu_encode(needy->counter->pmu, NULL, &(struct terms){ &term, 1 }, counter);
		slots = (struct piece_member){ needy->event, counter };
	}
	if (needy)
		insert(piece, 0, slots.event, slots.counter);
}

static void choose_cpus(const struct plan *plan, struct piece *piece)
{
	const struct counter *counter = piece->members[0].counter;
	const struct options *options = plan->options;

	piece->has_cpus = options->cpu_list || is_shared(counter);
	if (!is_shared(counter)) {
		piece->cpus = options->cpus;
		return;
	}
	if (counter->cpus)
		cpus_parse(&piece->cpus, counter->cpus);
	else
		cpus_online(&piece->cpus);
	if (!cpus_and(&piece->cpus, options->cpu_list ? &options->cpus : &piece->cpus))
		die("%s is counted on CPUs '%s' only: include one of them",
		    piece->members[0].event->name, counter->cpus ?: "");
	if (counter->per_package)
		cpus_one_per_package(&piece->cpus);
}

static void fill_request(const struct plan *plan, struct piece *piece)
{
	for (size_t i = 0; i < piece->nr; i++) {
		const struct counter *counter = piece->members[i].counter;
		const struct event *event = piece->members[i].event;
		struct perfgroup_member *member = &piece->request[i];

		*member = (struct perfgroup_member){
			.type = counter->type,
			.flags = event->flags | (counter->level ? PERFGROUP_MEMBER_LEVEL : 0),
			.config = counter->config[0],
			.config1 = counter->config[1],
			.config2 = counter->config[2],
			.period = counter->period,
			.id = HIDDEN_MEMBER,
			.bp_type = counter->bp_type,
		};
		for (size_t j = 0; j < event->nr_counters; j++) {
			if (counter == &event->counters[j])
				member->id = event - plan->events.event;
		}
		if (counter->hybrid) {
			struct cpus *cpus = xalloc(sizeof(*cpus));

			cpus_parse(cpus, counter->cpus);
			member->cpus = (uintptr_t)cpus;
		}
	}
}

void plan_cut_pieces(struct plan *plan)
{
	plan->nr_pieces = 0;
	for (struct event *event = plan->events.event; event < plan->events.event + plan->events.nr;
	     event++) {
		for (size_t i = 0; i < event->nr_counters; i++) {
			const struct counter *counter = &event->counters[i];

			if (counter->scale != event->counters->scale ||
			    !streq(counter->unit, event->counters->unit))
				die("%s has different units on %s and %s: name one PMU",
				    event->name, event->counters->pmu, counter->pmu);
			/* A type of core that is all offline has no CPUs to name. */
			if (!counter->hybrid || *counter->cpus)
				place(plan, event, counter);
		}
	}
	for (struct piece *piece = plan->pieces; piece < plan->pieces + plan->nr_pieces; piece++) {
		lead_with_slots(piece);
		choose_cpus(plan, piece);
		fill_request(plan, piece);
	}
}
