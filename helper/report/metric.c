// SPDX-License-Identifier: GPL-2.0-only
/* --metric NAME=EXPRESSION */
#include <ctype.h>
#include <math.h>

#include "lib/event/event.h"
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
	const struct layout *layout;
	int depth;
};

static void parse_sum(struct parser *parser);

static struct metric_step *emit(struct parser *parser, char op)
{
	struct metric_step *step = APPEND(parser->metric->steps, parser->metric->nr_steps);

	step->op = op;
	return step;
}

static char peek(struct parser *parser)
{
	parser->cursor.at += strspn(parser->cursor.at, " \t");
	return *parser->cursor.at;
}

/* The length of @name if the text goes on with it as a whole word; otherwise 0. */
static size_t match(const char *at, const char *name)
{
	size_t length = strlen(name);

	return starts_with(at, name) && strchr(" \t+-*/()", at[length]) ? length : 0;
}

/* Names hold '-' and '/', so the longest event name that fits is taken first. */
static void parse_operand(struct parser *parser)
{
	const struct layout *layout = parser->layout;
	const char *at = parser->cursor.at;
	size_t length = 0, event = 0;
	struct words known = {};

	for (size_t i = 0; i < layout->nr_events; i++) {
		if (match(at, layout->events[i].name) > length) {
			length = strlen(layout->events[i].name);
			event = i;
		}
	}
	if (length) {
		emit(parser, 'e')->event = event;
	} else if (match(at, "seconds")) {
		emit(parser, 's');
		length = strlen("seconds");
	} else if (isdigit((unsigned char)at[*at == '.'])) {
		char *end;

		emit(parser, 'n')->number = strtod(at, &end);
		length = end - at;
	} else if (strchr("+*/)", *at)) {
		cursor_die(&parser->cursor, at, "expected an event, a number, 'seconds' or '('");
	} else {
		for (size_t i = 0; i < layout->nr_events; i++)
			words_add(&known, layout->events[i].name);
		words_add(&known, "seconds");
		cursor_die_unknown(&parser->cursor, at, "name among the counted events",
				   xstrndup(at, strcspn(at, " \t+*/()")), &known);
	}
	parser->cursor.at += length;
}

static void parse_factor(struct parser *parser)
{
	char c = peek(parser);

	if (++parser->depth > MAX_DEPTH)
		cursor_die(&parser->cursor, parser->cursor.at, "nested more than %d deep",
			   MAX_DEPTH);
	if (c == '-') {
		parser->cursor.at++;
		emit(parser, 'n');
		parse_factor(parser);
		emit(parser, '-');
	} else if (c == '(') {
		parser->cursor.at++;
		parse_sum(parser);
		if (peek(parser) != ')')
			cursor_die(&parser->cursor, parser->cursor.at, "expected ')'");
		parser->cursor.at++;
	} else {
		parse_operand(parser);
	}
	parser->depth--;
}

static void parse_chain(struct parser *parser, const char *ops, void (*parse)(struct parser *))
{
	parse(parser);
	while (peek(parser) && strchr(ops, peek(parser))) {
		char op = *parser->cursor.at++;

		parse(parser);
		emit(parser, op);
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

void metric_parse(struct metric *metric, const char *definition, const struct layout *layout)
{
	size_t length = strcspn(definition, "=");
	struct parser parser = {
		.cursor = { .text = definition, .at = definition + length + 1 },
		.metric = metric,
		.layout = layout,
	};

	if (!length || !definition[length])
		die("--metric '%s': write NAME=EXPRESSION, as in ipc=instructions/cycles",
		    definition);
	while (length > 1 && definition[length - 1] == ' ')
		length--;
	*metric = (struct metric){ .name = xstrndup(definition, length) };
	parse_sum(&parser);
	if (peek(&parser))
		cursor_die(&parser.cursor, parser.cursor.at, "expected + - * / or the end");
}

/* There is no result if an event has no value, or on a division by zero. */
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
