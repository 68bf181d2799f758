// SPDX-License-Identifier: LGPL-2.1-or-later
/* The terms between an event's slashes that mean the same on every PMU. */
#include "event/pmu.h"
#include "event/term.h"
#include "util/cpus.h"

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

static bool is_among(const char *words, const char *name)
{
	for (; *words; words += strlen(words) + 1) {
		if (streq(words, name))
			return true;
	}
	return false;
}

/* What perf uses when it records, and ignores when it counts. */
static const char ignored[] = "freq\0time\0call-graph\0stack-size\0max-stack\0nr\0inherit\0"
			      "no-inherit\0overwrite\0no-overwrite\0branch_type\0aux-output\0"
			      "aux-action\0aux-sample-size\0metric-id\0";

/**
 * term_is_common() - whether term_apply_common() knows @name
 */
bool term_is_common(const char *name)
{
	return is_among("name\0period\0config\0config1\0config2\0config3\0percore\0cpu\0", name) ||
	       is_among(ignored, name);
}

/* Adds the CPUs that a cpu= term names. Returns false if it names neither CPUs nor a PMU. */
static bool choose_cpus(struct context *ctx, const char *value, struct counter *counter)
{
	const char *list = cpus_parse(&(struct cpus){}, value) ? value : pmu_cpus(ctx, value);
	const char *before = counter->chosen_cpus ?: "";

	if (list)
		counter->chosen_cpus =
			ctx_printf(ctx, "%s%s%s", before, *before && *list ? "," : "", list);
	return list;
}

/**
 * term_apply_common() - apply a term that every PMU has, such as name, period or a config
 *
 * Return: false if @term is none of them.
 */
bool term_apply_common(const struct cursor *cursor, const struct term *term,
		       struct counter *counter)
{
	static const char *const configs[] = { "config", "config1", "config2" };
	const char *problem = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		if (streq(term->name, configs[i]))
			counter->config[i] = term_number(cursor, term);
	}
	if (streq(term->name, "name") && !(term->value && *term->value))
		problem = "needs a value, as in name=mine";
	else if (streq(term->name, "period") && !term->value)
		problem = "needs a number, as in period=1000000";
	else if (streq(term->name, "period"))
		counter->period = term_number(cursor, term);
	else if (streq(term->name, "config3") && term_number(cursor, term))
		problem = "is not supported: the module takes config, config1 and config2";
	else if (streq(term->name, "percore"))
		counter->per_core = term_number(cursor, term);
	else if (streq(term->name, "cpu") && !choose_cpus(cursor->ctx, term->value ?: "", counter))
		problem = "needs a CPU, a range of CPUs or a PMU, as in cpu=0-3";
	if (problem)
		cursor_fail(cursor, term->at, "%s %s", term->name, problem);
	return term_is_common(term->name);
}

/**
 * terms_apply_common() - apply @terms to something that has no terms of its own
 * @owner: that thing, for messages
 */
void terms_apply_common(const struct cursor *cursor, const struct terms *terms, const char *owner,
			struct counter *counter)
{
	for (size_t i = 0; i < terms->nr; i++) {
		const struct term *term = &terms->term[i];

		if (!term_apply_common(cursor, term, counter))
			cursor_fail(cursor, term->at,
				    "%s takes terms such as name and period, not '%s'", owner,
				    term->name);
	}
}
