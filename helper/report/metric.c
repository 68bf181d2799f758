// SPDX-License-Identifier: LGPL-2.1-or-later
/* Computed rows, defined as NAME=EXPRESSION. */
#include <ctype.h>
#include <math.h>

#include "lib/event/cursor.h"
#include "report/metric.h"

#define MAX_DEPTH 32

struct metric_step {
	char op; /* one of + - * /, or n(umber), e(vent), s(econds) */
	double number;
	size_t event;
};

struct parser {
	struct cursor cursor;
	struct metric *metric;
	const struct description *desc;
	int depth;
};

static void parse_sum(struct parser *parser);

static void parser_emit(struct parser *parser, struct metric_step step)
{
	PUSH(parser->cursor.ctx, parser->metric->steps, parser->metric->nr_steps, step);
}

/* The next character that is not blank. After a failure the text seems to end. */
static char parser_peek(struct parser *parser)
{
	if (ctx_error(parser->cursor.ctx))
		return '\0';
	parser->cursor.at += strspn(parser->cursor.at, " \t");
	return *parser->cursor.at;
}

/* The length of @name if the text goes on with it as a whole word; otherwise 0. */
static size_t match_word(const char *at, const char *name)
{
	size_t length = strlen(name);

	return starts_with(at, name) && strchr(" \t+-*/()", at[length]) ? length : 0;
}

/* Names hold '-' and '/', so the longest event name that fits is taken first. */
static void parse_operand(struct parser *parser)
{
	const struct description *desc = parser->desc;
	const char *at = parser->cursor.at;
	size_t length = 0, event = 0;
	struct strvec known = {};

	for (size_t i = 0; i < desc->nr_events; i++) {
		if (match_word(at, desc->events[i].name) > length) {
			length = strlen(desc->events[i].name);
			event = i;
		}
	}
	if (length) {
		parser_emit(parser, (struct metric_step){ .op = 'e', .event = event });
	} else if (match_word(at, "seconds")) {
		parser_emit(parser, (struct metric_step){ .op = 's' });
		length = strlen("seconds");
	} else if (isdigit((unsigned char)at[*at == '.'])) {
		char *end;

		parser_emit(parser, (struct metric_step){ .op = 'n', .number = strtod(at, &end) });
		length = end - at;
	} else if (strchr("+*/)", *at)) {
		cursor_fail(&parser->cursor, at, "expected an event, a number, 'seconds' or '('");
	} else {
		for (size_t i = 0; i < desc->nr_events; i++)
			strvec_add(parser->cursor.ctx, &known, desc->events[i].name);
		strvec_add(parser->cursor.ctx, &known, "seconds");
		cursor_fail_unknown(&parser->cursor, at, "name among the counted events",
				    ctx_strndup(parser->cursor.ctx, at, strcspn(at, " \t+*/()")),
				    &known);
	}
	parser->cursor.at += length;
}

static void parse_factor(struct parser *parser)
{
	char c = parser_peek(parser);

	if (++parser->depth > MAX_DEPTH) {
		cursor_fail(&parser->cursor, parser->cursor.at, "nested more than %d deep",
			    MAX_DEPTH);
	} else if (c == '-') {
		parser->cursor.at++;
		parser_emit(parser, (struct metric_step){ .op = 'n' });
		parse_factor(parser);
		parser_emit(parser, (struct metric_step){ .op = '-' });
	} else if (c == '(') {
		parser->cursor.at++;
		parse_sum(parser);
		if (parser_peek(parser) == ')')
			parser->cursor.at++;
		else
			cursor_fail(&parser->cursor, parser->cursor.at, "expected ')'");
	} else {
		parse_operand(parser);
	}
	parser->depth--;
}

static void parse_chain(struct parser *parser, const char *ops, void (*parse)(struct parser *))
{
	parse(parser);
	while (parser_peek(parser) && strchr(ops, parser_peek(parser))) {
		char op = *parser->cursor.at++;

		parse(parser);
		parser_emit(parser, (struct metric_step){ .op = op });
	}
}

static void parse_product(struct parser *parser)
{
	parse_chain(parser, "*/", parse_factor);
}

static void parse_sum(struct parser *parser)
{
	parse_chain(parser, "+-", parse_product);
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

/* Takes all events from the group that starts at @first, if it has them. */
static bool metric_move_to_group(struct metric *metric, const struct description *desc,
				 size_t first)
{
	struct metric_step *step, *end = metric->steps + metric->nr_steps;

	for (step = metric->steps; step < end; step++) {
		if (step->op == 'e' &&
		    find_in_group(desc, first, desc->events[step->event].name) == SIZE_MAX)
			return false;
	}
	for (step = metric->steps; step < end; step++) {
		if (step->op == 'e')
			step->event = find_in_group(desc, first, desc->events[step->event].name);
	}
	return true;
}

/* A name can be in several groups, and only the members of one cover the same time. */
static void metric_choose_events(struct context *ctx, struct metric *metric,
				 const struct description *desc)
{
	for (size_t i = 0; i < desc->nr_events && !metric->has_one_group; i++) {
		if (!i || desc->events[i].group != desc->events[i - 1].group)
			metric->has_one_group = metric_move_to_group(metric, desc, i);
	}
	for (size_t n = 0; n < metric->nr_steps; n++) {
		const struct metric_step *step = &metric->steps[n];
		bool is_new = step->op == 'e';

		for (size_t i = 0; is_new && i < metric->nr_events; i++)
			is_new = metric->events[i] != step->event;
		if (is_new)
			PUSH(ctx, metric->events, metric->nr_events, step->event);
	}
}

/**
 * metric_parse() - compile "NAME=EXPRESSION" against the events of @desc
 *
 * Return: 0 or a negative errno.
 */
int metric_parse(struct context *ctx, struct metric *metric, const char *definition,
		 const struct description *desc)
{
	size_t length = strcspn(definition, "=");
	struct parser parser = {
		.cursor = { .ctx = ctx, .text = definition, .at = definition + length + 1 },
		.metric = metric,
		.desc = desc,
	};

	if (!length || !definition[length])
		return ctx_fail_as(ctx, -EINVAL, MSG_METRIC_FORM,
				   "'%s': write NAME=EXPRESSION, as in ipc=instructions/cycles",
				   definition);
	while (length > 1 && definition[length - 1] == ' ')
		length--;
	*metric = (struct metric){ .name = ctx_strndup(ctx, definition, length) };
	parse_sum(&parser);
	if (parser_peek(&parser))
		return cursor_fail(&parser.cursor, parser.cursor.at, "expected + - * / or the end");
	if (!ctx_error(ctx))
		metric_choose_events(ctx, metric, desc);
	return ctx_error(ctx);
}

/**
 * metric_evaluate() - compute a metric from the values that @input gives
 *
 * Return: false if an event has no value, or on a division by zero.
 */
bool metric_evaluate(const struct metric *metric, metric_input *input, void *data, double seconds,
		     double *result)
{
	/* A sum and a product can each be waiting at every depth. */
	double stack[2 * MAX_DEPTH + 2] = {};
	size_t top = 0;

	for (const struct metric_step *step = metric->steps;
	     step < metric->steps + metric->nr_steps; step++) {
		if (step->op == 'e') {
			if (!input(data, step->event, &stack[top++]))
				return false;
		} else if (step->op == 'n' || step->op == 's') {
			stack[top++] = step->op == 'n' ? step->number : seconds;
		} else if (top >= 2) {
			double right = stack[--top], left = stack[top - 1];

			stack[top - 1] = step->op == '+' ? left + right :
					 step->op == '-' ? left - right :
					 step->op == '*' ? left * right :
							   left / right;
		}
		if (top && !isfinite(stack[top - 1]))
			return false;
	}
	*result = stack[0];
	return true;
}
