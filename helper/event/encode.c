// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a PMU's terms and aliases, and from the tables' events, to a counter's config. */
#include <ctype.h>
#include <linux/perf_event.h>

#include "event/builtin.h"
#include "event/encode.h"
#include "event/tables.h"
#include "util/cpus.h"
#include "util/files.h"

/* The bits of a config that a term fills, lowest first. */
struct field {
	size_t config;
	uint64_t mask;
};

static const struct table_entry *find_in_tables(struct context *ctx, const char *pmu,
						const char *name)
{
	struct table found = tables_find_events(ctx, name);

	for (size_t i = 0; i < found.nr; i++) {
		if (pmu_is_for(ctx, pmu, &found.entry[i]))
			return &found.entry[i];
	}
	return NULL;
}

/* perf ignores case, and its metrics write msr's "tsc" as TSC. Returns sysfs's spelling or NULL. */
static const char *find_alias(struct context *ctx, const char *pmu, const char *name)
{
	char *lower;

	if (pmu_has_alias(ctx, pmu, name))
		return name;
	lower = ctx_strdup(ctx, name);
	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return pmu_has_alias(ctx, pmu, lower) ? lower : NULL;
}

/**
 * pmu_has_event() - whether sysfs or perf's tables have @name, in any case, for @pmu
 *
 * Unlike pmu_has_alias(), this may read the tables.
 */
bool pmu_has_event(struct context *ctx, const char *pmu, const char *name)
{
	return find_alias(ctx, pmu, name) || find_in_tables(ctx, pmu, name);
}

static bool read_field(struct context *ctx, const char *pmu, const char *name, struct field *field)
{
	static const char *const configs[] = { "config:", "config1:", "config2:" };
	char *path = pmu_path(ctx, pmu, "format/", name, "");
	char *format = *name == '.' ? NULL : file_value(ctx, path);
	struct cpus bits = {};

	if (!format)
		return false;
	for (field->config = 0; field->config < ARRAY_SIZE(configs); field->config++) {
		const char *prefix = configs[field->config];

		/* Lists of bits are written like lists of CPUs. */
		if (starts_with(format, prefix) && cpus_parse(&bits, format + strlen(prefix)) &&
		    cpus_next(&bits, 64) < 0) {
			field->mask = (uint64_t)bits.words[1] << 32 | bits.words[0];
			return true;
		}
	}
	ctx_fail(ctx, -EINVAL, "%s: '%s' is not bits 0-63 of config, config1 or config2", path,
		 format);
	return false;
}

/* Returns false if @value is too wide. */
static bool set_field(struct counter *counter, const struct field *field, uint64_t value)
{
	uint64_t *config = &counter->config[field->config];

	*config &= ~field->mask;
	for (uint64_t left = field->mask; left; left &= left - 1, value >>= 1) {
		if (value & 1)
			*config |= left & -left;
	}
	return !value;
}

static bool has_term(const struct terms *terms, const char *name)
{
	for (size_t i = 0; i < terms->nr; i++) {
		if (streq(terms->term[i].name, name))
			return true;
	}
	return false;
}

static bool read_switch(struct context *ctx, const char *pmu, const char *alias, const char *suffix)
{
	char *path = pmu_path(ctx, pmu, "events/", alias, suffix), *value = file_value(ctx, path);

	if (value && *value && !streq(value, "0") && !streq(value, "1"))
		ctx_fail(ctx, -EINVAL, "%s: '%s' is neither 0 nor 1", path, value);
	return value && !streq(value, "0");
}

static bool is_scale(double scale)
{
	return scale >= 1e-100 && scale <= 1e100;
}

static void read_alias_details(struct context *ctx, const char *pmu, const char *alias,
			       struct counter *counter)
{
	char *path = pmu_path(ctx, pmu, "events/", alias, ".scale"), *scale = file_value(ctx, path);

	if (scale && (!parse_double(scale, &counter->scale) || !is_scale(counter->scale)))
		ctx_fail(ctx, -EINVAL, "%s: '%s' is not a positive number", path, scale);
	counter->unit = file_value(ctx, pmu_path(ctx, pmu, "events/", alias, ".unit"));
	counter->level = read_switch(ctx, pmu, alias, ".snapshot");
	counter->per_package = read_switch(ctx, pmu, alias, ".per-pkg");
}

/* @rest is the terms that @alias stands for, and @path is where they are from. */
static int apply_definition(const struct cursor *cursor, const struct term *alias,
			    const struct terms *given, const char *path, char *rest,
			    struct counter *counter)
{
	const char *pmu = counter->pmu;

	while (rest) {
		char *value = strsep(&rest, ",");
		struct term term = { .name = strsep(&value, "="), .at = alias->at };
		uint64_t number = 1;
		struct field field;

		term.name += strspn(term.name, " ");
		term.value = value;
		if (streq(value, "?")) {
			if (!has_term(given, term.name))
				return cursor_fail(cursor, alias->at,
						   "%s needs a value for its parameter: add %s=N",
						   alias->name, term.name);
			continue;
		}
		if (!*term.name || (value && !parse_u64(value, 0, &number)))
			return ctx_fail(cursor->ctx, -EINVAL,
					"%s: '%s=%s' is not a term and a number", path, term.name,
					value ?: "");
		if (!read_field(cursor->ctx, pmu, term.name, &field)) {
			if (!term_apply_common(cursor, &term, counter))
				return ctx_fail(cursor->ctx, -EINVAL,
						"%s: %s has no format for '%s'", path, pmu,
						term.name);
		} else if (!set_field(counter, &field, number)) {
			return ctx_fail(cursor->ctx, -EINVAL, "%s: %s is too wide for %s", path,
					value, term.name);
		}
	}
	/* An alias's period is only a suggestion for sampling. */
	counter->period = 0;
	return ctx_error(cursor->ctx);
}

static bool apply_alias(const struct cursor *cursor, const struct term *term,
			const struct terms *given, struct counter *counter)
{
	const char *alias = find_alias(cursor->ctx, counter->pmu, term->name);
	char *path, *definition;

	if (!alias)
		return false;
	path = pmu_path(cursor->ctx, counter->pmu, "events/", alias, "");
	definition = file_value(cursor->ctx, path);
	if (!definition)
		ctx_fail(cursor->ctx, -errno, "cannot read %s: %m", path);
	if (!apply_definition(cursor, term, given, path, definition, counter))
		read_alias_details(cursor->ctx, counter->pmu, alias, counter);
	return true;
}

static bool apply_table_event(const struct cursor *cursor, const struct term *term,
			      const struct terms *given, struct counter *counter)
{
	const struct table_entry *entry = find_in_tables(cursor->ctx, counter->pmu, term->name);
	char *unit;

	if (!entry)
		return false;
	apply_definition(cursor, term, given, entry->name,
			 ctx_strdup(cursor->ctx, entry->definition), counter);
	if (!*entry->scale_unit)
		return true;
	counter->scale = strtod(entry->scale_unit, &unit);
	counter->unit = *unit ? unit : NULL;
	if (!is_scale(counter->scale))
		ctx_fail(cursor->ctx, -EINVAL, "%s: '%s' is not a scale and a unit", entry->name,
			 entry->scale_unit);
	return true;
}

/* "cpu/cycles/" and "cpu/r1a8/": one of perf's own names on this PMU. */
static bool apply_builtin(const char *name, struct counter *counter)
{
	struct counter builtin;

	if (!builtin_find(name, &builtin) || builtin.type == PERF_TYPE_SOFTWARE)
		return false;
	if (builtin.type != PERF_TYPE_RAW) {
		if (counter->uncore || (!counter->cpus && counter->type != PERF_TYPE_RAW))
			return false;
		if (counter->hybrid)
			builtin.config[0] |= (uint64_t)counter->type << PERF_PMU_TYPE_SHIFT;
		counter->type = builtin.type;
	}
	counter->config[0] = builtin.config[0];
	return true;
}

static bool is_field(struct context *ctx, const char *pmu, const char *name)
{
	return file_exists(pmu_path(ctx, pmu, "format/", name, ""));
}

/**
 * pmu_knows() - whether each of @terms means something on @pmu
 */
bool pmu_knows(struct context *ctx, const char *pmu, const struct terms *terms)
{
	for (size_t i = 0; i < terms->nr; i++) {
		const char *name = terms->term[i].name;

		if (!term_is_common(name) && !is_field(ctx, pmu, name) &&
		    (builtin_find(name, &(struct counter){}) ? !pmu_has_alias(ctx, pmu, name) :
							       !pmu_has_event(ctx, pmu, name)))
			return false;
	}
	return true;
}

static int fail_unknown_term(const char *pmu, const struct cursor *cursor, const struct term *term)
{
	struct strvec known = pmu_list_aliases(cursor->ctx, pmu);
	struct strvec fields = file_list(cursor->ctx, pmu_path(cursor->ctx, pmu, "format", "", ""));
	const struct table *events = &tables_get(cursor->ctx)->events;

	for (size_t i = 0; i < fields.nr; i++)
		strvec_add(cursor->ctx, &known, fields.item[i]);
	for (size_t i = 0; !term->value && i < events->nr; i++) {
		if (pmu_is_for(cursor->ctx, pmu, &events->entry[i]))
			strvec_add(cursor->ctx, &known, events->entry[i].name);
	}
	strvec_split(cursor->ctx, &known, "name period cpu config config1 config2");
	return cursor_fail_unknown(cursor, term->at,
				   ctx_printf(cursor->ctx, "%s event or term", pmu), term->name,
				   &known);
}

/**
 * pmu_encode() - make the counter for "@pmu/@terms/"
 * @cursor: the expression that @terms point into, for messages
 *
 * Return: 0 or a negative errno.
 */
int pmu_encode(const char *pmu, const struct cursor *cursor, const struct terms *terms,
	       struct counter *counter)
{
	const struct term *alias = NULL;

	*counter = (struct counter){ .scale = 1 };
	pmu_describe(cursor->ctx, pmu, counter);
	/* The alias goes first, so that the other terms override it wherever they stand. */
	for (size_t i = 0; i < terms->nr; i++) {
		const struct term *term = &terms->term[i];

		if (term->value || is_field(cursor->ctx, pmu, term->name))
			continue;
		if (!apply_alias(cursor, term, terms, counter) &&
		    !apply_builtin(term->name, counter) &&
		    (term_is_common(term->name) ||
		     !apply_table_event(cursor, term, terms, counter)))
			continue;
		if (alias)
			return cursor_fail(cursor, term->at,
					   "'%s' and '%s' are two events: separate them",
					   alias->name, term->name);
		alias = term;
	}
	for (size_t i = 0; i < terms->nr; i++) {
		const struct term *term = &terms->term[i];
		struct field field;

		if (term == alias)
			continue;
		if (!read_field(cursor->ctx, pmu, term->name, &field)) {
			if (!term_apply_common(cursor, term, counter))
				return fail_unknown_term(pmu, cursor, term);
			continue;
		}
		if (!set_field(counter, &field, term_number(cursor, term)))
			return cursor_fail(cursor, term->at,
					   "%s is too wide for %s, which has %d bits", term->value,
					   term->name, __builtin_popcountll(field.mask));
	}
	return ctx_error(cursor->ctx);
}

/**
 * pmu_encode_alias() - make the counter for "@pmu/@alias/"
 *
 * Return: 0 or a negative errno.
 */
int pmu_encode_alias(struct context *ctx, const char *pmu, const char *alias,
		     struct counter *counter)
{
	struct cursor cursor = { .ctx = ctx, .text = alias, .at = alias };
	struct term term = { .name = alias, .at = alias };

	if (!pmu_encode(pmu, &cursor, &(struct terms){ &term, 1 }, counter))
		pmu_mark_topdown(ctx, counter);
	return ctx_error(ctx);
}
