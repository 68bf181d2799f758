// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Named metrics, from perf's tables or built in. Each becomes a definition that needs nothing but
 * counted events, so that whoever reads a kept group or a raw file needs no tables.
 */
#include <linux/perf_event.h>
#include <math.h>
#include <strings.h>

#include "event/tables.h"
#include "event/pmu.h"
#include "event/probe.h"
#include "plan/group_request.h"
#include "plan/catalog.h"
#include "metric/ratio.h"
#include "plan/facts.h"
#include "metric/formula.h"
#include "plan/metric_events.h"

/* A word of some metric, and the event that it names. */
struct lookup {
	const char *word;
	const char *pmu;
	struct event event; /* without a name if there is none */
	bool is_probed;
	bool is_refused; /* by the kernel */
};

struct choice {
	const struct table *table;
	const struct table_entry *entry;
	const char *pmu; /* the type of core that it is for, or "" */
	bool is_named; /* by itself, and not by a group */
	bool assumes_core_wide; /* its formula is the one for rows of whole cores */
	bool lacks_latency;
	const char *definition;
	const char *obstacle; /* what it needs and cannot have, or NULL */
	struct metric_needs needs;
};

struct catalog {
	struct formula_parser parser;
	struct facts facts;
	struct table tables[2]; /* perf's, and the built-in one */
	const char **expanded; /* the expressions of perf's, as facts_expand() gives them */
	struct lookup *lookups;
	size_t nr_lookups;
	struct choice *choices;
	size_t nr_choices;
	struct choice *current;
};

static unsigned int catalog_refer(struct catalog *catalog, const struct table_entry *entry)
{
	const char *text = entry->definition;

	if (catalog->current->table == catalog->tables) {
		const char **expanded = &catalog->expanded[entry - catalog->tables->entry];

		text = *expanded = *expanded ?: facts_expand(&catalog->facts, text);
	}
	return formula_refer(&catalog->parser, text, 0);
}

/* The index of the lookup for @word in the current metric, or SIZE_MAX if it names no event. */
static size_t catalog_look_up(struct catalog *catalog, const char *word)
{
	struct lookup lookup = { .word = word, .pmu = catalog->current->pmu };
	struct context *ctx = catalog->facts.ctx;
	size_t index = 0;

	while (index < catalog->nr_lookups && !(streq(catalog->lookups[index].word, word) &&
						streq(catalog->lookups[index].pmu, lookup.pmu)))
		index++;
	if (index == catalog->nr_lookups) {
		if (!facts_find_event(ctx, word, lookup.pmu, &lookup.event))
			lookup.event.name = NULL;
		PUSH(ctx, catalog->lookups, catalog->nr_lookups, lookup);
	}
	return ctx_error(ctx) || !catalog->lookups[index].event.name ? SIZE_MAX : index;
}

/*
 * "EVENT:R" and "PMU/EVENT/R" are the cycles that the event takes to retire. Only sampling can
 * measure that, so it is the tables' mean, rounded as perf rounds it.
 */
static unsigned int catalog_add_latency(struct catalog *catalog, const char *word)
{
	struct context *ctx = catalog->facts.ctx;
	size_t index = catalog_look_up(catalog, word);
	const char *name = strchr(word, '/') ? strchr(word, '/') + 1 : word;
	struct table found;

	if (index == SIZE_MAX || catalog->lookups[index].event.tool)
		return 0;
	found = tables_find_events(ctx, ctx_strndup(ctx, name, strcspn(name, ":,/")));
	for (size_t i = 0; i < found.nr; i++) {
		if (found.entry[i].latency > 0 &&
		    pmu_is_for(ctx, catalog->lookups[index].event.counters->pmu, &found.entry[i]))
			return formula_add_number(&catalog->parser, rint(found.entry[i].latency));
	}
	return formula_add_fact(&catalog->parser, FACT_NO_LATENCY);
}

static unsigned int catalog_add_event(struct catalog *catalog, const char *word)
{
	struct formula_parser *parser = &catalog->parser;
	const char *colon = strrchr(word, ':'), *slash = strrchr(word, '/');
	const struct event *event;
	unsigned int step;
	size_t index;

	if (streq(colon, ":R") || streq(slash, "/R"))
		return catalog_add_latency(catalog, ctx_strndup(catalog->facts.ctx, word,
								strlen(word) - (slash ? 1 : 2)));
	index = catalog_look_up(catalog, word);
	if (index == SIZE_MAX)
		return 0;
	event = &catalog->lookups[index].event;
	step = formula_add_input(parser, event->name, index);
	if (event->tool || event->counters->scale == 1)
		return step;
	/* The tables' formulas are for counts, and a definition's names are in the event's unit. */
	return formula_add(parser, STEP_DIVIDE, step,
			   formula_add_number(parser, event->counters->scale));
}

static unsigned int catalog_take_name(struct formula_parser *parser)
{
	struct catalog *catalog = (struct catalog *)parser;
	const struct table *table = catalog->current->table;
	const char *start = parser->cursor.at, *pmu = catalog->current->pmu;
	const char *word = formula_take_word(&parser->cursor, FORMULA_NAME_ENDS);
	unsigned int step = 0;

	/* Counting the events of both branches would crowd the PMU, for the sake of rare rows. */
	if (!strcasecmp(word, row_fact_names[FACT_CORE_WIDE])) {
		catalog->current->assumes_core_wide = true;
		return formula_add_number(parser, 1);
	}
	if (!formula_is_reserved(word) && *word != '#') {
		for (const struct table_entry *entry = table->entry;
		     entry < table->entry + table->nr; entry++) {
			if (!strcasecmp(entry->name, word) &&
			    (!*entry->pmu || !*pmu || streq(entry->pmu, pmu)))
				return catalog_refer(catalog, entry);
		}
		step = catalog_add_event(catalog, word);
	}
	if (!step)
		parser->cursor.at = start;
	return step;
}

/* Types of core each have their own metric of a name, and their rows have to differ. */
static void choice_write_name(struct strbuf *text, const struct choice *choice)
{
	const struct table *table = choice->table;
	size_t namesakes = 0;

	for (size_t i = 0; i < table->nr; i++)
		namesakes += streq(table->entry[i].name, choice->entry->name);
	strbuf_string(text, choice->entry->name);
	if (*choice->pmu && (namesakes > 1 || !*choice->entry->pmu))
		strbuf_printf(text, " [%s]", choice->pmu);
}

/*
 * Whether the table says that a metric's events cannot be one group on this machine. The one
 * other constraint, NO_THRESHOLD_AND_NMI, is for the events of thresholds, which are not counted.
 */
static bool constraint_keeps_apart(struct context *ctx, const char *constraint)
{
	if (streq(constraint, "NO_GROUP_EVENTS_NMI") || streq(constraint, "NO_NMI_WATCHDOG"))
		return pmu_watchdog_advice(ctx);
	if (streq(constraint, "NO_GROUP_EVENTS_SMT"))
		return facts_smt_is_on(ctx);
	return streq(constraint, "NO_GROUP_EVENTS");
}

/*
 * Neither sysfs nor the tables say which generic events a CPU has, or whether a hypervisor hides the
 * extra registers that config1 goes into. The kernel is asked about those, once for each.
 * It refuses every event of a type of core that has no CPU online.
 */
static bool lookup_is_refused(struct lookup *lookup)
{
	const struct counter *counter = lookup->event.counters;

	if (lookup->is_probed || lookup->event.tool)
		return lookup->is_refused;
	lookup->is_probed = true;
	if (counter->hybrid && !*counter->cpus)
		lookup->is_refused = lookup->event.nr_counters == 1;
	else if (counter->type == PERF_TYPE_HARDWARE || counter->type == PERF_TYPE_HW_CACHE ||
		 (counter->config[1] && !counter_is_shared(counter)))
		lookup->is_refused = probe_finds_missing(counter);
	return lookup->is_refused;
}

/* Makes the parser's formula that of @choice, or gives @choice an obstacle. */
static void catalog_parse(struct catalog *catalog, struct choice *choice)
{
	struct formula_parser *parser = &catalog->parser;
	struct context *ctx = catalog->facts.ctx;
	unsigned int result;

	ctx_release(parser->formula.steps);
	catalog->current = choice;
	*parser = (struct formula_parser){ .cursor.ctx = ctx, .take_name = catalog_take_name };
	result = catalog_refer(catalog, choice->entry);
	/* In a row for one thread of a core this divides by 0, which leaves the row without a value. */
	if (choice->assumes_core_wide)
		result = formula_add(parser, STEP_DIVIDE, result,
				     formula_add_fact(parser, FACT_CORE_WIDE));
	if (formula_finish(parser, result) && !ctx_error(ctx))
		choice->obstacle =
			ctx_printf(ctx, "%s, which this machine lacks",
				   formula_take_word(&parser->cursor, FORMULA_NAME_ENDS));
	if (ctx_error(ctx)) {
		struct message why = *ctx_message(ctx);

		ctx_clear_unless_oom(ctx);
		choice->obstacle = ctx_printf(ctx, "a formula that can be read, not %s", why.text);
	}
}

/* Sets the events of @choice from the parser's formula. Returns one that a type of core lacks. */
static const struct event *catalog_take_needs(struct catalog *catalog, struct choice *choice)
{
	const struct formula *formula = &catalog->parser.formula;
	struct context *ctx = catalog->facts.ctx;
	const struct event *uneven = NULL;

	choice->needs.nr = 0;
	for (size_t i = 0; i < formula->nr && !choice->obstacle; i++) {
		struct lookup *lookup;

		if (formula->steps[i].op != STEP_INPUT || !formula->steps[i].uses)
			continue;
		lookup = &catalog->lookups[formula->steps[i].input];
		PUSH(ctx, choice->needs.events, choice->needs.nr, lookup->event);
		if (lookup->event.lacks_a_type)
			uneven = &lookup->event;
		/* For a named metric the refusal is a failure anyway, and is explained better then. */
		if (!choice->is_named && lookup_is_refused(lookup))
			choice->obstacle =
				ctx_printf(ctx, "%s, which this machine lacks", lookup->event.name);
	}
	return uneven;
}

/* Gives @choice its definition and its events, or an obstacle. */
static void catalog_resolve(struct catalog *catalog, struct choice *choice)
{
	struct formula_parser *parser = &catalog->parser;
	struct context *ctx = catalog->facts.ctx;
	struct strbuf text = STRBUF(ctx);
	const struct event *uneven;

	choice->pmu = choice->entry->pmu;
	catalog_parse(catalog, choice);
	uneven = catalog_take_needs(catalog, choice);
	/* One type of core's misses must not be divided by the loads of all types. */
	if (uneven && !*choice->pmu && !choice->obstacle) {
		choice->pmu = uneven->counters->pmu;
		catalog_parse(catalog, choice);
		catalog_take_needs(catalog, choice);
	}
	if (choice->obstacle || ctx_error(ctx)) {
		choice->needs.nr = 0;
		return;
	}
	choice->needs.apart = constraint_keeps_apart(ctx, choice->entry->constraint);
	choice->lacks_latency = formula_uses(&parser->formula, FACT_NO_LATENCY);
	choice_write_name(&text, choice);
	strbuf_char(&text, '=');
	formula_write(&text, &parser->formula);
	if (*choice->entry->scale_unit)
		strbuf_printf(&text, ";%s", choice->entry->scale_unit);
	choice->definition = strbuf_finish(&text);
}

/* Returns false after a failure. */
static bool catalog_init(struct context *ctx, struct catalog *catalog)
{
	catalog->tables[0] = tables_get(ctx)->metrics;
	catalog->tables[1] = ratios_as_table(ctx);
	catalog->expanded = ctx_alloc(ctx, catalog->tables->nr * sizeof(*catalog->expanded));
	return !ctx_error(ctx);
}

/* Whether @name is one of @list, which has ';' between them. */
static bool list_has(const char *list, const char *name)
{
	for (size_t length; *list; list += length + !!list[length]) {
		length = strcspn(list, ";");
		if (length && !strncasecmp(list, name, length) && !name[length])
			return true;
	}
	return false;
}

static void catalog_add_choice(struct catalog *catalog, struct choice choice)
{
	/* Some tables have a metric twice. */
	for (size_t i = 0; i < catalog->nr_choices; i++) {
		if (streq(catalog->choices[i].entry->name, choice.entry->name) &&
		    streq(catalog->choices[i].entry->pmu, choice.entry->pmu)) {
			catalog->choices[i].is_named |= choice.is_named;
			return;
		}
	}
	PUSH(catalog->facts.ctx, catalog->choices, catalog->nr_choices, choice);
}

/* Chooses perf's metrics that take the place of a built-in one. Returns whether there is any. */
static bool catalog_choose_namesakes(struct catalog *catalog, struct choice builtin)
{
	const struct table *table = catalog->tables;
	bool any = false;

	for (size_t i = 0; i < table->nr; i++) {
		if (strcasecmp(table->entry[i].name, builtin.entry->name) != 0)
			continue;
		any = true;
		catalog_add_choice(catalog, (struct choice){ table, &table->entry[i],
							     .is_named = builtin.is_named });
	}
	return any;
}

/* Chooses the metrics of @table that are called @name, or are in it. Returns whether any is. */
static bool catalog_choose(struct catalog *catalog, const struct table *table, const char *name)
{
	bool any = false;

	for (size_t i = 0; i < table->nr; i++) {
		const struct table_entry *entry = &table->entry[i];
		struct choice choice = { table, entry, .is_named = !strcasecmp(entry->name, name) };

		if (!choice.is_named && !list_has(entry->groups, name) && !streq(name, "all"))
			continue;
		any = true;
		if (table == catalog->tables || !catalog_choose_namesakes(catalog, choice))
			catalog_add_choice(catalog, choice);
	}
	return any;
}

static void catalog_fail_unknown(struct catalog *catalog, const struct cursor *cursor,
				 const char *name)
{
	struct context *ctx = cursor->ctx;
	struct strvec known = {};

	if (tables_get(ctx)->missing)
		ctx_fail(ctx, -EINVAL, "there is no built-in metric '%.400s', and %s", name,
			 tables_get(ctx)->missing);
	for (size_t i = 0; i < catalog->tables->nr; i++) {
		const struct table_entry *entry = &catalog->tables->entry[i];
		char *rest = ctx_printf(ctx, "%s;%s", entry->name, entry->groups);

		while (rest && !ctx_error(ctx))
			strvec_add(ctx, &known, strsep(&rest, ";"));
	}
	cursor_fail_unknown(cursor, cursor->at, "metric", name, &known);
}

static void catalog_take_list(struct catalog *catalog, const char *list)
{
	struct cursor cursor = { catalog->facts.ctx, list, list };

	do {
		const char *name;
		bool is_builtin;

		cursor.at += strspn(cursor.at, ", \t");
		name = ctx_strndup(cursor.ctx, cursor.at, strcspn(cursor.at, ", \t"));
		is_builtin = catalog_choose(catalog, &catalog->tables[1], name);
		if (!catalog_choose(catalog, &catalog->tables[0], name) && !is_builtin)
			catalog_fail_unknown(catalog, &cursor, name);
		cursor.at += strlen(name);
	} while (cursor.at[strspn(cursor.at, ", \t")] && !ctx_error(cursor.ctx));
}

/* Whether @spec will count on CPUs: a command does if it has only the events of packages. */
static bool catalog_counts_on_cpus(const struct catalog *catalog, const struct plan_spec *spec)
{
	if (!spec->command || spec_split(spec))
		return spec_counts_whole_cpus(spec);
	for (size_t i = 0; i < catalog->nr_choices; i++) {
		const struct metric_needs *needs = &catalog->choices[i].needs;

		for (size_t j = 0; j < needs->nr; j++) {
			if (!needs->events[j].tool && !counter_is_shared(needs->events[j].counters))
				return false;
		}
	}
	return true;
}

static void choice_check_events(struct context *ctx, struct choice *choice, bool on_cpus,
				bool no_merge)
{
	for (size_t i = 0; i < choice->needs.nr; i++) {
		const struct event *event = &choice->needs.events[i];

		if (!event->tool && counter_is_shared(event->counters) && !on_cpus)
			choice->obstacle = ctx_printf(
				ctx, "%s, which counts for a package and so only with -a",
				event->name);
		else if (no_merge && event->nr_counters > 1)
			choice->obstacle =
				ctx_printf(ctx, "the sum of %s over its PMUs", event->name);
	}
}

/* What a group of metrics has that cannot be counted is left out, unless that is everything. */
static void catalog_add_choices(struct catalog *catalog, struct plan_spec *spec)
{
	bool on_cpus = catalog_counts_on_cpus(catalog, spec);
	struct context *ctx = catalog->facts.ctx;
	struct metric_needs *needs = NULL;
	const struct choice *blamed = NULL, *partial = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < catalog->nr_choices; i++) {
		struct choice *choice = &catalog->choices[i];

		choice_check_events(ctx, choice, on_cpus, spec->no_merge);
		if (!choice->obstacle) {
			strvec_add(ctx, &spec->metrics, choice->definition);
			PUSH(ctx, needs, nr, choice->needs);
			if (choice->lacks_latency && !partial)
				partial = choice;
		} else if (!blamed || choice->is_named) {
			blamed = choice;
		}
	}
	if (blamed && (blamed->is_named || !nr))
		ctx_fail(ctx, -EINVAL, "cannot count %s: it needs %s", blamed->entry->name,
			 blamed->obstacle);
	else if (blamed)
		ctx_note(ctx, "%zu of the %zu metrics cannot be counted: %s needs %s",
			 catalog->nr_choices - nr, catalog->nr_choices, blamed->entry->name,
			 blamed->obstacle);
	if (partial)
		ctx_note(
			ctx,
			"%s needs a retirement latency that the tables lack: it is taken as 0, as by perf, and such metrics are marked partial",
			partial->entry->name);
	if (!ctx_error(ctx))
		metric_events_add(ctx, spec, needs, nr);
}

/**
 * catalog_plan() - add the metrics that @spec names, and their events, to it
 *
 * The definitions that @spec has already come last, with numbers for their facts about the machine.
 *
 * Return: 0 or a negative errno.
 */
int catalog_plan(struct context *ctx, struct plan_spec *spec)
{
	const struct strvec *lists = &spec->metric_names;
	struct catalog catalog = { .facts = { .ctx = ctx, .spec = spec } };
	const struct strvec own = spec->metrics;

	spec->metrics = (struct strvec){};
	if (lists->nr && catalog_init(ctx, &catalog)) {
		for (size_t i = 0; i < lists->nr; i++)
			catalog_take_list(&catalog, lists->item[i]);
		for (size_t i = 0; i < catalog.nr_choices && !ctx_error(ctx); i++)
			catalog_resolve(&catalog, &catalog.choices[i]);
		if (!ctx_error(ctx))
			catalog_add_choices(&catalog, spec);
	}
	for (size_t i = 0; i < own.nr; i++) {
		size_t length = strcspn(own.item[i], "=");

		strvec_add(ctx, &spec->metrics,
			   ctx_printf(ctx, "%.*s%s", (int)length, own.item[i],
				      facts_expand(&catalog.facts, own.item[i] + length)));
	}
	return ctx_error(ctx);
}
