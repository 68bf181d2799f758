// SPDX-License-Identifier: LGPL-2.1-or-later
/* The grammar of metrics, which takes in perf's. What a name stands for is up to the caller. */
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "metric/formula.h"

#define MAX_NESTING 32 /* of parentheses and signs, in one definition */
#define MAX_REFERENCES 16 /* one inside the other */
#define MAX_STEPS 8192
#define MAX_LENGTH 65536 /* with the definitions that it refers to */

/* By enum step_op. Functions have no rank. */
static const struct {
	char text[8];
	char rank;
} operators[] = {
	{ "|", 1 },  { "^", 2 }, { "&", 3 },   { "<=", 4 },  { ">=", 4 },      { "==", 4 },
	{ "!=", 4 }, { "<", 4 }, { ">", 4 },   { "+", 5 },   { "-", 5 },       { "*", 6 },
	{ "/", 6 },  { "%", 6 }, { "min", 0 }, { "max", 0 }, { "d_ratio", 0 },
};

const char row_fact_names[NR_ROW_FACTS][17] = {
	[FACT_SECONDS] = "duration_time",
	[FACT_CPUS] = "#num_cpus",
	[FACT_CPUS_ONLINE] = "#num_cpus_online",
	[FACT_CORES] = "#num_cores",
	[FACT_DIES] = "#num_dies",
	[FACT_PACKAGES] = "#num_packages",
	[FACT_CORE_WIDE] = "#core_wide",
	[FACT_NO_LATENCY] = "#no_latency",
};

struct reference {
	const char *source;
	const struct reference *outer;
};

/*
 * A NaN is a missing value. It spreads to the result, unless it is in a branch not taken, or the
 * other operand of | or & decides.
 */
static double step_compute(const struct step *step, const struct step *steps)
{
	double a = steps[step->operand[0]].value, b = steps[step->operand[1]].value;

	if (step->op == STEP_IF && !isnan(b))
		return b ? a : steps[step->operand[2]].value;
	if (step->op == STEP_OR && (fabs(a) > 0 || fabs(b) > 0))
		return 1;
	if (step->op == STEP_AND && (!a || !b))
		return 0;
	if (isnan(a) || isnan(b))
		return NAN;
	switch (step->op) {
	case STEP_OR:
		return 0;
	case STEP_XOR:
		return !a != !b;
	case STEP_AND:
		return 1;
	case STEP_AT_MOST:
		return a <= b;
	case STEP_AT_LEAST:
		return a >= b;
	case STEP_EQUAL:
		return a == b;
	case STEP_UNEQUAL:
		return a != b;
	case STEP_LESS:
		return a < b;
	case STEP_GREATER:
		return a > b;
	case STEP_ADD:
		return a + b;
	case STEP_SUBTRACT:
		return a - b;
	case STEP_MULTIPLY:
		return a * b;
	case STEP_REMAINDER:
		if (fabs(a) >= 0x1p63 || fabs(b) >= 0x1p63 || fabs(b) < 1)
			return NAN;
		return (double)((int64_t)a % (int64_t)b);
	case STEP_MIN:
		return a < b ? a : b;
	case STEP_MAX:
		return a > b ? a : b;
	default:
		return b || step->op == STEP_DIVIDE ? a / b : 0;
	}
}

static double finite_or_nan(double value)
{
	return isfinite(value) ? value : NAN;
}

/* Returns its index. After a failure that is 0, and nothing looks at the steps any more. */
static unsigned int parser_push(struct formula_parser *parser, const struct step *step)
{
	struct formula *formula = &parser->formula;

	if (formula->nr == MAX_STEPS)
		cursor_fail(&parser->cursor, parser->cursor.at, "more than %d terms", MAX_STEPS);
	if (ctx_error(parser->cursor.ctx))
		return 0;
	PUSH(parser->cursor.ctx, formula->steps, formula->nr, *step);
	return ctx_error(parser->cursor.ctx) ? 0 : formula->nr - 1;
}

/**
 * formula_add_number() - add a step for a constant, and return its index
 */
unsigned int formula_add_number(struct formula_parser *parser, double number)
{
	return parser_push(parser,
			   &(struct step){ .op = STEP_NUMBER, .value = finite_or_nan(number) });
}

/**
 * formula_add_input() - add a step whose value the caller will set, and return its index
 */
unsigned int formula_add_input(struct formula_parser *parser, const char *name, size_t input)
{
	return parser_push(parser,
			   &(struct step){ .op = STEP_INPUT, .name = name, .input = input });
}

/**
 * formula_add_fact() - add a step whose value formula_evaluate() is given, and return its index
 */
unsigned int formula_add_fact(struct formula_parser *parser, enum row_fact fact)
{
	return parser_push(parser, &(struct step){ .op = STEP_FACT,
						   .name = row_fact_names[fact],
						   .input = fact });
}

/**
 * formula_add() - add a step with two operands, or their result if they are constants
 *
 * Return: its index.
 */
unsigned int formula_add(struct formula_parser *parser, enum step_op op, unsigned int left,
			 unsigned int right)
{
	const struct step *steps = parser->formula.steps;
	struct step step = { .op = op, .operand = { left, right } };

	if (ctx_error(parser->cursor.ctx))
		return 0;
	if (op < STEP_IF && steps[left].op == STEP_NUMBER && steps[right].op == STEP_NUMBER)
		return formula_add_number(parser, step_compute(&step, steps));
	return parser_push(parser, &step);
}

/**
 * formula_match() - the length of @name if the text at @at starts with it as a whole, or 0
 */
size_t formula_match(const char *at, const char *name)
{
	size_t length = strlen(name);

	return starts_with(at, name) && strchr(FORMULA_NAME_ENDS, at[length]) ? length : 0;
}

/**
 * formula_is_reserved() - whether @name starts with a number, or with a word of the grammar
 */
bool formula_is_reserved(const char *name)
{
	static const char words[][14] = {
		"seconds", "duration_time", "min", "max", "d_ratio", "NaN"
	};
	char *end = (char *)name;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (formula_match(name, words[i]))
			return true;
	}
	if (isdigit((unsigned char)name[*name == '.']))
		strtod(name, &end);
	return *name == '$' || strchr(FORMULA_NAME_ENDS, *end);
}

/**
 * formula_take_word() - pass a name as perf's tables spell it, and return it as -e would
 * @ends: the characters that end it
 *
 * There, '@' stands for '/', and a backslash makes the next character a part of the name.
 */
char *formula_take_word(struct cursor *cursor, const char *ends)
{
	struct strbuf word = STRBUF(cursor->ctx);
	bool in_terms = false;

	for (; *cursor->at && (in_terms || !strchr(ends, *cursor->at)); cursor->at++) {
		char c = *cursor->at;

		if (c == '\\' && cursor->at[1]) {
			c = *++cursor->at;
		} else if (c == '@') {
			c = '/';
			in_terms = !in_terms;
		}
		strbuf_char(&word, c);
	}
	return strbuf_finish(&word);
}

/* Passes @token if it comes next. After a failure nothing does. */
static bool parser_accept(struct formula_parser *parser, const char *token)
{
	const char *at = parser->cursor.at += strspn(parser->cursor.at, FORMULA_BLANKS);

	if (ctx_error(parser->cursor.ctx) || !starts_with(at, token) ||
	    (isalpha((unsigned char)*token) && !formula_match(at, token)))
		return false;
	parser->cursor.at += strlen(token);
	return true;
}

static void parser_expect(struct formula_parser *parser, const char *token)
{
	if (!parser_accept(parser, token))
		cursor_fail(&parser->cursor, parser->cursor.at, "expected '%s'", token);
}

static unsigned int parse_choice(struct formula_parser *parser);

/* "$1(a+b)" labels a part, and "$1" uses it again. */
static unsigned int parse_label(struct formula_parser *parser)
{
	const char *start = parser->cursor.at;
	unsigned int label = strtoul(start, (char **)&parser->cursor.at, 10), step;

	if (parser_accept(parser, "(")) {
		step = parse_choice(parser);
		parser_expect(parser, ")");
		if (step)
			parser->formula.steps[step].label = label;
		return step;
	}
	for (step = parser->formula.nr; label && step-- > parser->first_label;) {
		if (parser->formula.steps[step].label == label)
			return step;
	}
	cursor_fail(&parser->cursor, start, "no part has this label");
	return 0;
}

static unsigned int parse_operand(struct formula_parser *parser)
{
	struct cursor *cursor = &parser->cursor, start = *cursor;
	unsigned int step = parser->take_name(parser);
	const char *word;

	if (step || ctx_error(cursor->ctx))
		return step;
	for (enum step_op op = STEP_MIN; op <= STEP_RATIO; op++) {
		if (!parser_accept(parser, operators[op].text))
			continue;
		parser_expect(parser, "(");
		step = parse_choice(parser);
		parser_expect(parser, ",");
		step = formula_add(parser, op, step, parse_choice(parser));
		parser_expect(parser, ")");
		return step;
	}
	if (parser_accept(parser, "seconds") || parser_accept(parser, "duration_time"))
		return formula_add_fact(parser, FACT_SECONDS);
	if (isdigit((unsigned char)start.at[*start.at == '.']) || formula_match(start.at, "NaN"))
		return formula_add_number(parser, strtod(start.at, (char **)&cursor->at));
	if (parser_accept(parser, "$"))
		return parse_label(parser);
	word = formula_take_word(cursor, FORMULA_NAME_ENDS);
	for (enum row_fact fact = FACT_CPUS; fact < NR_ROW_FACTS; fact++) {
		if (!strcasecmp(word, row_fact_names[fact]))
			return formula_add_fact(parser, fact);
	}
	if (!*word)
		cursor_fail(cursor, start.at, "expected an event, a number, 'seconds' or '('");
	PUSH(cursor->ctx, parser->unknowns, parser->nr_unknowns, start);
	return parser_push(parser, &(struct step){ .op = STEP_UNKNOWN,
						   .name = word,
						   .input = parser->nr_unknowns - 1 });
}

static bool parser_descend(struct formula_parser *parser)
{
	if (++parser->depth > MAX_NESTING)
		cursor_fail(&parser->cursor, parser->cursor.at, "nested more than %d deep",
			    MAX_NESTING);
	return !ctx_error(parser->cursor.ctx);
}

/* The first step is the number 0. */
static unsigned int parse_factor(struct formula_parser *parser)
{
	unsigned int step;

	if (!parser_descend(parser))
		return 0;
	if (parser_accept(parser, "-")) {
		step = formula_add(parser, STEP_SUBTRACT, 0, parse_factor(parser));
	} else if (parser_accept(parser, "!")) {
		step = formula_add(parser, STEP_EQUAL, 0, parse_factor(parser));
	} else if (parser_accept(parser, "(")) {
		step = parse_choice(parser);
		parser_expect(parser, ")");
	} else {
		step = parse_operand(parser);
	}
	parser->depth--;
	return step;
}

/* Takes operators of at least @rank. */
static unsigned int parse_chain(struct formula_parser *parser, int rank)
{
	unsigned int step = parse_factor(parser);

	for (int op = 0; op < STEP_MIN; op++) {
		if (operators[op].rank < rank || !parser_accept(parser, operators[op].text))
			continue;
		/* && and || mean the same as & and |. */
		if (op == STEP_OR || op == STEP_AND)
			parser_accept(parser, operators[op].text);
		step = formula_add(parser, op, step, parse_chain(parser, operators[op].rank + 1));
		op = -1;
	}
	return step;
}

static unsigned int parse_choice(struct formula_parser *parser)
{
	struct step step = { .op = STEP_IF, .operand = { parse_chain(parser, 0) } };
	const struct step *condition;

	if (!parser_accept(parser, "if"))
		return step.operand[0];
	step.operand[1] = parse_chain(parser, 0);
	parser_expect(parser, "else");
	if (parser_descend(parser))
		step.operand[2] = parse_choice(parser);
	parser->depth--;
	if (ctx_error(parser->cursor.ctx))
		return 0;
	condition = &parser->formula.steps[step.operand[1]];
	if (condition->op == STEP_NUMBER && !isnan(condition->value))
		return step.operand[condition->value ? 0 : 2];
	return parser_push(parser, &step);
}

/**
 * formula_refer() - parse a definition's expression, unless that has been done
 * @text: the definition, which is told from others by its address
 * @start: where its expression starts; that goes up to the end or a ';'
 *
 * Return: the step that has its value, or 0 with the failure recorded.
 */
unsigned int formula_refer(struct formula_parser *parser, const char *text, size_t start)
{
	struct reference reference = { text, parser->references };
	struct formula_parser outer = *parser;
	unsigned int step, references = 0;

	for (step = 0; step < parser->formula.nr; step++) {
		if (parser->formula.steps[step].source == text)
			return step;
	}
	if (!step)
		formula_add_number(parser, 0);
	for (const struct reference *open = reference.outer; open; open = open->outer) {
		if (open->source == text || ++references == MAX_REFERENCES)
			cursor_fail(&parser->cursor, parser->cursor.at,
				    "metrics refer to each other in a circle, or more than %d deep",
				    MAX_REFERENCES);
	}
	parser->cursor.text = text;
	parser->cursor.at = text + start;
	parser->length += strlen(text);
	if (parser->length > MAX_LENGTH)
		cursor_fail(&parser->cursor, text, "longer than %d bytes, with what it refers to",
			    MAX_LENGTH);
	parser->references = &reference;
	parser->first_label = parser->formula.nr;
	parser->depth = 0;
	step = parse_choice(parser);
	if (!parser_accept(parser, ";") && *parser->cursor.at)
		cursor_fail(&parser->cursor, parser->cursor.at, "expected an operator or the end");
	parser->rest = parser->cursor.at;
	/* Its labels are its own. */
	for (size_t i = parser->first_label; i < parser->formula.nr; i++)
		parser->formula.steps[i].label = 0;
	if (step && !parser->formula.steps[step].source)
		parser->formula.steps[step].source = text;
	parser->cursor = outer.cursor;
	parser->references = outer.references;
	parser->first_label = outer.first_label;
	parser->depth = outer.depth;
	return step;
}

/**
 * formula_finish() - make step @result the last, and count the uses of those that lead to it
 *
 * Return: 0; -ENOENT, not recorded, with the parser's cursor at a name that is needed and
 * unknown; or another negative errno.
 */
int formula_finish(struct formula_parser *parser, unsigned int result)
{
	struct step *steps = parser->formula.steps;
	int error = ctx_error(parser->cursor.ctx);

	if (error)
		return error;
	parser->formula.nr = result + 1;
	steps[result].uses = 1;
	for (struct step *step = steps + result; step > steps; step--) {
		for (size_t i = 0; step->uses && i < ARRAY_SIZE(step->operand); i++)
			steps[step->operand[i]].uses++;
		if (step->uses && step->op == STEP_UNKNOWN) {
			parser->cursor = parser->unknowns[step->input];
			error = -ENOENT;
		}
	}
	return error;
}

/**
 * formula_uses() - whether the result of a finished formula depends on @fact
 */
bool formula_uses(const struct formula *formula, enum row_fact fact)
{
	for (size_t i = 0; i < formula->nr; i++) {
		const struct step *step = &formula->steps[i];

		if (step->op == STEP_FACT && step->uses && step->input == fact)
			return true;
	}
	return false;
}

/**
 * formula_evaluate() - the result, once the values of the inputs in use are set
 *
 * Return: NaN if it depends on a NaN, on a division by zero or on an overflow.
 */
double formula_evaluate(const struct formula *formula, const double facts[NR_ROW_FACTS])
{
	struct step *step, *steps = formula->steps;

	for (step = steps; step < steps + formula->nr; step++) {
		if (step->op <= STEP_IF && step->uses)
			step->value = step_compute(step, steps);
		step->value =
			finite_or_nan(step->op == STEP_FACT ? facts[step->input] : step->value);
	}
	return step[-1].value;
}

/* Parentheses go round what binds less tightly than @rank. */
static void step_write(struct strbuf *text, struct step *steps, unsigned int index, int rank)
{
	struct step *step = &steps[index];
	int own = step->op < STEP_IF ? operators[step->op].rank : 0;
	bool is_call = !own && step->op != STEP_IF, is_shared = step->uses > 1;

	if (step->op == STEP_NUMBER) {
		strbuf_printf(text, isnan(step->value) ? "NaN" : "%.15g", step->value);
		return;
	}
	if (step->op > STEP_NUMBER) {
		strbuf_string(text, step->name);
		return;
	}
	if (is_shared)
		strbuf_printf(text, "$%u", index);
	if (step->label++)
		return;
	is_shared |= !is_call && own < rank;
	strbuf_printf(text, "%s%s%s", is_shared ? "(" : "", is_call ? operators[step->op].text : "",
		      is_call ? "(" : "");
	step_write(text, steps, step->operand[0], own ?: 1);
	strbuf_printf(text, " %s ", own ? operators[step->op].text : is_call ? "," : "if");
	step_write(text, steps, step->operand[1], own + 1);
	if (step->op == STEP_IF) {
		strbuf_string(text, " else ");
		step_write(text, steps, step->operand[2], 0);
	}
	strbuf_add(text, "))", is_call + is_shared);
}

/**
 * formula_write() - append an expression that has no references and no branch that is never taken
 *
 * A formula can be written once.
 */
void formula_write(struct strbuf *text, const struct formula *formula)
{
	step_write(text, formula->steps, formula->nr - 1, 0);
}
