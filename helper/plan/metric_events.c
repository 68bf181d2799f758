// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Putting the events of named metrics in braces. A ratio is best if its events cover the same
 * time, so those of a metric that take the core's counters make a weak group, which the planner
 * tries on the PMU. Metrics share a group where they can, since each copy of an event takes time
 * on the PMU from the rest.
 */
#include <linux/perf_event.h>

#include "event/parse.h"
#include "event/pmu.h"
#include "plan/metric_events.h"

#define FEWEST_COUNTERS 4 /* that a core has, so that a group may grow to this */
#define MOST_COUNTERS 12 /* likewise, so that a larger group is not worth a trial */

struct packing {
	struct context *ctx;
	struct strvec *groups; /* the names in each */
	size_t nr;
	size_t nr_given; /* the first are those of the spec, and cannot grow */
};

/*
 * Intel's topdown events and their slots have a register of their own, which a real group can hold
 * only once. Left loose, they all make one group.
 */
static bool takes_core_counter(const struct strvec *cores, const struct counter *counter)
{
	if (counter->needs_slots || counter->is_slots)
		return false;
	return counter->type == PERF_TYPE_HARDWARE || counter->type == PERF_TYPE_HW_CACHE ||
	       strvec_has(cores, counter->pmu);
}

static void names_add(struct context *ctx, struct strvec *names, const char *name)
{
	if (!strvec_has(names, name))
		strvec_add(ctx, names, name);
}

/* Puts @names in one group: one that has them all, or else one with room, or else a new one. */
static void packing_place(struct packing *packing, const struct strvec *names)
{
	struct strvec *home = NULL;

	for (size_t i = 0; i < packing->nr; i++) {
		struct strvec *group = &packing->groups[i];
		size_t lacking = 0;

		for (size_t j = 0; j < names->nr; j++)
			lacking += !strvec_has(group, names->item[j]);
		if (!lacking)
			return;
		if (!home && i >= packing->nr_given && names->nr > 1 &&
		    group->nr + lacking <= FEWEST_COUNTERS)
			home = group;
	}
	home = home ?: APPEND(packing->ctx, packing->groups, packing->nr);
	for (size_t i = 0; home && i < names->nr; i++)
		names_add(packing->ctx, home, names->item[i]);
}

static void spec_add_expression(struct context *ctx, struct plan_spec *spec, const char *expression,
				const char *filter)
{
	strvec_add(ctx, &spec->expressions, expression);
	strvec_add(ctx, &spec->filters, filter);
}

/* Returns the events of the spec's expressions, of which it then has a copy that can grow. */
static struct events packing_take_given(struct packing *packing, struct plan_spec *spec)
{
	const struct strvec expressions = spec->expressions, filters = spec->filters;
	struct context *ctx = packing->ctx;
	bool needs_braces = spec->together;
	struct events given = {};

	for (size_t i = 0; i < expressions.nr; i++)
		events_parse(ctx, &given, expressions.item[i]);
	for (size_t i = 0; i < given.nr && !ctx_error(ctx); i++) {
		if (!i || given.event[i].group != given.event[i - 1].group)
			PUSH(ctx, packing->groups, packing->nr, (struct strvec){});
		if (packing->nr)
			strvec_add(ctx, &packing->groups[packing->nr - 1], given.event[i].name);
		needs_braces &= !given.event[i].braced;
	}
	packing->nr_given = packing->nr;
	spec->expressions = spec->filters = (struct strvec){};
	/* With plan_spec.together an expression is a group only while none has braces. */
	for (size_t i = 0; i < expressions.nr; i++)
		spec_add_expression(ctx, spec,
				    ctx_printf(ctx, needs_braces ? "{%s}" : "%s",
					       expressions.item[i]),
				    filters.item[i]);
	return given;
}

/* A definition finds its events by name, and the modifiers of braces are no part of that. */
static void check_namesakes(struct context *ctx, const struct events *given,
			    const struct event *needed)
{
	for (const struct event *event = given->event; event && event < given->event + given->nr;
	     event++) {
		if (streq(event->name, needed->name) &&
		    (event->flags ^ needed->flags) & ~PERFGROUP_MEMBER_PINNED)
			ctx_fail(
				ctx, -EINVAL,
				"a metric needs %s, which is also counted with the modifiers of its braces: put those on each event",
				event->name);
	}
}

/**
 * metric_events_add() - add expressions to @spec for the events that @nr metrics need
 *
 * Return: 0 or a negative errno.
 */
int metric_events_add(struct context *ctx, struct plan_spec *spec, const struct metric_needs *needs,
		      size_t nr)
{
	struct strvec cores = pmu_list_cores(ctx), all = {};
	struct strvec *wishes = ctx_alloc(ctx, nr * sizeof(*wishes));
	struct packing packing = { .ctx = ctx };
	struct events given = packing_take_given(&packing, spec);

	if (ctx_error(ctx))
		return ctx_error(ctx);
	for (size_t i = 0; i < nr; i++) {
		for (size_t j = 0; j < needs[i].nr; j++) {
			const struct event *event = &needs[i].events[j];

			check_namesakes(ctx, &given, event);
			names_add(ctx, &all, event->name);
			if (!needs[i].apart && !event->tool &&
			    takes_core_counter(&cores, event->counters))
				names_add(ctx, &wishes[i], event->name);
		}
	}
	for (size_t size = MOST_COUNTERS; size > 1; size--) {
		for (size_t i = 0; i < nr; i++) {
			if (wishes[i].nr == size)
				packing_place(&packing, &wishes[i]);
		}
	}
	/* Without any event, the default ones would be counted. */
	if (!all.nr && !given.nr)
		strvec_add(ctx, &all, "duration_time");
	for (size_t i = 0; i < all.nr; i++)
		packing_place(&packing, &(struct strvec){ &all.item[i], 1 });
	for (size_t i = packing.nr_given; i < packing.nr && !ctx_error(ctx); i++) {
		const struct strvec *group = &packing.groups[i];
		struct strbuf text = STRBUF(ctx);

		for (size_t j = 0; j < group->nr; j++)
			strbuf_printf(&text, "%c%s", j ? ',' : '{', group->item[j]);
		strbuf_string(&text, "}:W");
		spec_add_expression(ctx, spec, group->nr > 1 ? strbuf_finish(&text) : *group->item,
				    "");
	}
	return ctx_error(ctx);
}
