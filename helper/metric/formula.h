/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef METRIC_FORMULA_H
#define METRIC_FORMULA_H

#include "util/cursor.h"

#define FORMULA_BLANKS " \t\r\n"
#define FORMULA_NAME_ENDS FORMULA_BLANKS "+-*/()%<>=!&|^,;"

/* What a formula can ask about its row. See row_facts.h for all but the first and the last. */
enum row_fact {
	FACT_SECONDS,
	FACT_CPUS,
	FACT_CPUS_ONLINE,
	FACT_CORES,
	FACT_DIES,
	FACT_PACKAGES,
	FACT_CORE_WIDE,
	FACT_NO_LATENCY, /* 0, in place of a retirement latency that the tables lack */
	NR_ROW_FACTS
};

/* The operators come first, in the order of their table in formula.c. */
enum step_op {
	STEP_OR,
	STEP_XOR,
	STEP_AND,
	STEP_AT_MOST,
	STEP_AT_LEAST,
	STEP_EQUAL,
	STEP_UNEQUAL,
	STEP_LESS,
	STEP_GREATER,
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
	STEP_REMAINDER,
	STEP_MIN,
	STEP_MAX,
	STEP_RATIO,
	STEP_IF, /* the first operand if the second holds, or else the third */
	STEP_NUMBER,
	STEP_FACT, /* its @input is an enum row_fact */
	STEP_INPUT,
	STEP_UNKNOWN, /* a name that is an error only if the result depends on it */
};

struct step {
	enum step_op op;
	unsigned int operand[3]; /* earlier steps; the first step stands in for those it lacks */
	unsigned int uses; /* by the steps that the result depends on */
	unsigned int label; /* the N of $N, or 0 */
	size_t input;
	const char *name; /* of an input, a fact, or an unknown one */
	const char *source; /* the definition whose value this is, if it was referred to */
	double value; /* a number's own, or the latest; NaN for none */
};

/* An expression as steps, each of which comes after its operands. The last is the result. */
struct formula {
	struct step *steps;
	size_t nr;
};

struct formula_parser {
	struct cursor cursor;
	struct formula formula;
	/* The step for the name at the cursor, which it passes; or 0 if it knows none there. */
	unsigned int (*take_name)(struct formula_parser *parser);
	struct cursor *unknowns; /* where each STEP_UNKNOWN is, by its @input */
	size_t nr_unknowns;
	const struct reference *references; /* that are being parsed, innermost first */
	const char *rest; /* of the latest definition, after its expression and the ';' */
	size_t first_label; /* steps before this are another definition's */
	size_t length; /* of all the definitions that have been parsed */
	unsigned int depth;
};

extern const char row_fact_names[NR_ROW_FACTS][17];

size_t formula_match(const char *at, const char *name);
bool formula_is_reserved(const char *name);
char *formula_take_word(struct cursor *cursor, const char *ends);
unsigned int formula_add(struct formula_parser *parser, enum step_op op, unsigned int left,
			 unsigned int right);
unsigned int formula_add_number(struct formula_parser *parser, double number);
unsigned int formula_add_input(struct formula_parser *parser, const char *name, size_t input);
unsigned int formula_add_fact(struct formula_parser *parser, enum row_fact fact);
unsigned int formula_refer(struct formula_parser *parser, const char *text, size_t start);
int formula_finish(struct formula_parser *parser, unsigned int result);
bool formula_uses(const struct formula *formula, enum row_fact fact);
double formula_evaluate(const struct formula *formula, const double facts[NR_ROW_FACTS]);
void formula_write(struct strbuf *text, const struct formula *formula);

#endif
