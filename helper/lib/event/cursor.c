// SPDX-License-Identifier: GPL-2.0-only
/* Errors in an event expression: where they are, and what may have been meant. */
#include <ctype.h>

#include "lib/event/event.h"

#define MAX_NAME 96

void cursor_die(const struct cursor *cursor, const char *at, const char *format, ...)
{
	struct text text = {};
	va_list args;

	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	die("'%.400s', column %zu: %s", cursor->text,
	    text_columns(cursor->text, at - cursor->text) + 1, text_finish(&text));
}

/* Edits from one to the other, where a swap of neighbours is one and case is none. */
static unsigned int distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, MAX_NAME), columns = strnlen(b, MAX_NAME);
	unsigned char cost[MAX_NAME + 1][MAX_NAME + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			uint64_t best = i + j;

			if (i && j) {
				best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) !=
							     tolower((unsigned char)b[j - 1]));
				best = min_u64(best, min_u64(cost[i - 1][j], cost[i][j - 1]) + 1);
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = min_u64(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

void cursor_die_unknown(const struct cursor *cursor, const char *at, const char *what,
			const char *name, const struct words *known)
{
	size_t best = strlen(name) / 2 + 2;
	const char *nearest = NULL;

	for (size_t i = 0; i < known->nr; i++) {
		unsigned int edits = distance(name, known->word[i]);

		if (edits < best) {
			best = edits;
			nearest = known->word[i];
		}
	}
	if (nearest)
		cursor_die(cursor, at, "unknown %s '%s'; did you mean '%s'?", what, name, nearest);
	cursor_die(cursor, at, "unknown %s '%s'; 'perfgroup events' lists the names", what, name);
}

/* A term without a value is a flag, and means 1. */
uint64_t term_number(const struct cursor *cursor, const struct term *term)
{
	uint64_t value = 1;

	if (term->value && !parse_u64(term->value, 0, &value))
		cursor_die(cursor, term->at, "%s needs a number of up to 64 bits, not '%s'",
			   term->name, term->value);
	return value;
}

/* The terms that every PMU has. */
bool term_apply_common(const struct cursor *cursor, const struct term *term,
		       struct counter *counter)
{
	static const char *const configs[] = { "config", "config1", "config2" };

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		if (streq(term->name, configs[i])) {
			counter->config[i] = term_number(cursor, term);
			return true;
		}
	}
	if (streq(term->name, "freq"))
		cursor_die(cursor, term->at, "freq is not supported: give period=N");
	if (streq(term->name, "name") && !(term->value && *term->value))
		cursor_die(cursor, term->at, "name needs a value, as in name=mine");
	if (streq(term->name, "period") && !term->value)
		cursor_die(cursor, term->at, "period needs a number, as in period=1000000");
	if (streq(term->name, "period"))
		counter->period = term_number(cursor, term);
	return streq(term->name, "period") || streq(term->name, "name");
}
