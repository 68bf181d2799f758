// SPDX-License-Identifier: LGPL-2.1-or-later
/* Errors in an expression: where they are, and what may have been meant. */
#include <ctype.h>

#include "util/cursor.h"

#define MAX_NAME 96

static int cursor_report(const struct cursor *cursor, const char *at, enum message_code code,
			 const char *problem)
{
	return ctx_fail_as(cursor->ctx, -EINVAL, code, "'%.400s', column %zu: %s", cursor->text,
			   string_columns(cursor->text, at - cursor->text) + 1, problem);
}

/**
 * cursor_fail() - record a failure that quotes the expression and the column of @at
 *
 * Return: a negative errno.
 */
int cursor_fail(const struct cursor *cursor, const char *at, const char *format, ...)
{
	struct strbuf problem = STRBUF(cursor->ctx);
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&problem, format, args);
	va_end(args);
	return cursor_report(cursor, at, MSG_PLAIN, strbuf_finish(&problem));
}

/* The edits that turn @a into @b. Swapping two neighbours is one edit, and case is ignored. */
static unsigned int edit_distance(const char *a, const char *b)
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

/**
 * cursor_fail_unknown() - record that @name is no @what, and suggest the nearest of @known
 *
 * Return: a negative errno.
 */
int cursor_fail_unknown(const struct cursor *cursor, const char *at, const char *what,
			const char *name, const struct strvec *known)
{
	size_t length = strnlen(name, MAX_NAME), best = strlen(name) / 2 + 2;
	const char *nearest = NULL;

	for (size_t i = 0; i < known->nr; i++) {
		size_t other = strnlen(known->item[i], MAX_NAME), edits;

		/* The tables have thousands of names, and most differ enough in length alone. */
		if (other >= length + best || length >= other + best)
			continue;
		edits = edit_distance(name, known->item[i]);
		if (edits < best) {
			best = edits;
			nearest = known->item[i];
		}
	}
	if (nearest)
		return cursor_fail(cursor, at, "unknown %s '%s'; did you mean '%s'?", what, name,
				   nearest);
	return cursor_report(cursor, at, MSG_UNKNOWN_NAME,
			     ctx_printf(cursor->ctx, "unknown %s '%s'", what, name));
}
