// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs says about PMUs: their types, CPUs, formats and aliases. */
#include <ctype.h>
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "lib/event/builtin.h"
#include "lib/util/cpus.h"
#include "lib/util/files.h"
#include "lib/event/pmu.h"

#define DEVICES "bus/event_source/devices"

/* The bits of a config that a term fills, lowest first. */
struct field {
	size_t config;
	uint64_t mask;
};

static char *pmu_path(const char *pmu, const char *directory, const char *name, const char *suffix)
{
	return sysfs_path(DEVICES "/%s/%s%s%s", pmu, directory, name, suffix);
}

struct words pmu_list(void)
{
	return file_list(sysfs_path(DEVICES));
}

/* The PMUs of the CPUs themselves. There are several if the cores differ. */
struct words pmu_list_cores(void)
{
	struct words all = pmu_list(), cores = {};

	for (size_t i = 0; i < all.nr; i++) {
		if (streq(all.word[i], "cpu") || file_exists(pmu_path(all.word[i], "", "cpus", "")))
			words_add(&cores, all.word[i]);
	}
	words_free(&all);
	return cores;
}

static bool is_alias_name(const char *name)
{
	static const char *const details[] = { ".scale", ".unit", ".snapshot", ".per-pkg" };

	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (streq(strrchr(name, '.'), details[i]))
			return false;
	}
	return *name && *name != '.';
}

struct words pmu_list_aliases(const char *pmu)
{
	struct words files = file_list(pmu_path(pmu, "events", "", "")), aliases = {};

	for (size_t i = 0; i < files.nr; i++) {
		if (is_alias_name(files.word[i]))
			words_add(&aliases, files.word[i]);
	}
	words_free(&files);
	return aliases;
}

bool pmu_has_alias(const char *pmu, const char *name)
{
	return is_alias_name(name) && file_exists(pmu_path(pmu, "events/", name, ""));
}

/* "imc" names imc, imc0, imc_1 and imc_a2, but not imc_free_running_0. */
static bool names_box(const char *pattern, const char *pmu)
{
	const char *rest;

	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, pmu, 0);
	if (!starts_with(pmu, pattern))
		return false;
	rest = pmu + strlen(pattern);
	rest += *rest == '_';
	return !*rest || (!rest[strspn(rest, "0123456789abcdef")] && strpbrk(rest, "0123456789") &&
			  !(isdigit((unsigned char)rest[-1])));
}

struct words pmu_match(const char *pattern)
{
	struct words all = pmu_list(), found = {};

	for (size_t i = 0; i < all.nr; i++) {
		const char *pmu = all.word[i];

		if (streq(pmu, pattern)) {
			words_free(&found);
			words_add(&found, pmu);
			break;
		}
		if (names_box(pattern, pmu) ||
		    (starts_with(pmu, "uncore_") && names_box(pattern, pmu + strlen("uncore_"))))
			words_add(&found, pmu);
	}
	words_free(&all);
	return found;
}

static const char *read_cpus(const char *pmu, const char *name)
{
	char *path = pmu_path(pmu, "", name, ""), *list = file_value(path);
	struct cpus cpus = {};

	/* Empty, while all its CPUs are offline. */
	if (list && *list && !cpus_parse(&cpus, list))
		die("%s: '%s' is not a list of CPUs", path, list);
	return list;
}

void pmu_describe(const char *pmu, struct counter *counter)
{
	char *path = pmu_path(pmu, "", "type", ""), *type = file_value(path);
	uint64_t number;

	if (!type || !parse_u64(type, 10, &number) || number > UINT32_MAX)
		die("%s: '%s' is not a PMU type", path, type ?: "");
	counter->pmu = pmu;
	counter->type = number;
	counter->cpus = read_cpus(pmu, "cpus");
	counter->hybrid = counter->cpus && pmu_list_cores().nr > 1;
	if (!counter->cpus) {
		counter->cpus = read_cpus(pmu, "cpumask");
		counter->uncore = counter->cpus;
	}
}

static bool read_field(const char *pmu, const char *name, struct field *field)
{
	static const char *const configs[] = { "config:", "config1:", "config2:" };
	char *path = pmu_path(pmu, "format/", name, "");
	char *format = *name == '.' ? NULL : file_value(path);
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
	die("%s: '%s' is not bits 0-63 of config, config1 or config2", path, format);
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

static bool read_switch(const char *pmu, const char *alias, const char *suffix)
{
	char *path = pmu_path(pmu, "events/", alias, suffix), *value = file_value(path);

	if (value && *value && !streq(value, "0") && !streq(value, "1"))
		die("%s: '%s' is neither 0 nor 1", path, value);
	return value && !streq(value, "0");
}

static void read_alias_details(const char *pmu, const char *alias, struct counter *counter)
{
	char *path = pmu_path(pmu, "events/", alias, ".scale"), *scale = file_value(path);

	if (scale && (!parse_double(scale, &counter->scale) || counter->scale < 1e-100 ||
		      counter->scale > 1e100))
		die("%s: '%s' is not a positive number", path, scale);
	counter->unit = file_value(pmu_path(pmu, "events/", alias, ".unit"));
	counter->level = read_switch(pmu, alias, ".snapshot");
	counter->per_package = read_switch(pmu, alias, ".per-pkg");
	counter->needs_slots = starts_with(alias, "topdown-") && pmu_has_alias(pmu, "slots");
}

static void apply_alias(const char *pmu, const struct cursor *cursor, const struct term *alias,
			const struct terms *given, struct counter *counter)
{
	char *path = pmu_path(pmu, "events/", alias->name, ""), *rest = file_value(path);

	if (!rest)
		die("cannot read %s: %m", path);
	while (rest) {
		char *value = strsep(&rest, ",");
		struct term term = { .name = strsep(&value, "="), .at = alias->at };
		uint64_t number = 1;
		struct field field;

		term.name += strspn(term.name, " ");
		term.value = value;
		if (streq(value, "?")) {
			if (!has_term(given, term.name))
				cursor_die(cursor, alias->at,
					   "%s needs a value for its parameter: add %s=N",
					   alias->name, term.name);
			continue;
		}
		if (!*term.name || (value && !parse_u64(value, 0, &number)))
			die("%s: '%s=%s' is not a term and a number", path, term.name, value ?: "");
		if (!read_field(pmu, term.name, &field)) {
			if (!term_apply_common(cursor, &term, counter))
				die("%s: %s has no format for '%s'", path, pmu, term.name);
		} else if (!set_field(counter, &field, number)) {
			die("%s: %s is too wide for %s", path, value, term.name);
		}
	}
	/* An alias's period is only a suggestion for sampling. */
	counter->period = 0;
	read_alias_details(pmu, alias->name, counter);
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

static bool is_field(const char *pmu, const char *name)
{
	return file_exists(pmu_path(pmu, "format/", name, ""));
}

/* Whether a PMU that a pattern has matched is one that the terms are meant for. */
bool pmu_knows(const char *pmu, const struct terms *terms)
{
	for (size_t i = 0; i < terms->nr; i++) {
		const char *name = terms->term[i].name;

		if (!pmu_has_alias(pmu, name) && !is_field(pmu, name) && !streq(name, "name") &&
		    !streq(name, "period") && !starts_with(name, "config"))
			return false;
	}
	return true;
}

static _Noreturn void die_unknown(const char *pmu, const struct cursor *cursor,
				  const struct term *term)
{
	struct words known = pmu_list_aliases(pmu);
	struct words fields = file_list(pmu_path(pmu, "format", "", ""));

	for (size_t i = 0; i < fields.nr; i++)
		words_add(&known, fields.word[i]);
	words_split(&known, "name period config config1 config2");
	cursor_die_unknown(cursor, term->at, xprintf("%s event or term", pmu), term->name, &known);
}

/* The alias is applied first, so that terms override it wherever they stand. */
void pmu_encode(const char *pmu, const struct cursor *cursor, const struct terms *terms,
		struct counter *counter)
{
	const struct term *alias = NULL;

	*counter = (struct counter){ .scale = 1 };
	pmu_describe(pmu, counter);
	for (size_t i = 0; i < terms->nr; i++) {
		const struct term *term = &terms->term[i];

		if (term->value || is_field(pmu, term->name))
			continue;
		if (pmu_has_alias(pmu, term->name))
			apply_alias(pmu, cursor, term, terms, counter);
		else if (!apply_builtin(term->name, counter))
			continue;
		if (alias)
			cursor_die(cursor, term->at, "'%s' and '%s' are two events: separate them",
				   alias->name, term->name);
		alias = term;
	}
	for (size_t i = 0; i < terms->nr; i++) {
		const struct term *term = &terms->term[i];
		struct field field;

		if (term == alias || term_apply_common(cursor, term, counter))
			continue;
		if (!read_field(pmu, term->name, &field))
			die_unknown(pmu, cursor, term);
		if (!set_field(counter, &field, term_number(cursor, term)))
			cursor_die(cursor, term->at, "%s is too wide for %s, which has %d bits",
				   term->value, term->name, __builtin_popcountll(field.mask));
	}
}
