// SPDX-License-Identifier: LGPL-2.1-or-later
/* The terms between an event's slashes that need no PMU to understand. */
#include "lib/event/term.h"

/**
 * term_number() - a term's value; one without a value is a flag, and means 1
 */
uint64_t term_number(const struct cursor *cursor, const struct term *term)
{
	uint64_t value = 1;

	if (term->value && !parse_u64(term->value, 0, &value))
		cursor_fail(cursor, term->at, "%s needs a number of up to 64 bits, not '%s'",
			    term->name, term->value);
	return value;
}

/**
 * term_apply_common() - apply a term that every PMU has: name, period or a config
 *
 * Return: false if @term is none of them.
 */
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
		cursor_fail(cursor, term->at, "freq is not supported: give period=N");
	if (streq(term->name, "name") && !(term->value && *term->value))
		cursor_fail(cursor, term->at, "name needs a value, as in name=mine");
	if (streq(term->name, "period") && !term->value)
		cursor_fail(cursor, term->at, "period needs a number, as in period=1000000");
	if (streq(term->name, "period"))
		counter->period = term_number(cursor, term);
	return streq(term->name, "period") || streq(term->name, "name");
}
