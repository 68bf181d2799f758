// SPDX-License-Identifier: LGPL-2.1-or-later
/* Computed rows, defined as NAME=EXPRESSION[;SCALE UNIT] over the events of a description. */
#include <math.h>
#include <strings.h>

#include "metric/metric.h"

#define MAX_METRICS 1024
#define MAX_LENGTH_IN_ALL 524288 /* counting a definition again for each that refers to it */

struct metric_parser {
	struct formula_parser base;
	const struct description *desc;
	struct strvec definitions;
	struct strvec names; /* of the events, and then of the definitions */
};

/* Names hold '-' and '/', so the longest that fits is taken. Events come before metrics. */
static unsigned int metric_take_name(struct formula_parser *base)
{
	struct metric_parser *parser = (struct metric_parser *)base;
	size_t length = 0, found = 0, nr_events = parser->desc->nr_events;
	struct cursor after = base->cursor;
	const char *at = after.at, *word = formula_take_word(&after, FORMULA_NAME_ENDS),
		   *definition;

	for (size_t i = 0; i < parser->names.nr; i++) {
		const char *name = parser->names.item[i];
		size_t fit;

		if (*name != *at && *name != *word)
			continue;
		fit = *word && streq(name, word) ? (size_t)(after.at - at) :
						   formula_match(at, name);
		/* The grammar has this one itself, so that it is there in every row. */
		if (fit <= length ||
		    (i < nr_events && parser->desc->events[i].tool && streq(name, "duration_time")))
			continue;
		/* A metric called "a/b" does not change what a/b means, nor one called "1" a 1. */
		if (i < nr_events ||
		    ((!length || found >= nr_events) && !formula_is_reserved(name))) {
			length = fit;
			found = i;
		}
	}
	if (!ctx_error(after.ctx))
		ctx_release(word);
	if (!length)
		return 0;
	base->cursor.at += length;
	if (found < nr_events)
		return formula_add_input(base, parser->names.item[found], found);
	definition = parser->definitions.item[found - nr_events];
	return formula_refer(base, definition, strcspn(definition, "=") + 1);
}

/* The first event called @name from @first on that is in the same group, or SIZE_MAX. */
static size_t find_in_group(const struct description *desc, size_t first, const char *name)
{
	for (size_t i = first;
	     i < desc->nr_events && desc->events[i].group == desc->events[first].group; i++) {
		if (streq(desc->events[i].name, name))
			return i;
	}
	return SIZE_MAX;
}

/* The first event with the name of @event that its braces do not narrow; without one, @event. */
static size_t find_plain(const struct description *desc, size_t event)
{
	for (size_t i = event; i < desc->nr_events; i++) {
		if (!desc->events[i].brace_modes &&
		    streq(desc->events[i].name, desc->events[event].name))
			return i;
	}
	return event;
}

/*
 * A name can be in several groups, and only the members of one cover the same time. So the
 * events are taken from the group that has most of them. But one in "{...}:u" is not what its name
 * says: it takes the place of a plain one only if that keeps the metric from mixing the two kinds.
 */
static void metric_choose_events(struct metric_parser *parser, struct metric *metric)
{
	struct step *step, *end = metric->formula.steps + metric->formula.nr;
	const struct description *desc = parser->desc;
	size_t best = 0, most = 0;
	bool all_plain = true;

	for (step = metric->formula.steps; step < end; step++) {
		size_t event;

		if (step->op != STEP_INPUT || !step->uses)
			continue;
		event = find_plain(desc, step->input);
		all_plain &= !desc->events[event].brace_modes;
		step->input = 0;
		while (step->input < metric->nr_events && metric->events[step->input] != event)
			step->input++;
		if (step->input == metric->nr_events)
			PUSH(parser->base.cursor.ctx, metric->events, metric->nr_events, event);
	}
	for (size_t first = 0; first < desc->nr_events; first++) {
		size_t found = 0;

		if ((first && desc->events[first].group == desc->events[first - 1].group) ||
		    (all_plain && desc->events[first].brace_modes))
			continue;
		for (size_t i = 0; i < metric->nr_events; i++)
			found += find_in_group(desc, first, desc->events[metric->events[i]].name) !=
				 SIZE_MAX;
		if (found > most) {
			most = found;
			best = first;
		}
	}
	metric->has_one_group = most == metric->nr_events;
	for (size_t i = 0; i < metric->nr_events; i++) {
		size_t event = find_in_group(desc, best, desc->events[metric->events[i]].name);

		if (event != SIZE_MAX &&
		    (metric->has_one_group || desc->events[event].brace_modes ==
						      desc->events[metric->events[i]].brace_modes))
			metric->events[i] = event;
	}
}

static void metric_fail_unknown(struct metric_parser *parser)
{
	struct cursor *cursor = &parser->base.cursor;
	const char *at = cursor->at, *word = formula_take_word(cursor, FORMULA_NAME_ENDS);

	if (*word == '#' || *cursor->at == '(') {
		cursor_fail(
			cursor, at,
			"unknown '%s'; facts about the machine are for stat and create, if it has them",
			word);
		return;
	}
	if (*cursor->at == '-')
		word = ctx_strndup(cursor->ctx, at, strcspn(at, " \t+*/()"));
	strvec_add(cursor->ctx, &parser->names, "seconds");
	cursor_fail_unknown(cursor, at, "name among the counted events", word, &parser->names);
}

/* Notes which facts the metric uses, and its widest event. It is a failure if @desc cannot tell one of them. */
static void metric_find_facts(struct context *ctx, struct metric *metric,
			      const struct description *desc)
{
	for (enum row_fact fact = FACT_CPUS; fact <= FACT_CORE_WIDE; fact++) {
		if (!formula_uses(&metric->formula, fact))
			continue;
		metric->needs_machine = true;
		if (!desc->topology.nr || (fact == FACT_CPUS && !desc->nr_present))
			ctx_fail(
				ctx, -EINVAL,
				"%.400s needs %s, which was not recorded with the counts: give the metric to stat or create, with sysfs mounted",
				metric->name, row_fact_names[fact]);
	}
	metric->lacks_latency = formula_uses(&metric->formula, FACT_NO_LATENCY);
	for (size_t i = 0; i < metric->nr_events; i++) {
		const struct description_event *event = &desc->events[metric->events[i]];
		enum topology_level level = PER_CORE;

		while (level > PER_SOCKET && !(event->resolves & 1U << level))
			level--;
		if (event->uncore && (!metric->reach || level < metric->reach))
			metric->reach = level;
	}
}

static void metric_compile(struct metric_parser *parser, struct metric *metric,
			   const char *definition)
{
	struct formula_parser *base = &parser->base;
	struct context *ctx = base->cursor.ctx;
	unsigned int result;
	char *unit;
	double scale;

	*base = (struct formula_parser){ .cursor.ctx = ctx, .take_name = metric_take_name };
	result = formula_refer(base, definition, strcspn(definition, "=") + 1);
	if (ctx_error(ctx))
		return;
	/* As in perf's ScaleUnit, the scale is for the row, and not for metrics that refer to it. */
	scale = strtod(base->rest, &unit);
	if (unit == base->rest || !isfinite(scale))
		unit = (char *)base->rest;
	else
		result = formula_add(base, STEP_MULTIPLY, result, formula_add_number(base, scale));
	metric->unit = unit + strspn(unit, " ");
	if (formula_finish(base, result) == -ENOENT)
		metric_fail_unknown(parser);
	metric->formula = base->formula;
	if (ctx_error(ctx))
		return;
	metric_choose_events(parser, metric);
	metric_find_facts(ctx, metric, parser->desc);
}

static size_t name_length(const char *definition)
{
	size_t length = strcspn(definition, "=");

	while (length > 1 && definition[length - 1] == ' ')
		length--;
	return length;
}

static bool is_redefined(const char *definition, const struct strvec *others)
{
	size_t length = name_length(definition);

	for (size_t i = 0; i < others->nr; i++) {
		if (name_length(others->item[i]) == length &&
		    !strncmp(definition, others->item[i], length))
			return true;
	}
	return false;
}

/**
 * metrics_compile() - compile the metrics of @desc and then @added, which may refer to each other
 *
 * One of @added replaces the description's metric of that name.
 *
 * Return: 0 or a negative errno.
 */
int metrics_compile(struct context *ctx, struct metrics *metrics, const struct strvec *added,
		    const struct description *desc)
{
	struct metric_parser parser = { .base.cursor.ctx = ctx, .desc = desc };
	const struct strvec *definitions = &parser.definitions;

	*metrics = (struct metrics){};
	if (desc->metrics.nr + added->nr > MAX_METRICS)
		return ctx_fail(ctx, -EINVAL, "there are more than %d metrics", MAX_METRICS);
	for (size_t i = 0; i < desc->metrics.nr; i++) {
		if (!is_redefined(desc->metrics.item[i], added))
			strvec_add(ctx, &parser.definitions, desc->metrics.item[i]);
	}
	for (size_t i = 0; i < added->nr; i++)
		strvec_add(ctx, &parser.definitions, added->item[i]);
	for (size_t i = 0; definitions->nr && i < desc->nr_events; i++)
		strvec_add(ctx, &parser.names, desc->events[i].name);
	for (size_t i = 0; i < definitions->nr; i++) {
		const char *definition = definitions->item[i];
		size_t length = name_length(definition);

		if (!length || !strchr(definition, '='))
			return ctx_fail_as(
				ctx, -EINVAL, MSG_METRIC_FORM,
				"'%.400s': write NAME=EXPRESSION, as in ipc=instructions/cycles",
				definition);
		strvec_add(ctx, &parser.names, ctx_strndup(ctx, definition, length));
	}
	for (size_t i = 0, length = 0; i < definitions->nr && !ctx_error(ctx); i++) {
		struct metric metric = { .name = parser.names.item[desc->nr_events + i] };

		metric_compile(&parser, &metric, definitions->item[i]);
		length += parser.base.length;
		if (length > MAX_LENGTH_IN_ALL)
			ctx_fail(ctx, -EINVAL, "the metrics are longer than %d bytes in all",
				 MAX_LENGTH_IN_ALL);
		if (metric.needs_machine && !metrics->machine.desc && !ctx_error(ctx))
			machine_init(ctx, &metrics->machine, desc);
		if (!ctx_error(ctx))
			PUSH(ctx, metrics->metric, metrics->nr, metric);
	}
	return ctx_error(ctx);
}

/**
 * metrics_add_quotient() - add a metric whose events have been chosen already
 * @metric: has its name and unit
 */
void metrics_add_quotient(struct context *ctx, struct metrics *metrics,
			  const struct description *desc, struct metric metric,
			  struct quotient quotient)
{
	struct formula_parser parser = { .cursor.ctx = ctx };
	bool is_timed = quotient.divisor == METRIC_ELAPSED;
	unsigned int result, divisor;

	formula_add_number(&parser, 0);
	PUSH(ctx, metric.events, metric.nr_events, quotient.event);
	if (!is_timed)
		PUSH(ctx, metric.events, metric.nr_events, quotient.divisor);
	metric.has_one_group = is_timed || desc->events[quotient.event].group ==
						   desc->events[quotient.divisor].group;
	divisor = is_timed ? formula_add_fact(&parser, FACT_SECONDS) :
			     formula_add_input(&parser, "", 1);
	result = formula_add(&parser, STEP_DIVIDE, formula_add_input(&parser, "", 0), divisor);
	result = formula_add(&parser, STEP_MULTIPLY, result,
			     formula_add_number(&parser, quotient.factor));
	if (formula_finish(&parser, result))
		return;
	metric.formula = parser.formula;
	PUSH(ctx, metrics->metric, metrics->nr, metric);
}

/**
 * metrics_find() - the metric called @name, in any case; or NULL
 */
const struct metric *metrics_find(const struct metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->nr; i++) {
		if (!strcasecmp(metrics->metric[i].name, name))
			return &metrics->metric[i];
	}
	return NULL;
}

/**
 * metric_evaluate() - compute a metric from the values that @input gives
 *
 * Return: false if it needs an event that has no value, or on a division by zero.
 */
bool metric_evaluate(const struct metric *metric, metric_input *input, void *data,
		     const double facts[NR_ROW_FACTS], double *result)
{
	struct step *step = metric->formula.steps, *end = step + metric->formula.nr;
	double value;

	for (; step < end; step++) {
		if (step->op == STEP_INPUT && step->uses &&
		    !input(data, metric->events[step->input], &step->value))
			step->value = NAN;
	}
	value = formula_evaluate(&metric->formula, facts);
	if (isnan(value))
		return false;
	*result = value;
	return true;
}
