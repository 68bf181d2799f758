// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Named metrics, from perf's tables or built in. Each becomes a definition that needs nothing but
 * counted events, so that whoever reads a kept group or a raw file needs no tables.
 */
#include <strings.h>

#include "lib/plan/group_request.h"
#include "report/catalog.h"
#include "report/derived.h"
#include "report/facts.h"
#include "report/formula.h"
#include "report/metric_events.h"

/* A word of some metric, and the event that it names. */
struct lookup {
	const char *word;
	const char *pmu;
	struct event event; /* without a name if there is none */
};

struct choice {
	const struct table *table;
	const struct table_entry *entry;
	bool is_named; /* by itself, and not by a group */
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

		text = *expanded = *expanded ?: facts_expand(&catalog->facts, entry->name, text);
	}
	return formula_refer(&catalog->parser, text, 0);
}

static unsigned int catalog_add_event(struct catalog *catalog, const char *word)
{
	struct lookup lookup = { .word = word, .pmu = catalog->current->entry->pmu };
	struct formula_parser *parser = &catalog->parser;
	struct context *ctx = parser->cursor.ctx;
	const struct event *event;
	size_t index = 0;
	unsigned int step;

	while (index < catalog->nr_lookups && !(streq(catalog->lookups[index].word, word) &&
						streq(catalog->lookups[index].pmu, lookup.pmu)))
		index++;
	if (index == catalog->nr_lookups) {
		if (!facts_find_event(ctx, word, lookup.pmu, &lookup.event))
			lookup.event.name = NULL;
		PUSH(ctx, catalog->lookups, catalog->nr_lookups, lookup);
	}
	if (ctx_error(ctx) || !catalog->lookups[index].event.name)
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
	const char *start = parser->cursor.at, *pmu = catalog->current->entry->pmu;
	const char *word = formula_take_word(&parser->cursor, FORMULA_NAME_ENDS);
	unsigned int step = 0;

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
	strbuf_printf(text, namesakes > 1 && *choice->entry->pmu ? "%s [%s]" : "%s",
		      choice->entry->name, choice->entry->pmu);
}

/* Gives @choice its definition and its events, or an obstacle. */
static void catalog_resolve(struct catalog *catalog, struct choice *choice)
{
	struct formula_parser *parser = &catalog->parser;
	struct context *ctx = catalog->facts.ctx;
	struct strbuf text = STRBUF(ctx);

	catalog->current = choice;
	*parser = (struct formula_parser){ .cursor.ctx = ctx, .take_name = catalog_take_name };
	if (formula_finish(parser, catalog_refer(catalog, choice->entry)) && !ctx_error(ctx))
		choice->obstacle =
			ctx_printf(ctx, "%s, which this machine lacks",
				   formula_take_word(&parser->cursor, FORMULA_NAME_ENDS));
	if (ctx_error(ctx)) {
		struct message why = *ctx_message(ctx);

		ctx_forgive(ctx);
		choice->obstacle = ctx_printf(ctx, "a formula that can be read, not %s", why.text);
	}
	if (choice->obstacle)
		return;
	for (size_t i = 0; i < parser->formula.nr; i++) {
		const struct step *step = &parser->formula.steps[i];

		if (step->op == STEP_INPUT && step->uses)
			PUSH(ctx, choice->needs.events, choice->needs.nr,
			     catalog->lookups[step->input].event);
	}
	choice->needs.apart = streq(choice->entry->constraint, "NO_GROUP_EVENTS");
	choice_write_name(&text, choice);
	strbuf_char(&text, '=');
	formula_write(&text, &parser->formula);
	if (*choice->entry->scale_unit)
		strbuf_printf(&text, ";%s", choice->entry->scale_unit);
	choice->definition = strbuf_finish(&text);
	ctx_release(parser->formula.steps);
}

/* Returns false after a failure. */
static bool catalog_init(struct context *ctx, struct catalog *catalog)
{
	catalog->tables[0] = tables_get(ctx)->metrics;
	catalog->tables[1] = derived_metrics(ctx);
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

/* Chooses the metrics of @table that are called @name, or are in it. Returns whether any is. */
static bool catalog_choose(struct catalog *catalog, const struct table *table, const char *name)
{
	bool any = false;

	for (const struct table_entry *entry = table->entry; entry < table->entry + table->nr;
	     entry++) {
		struct choice choice = { table, entry, .is_named = !strcasecmp(entry->name, name) };
		size_t i = 0;

		if (!choice.is_named && !list_has(entry->groups, name) && !streq(name, "all"))
			continue;
		any = true;
		/* Some tables have a metric twice. */
		while (i < catalog->nr_choices &&
		       !(streq(catalog->choices[i].entry->name, entry->name) &&
			 streq(catalog->choices[i].entry->pmu, entry->pmu)))
			i++;
		if (i < catalog->nr_choices)
			catalog->choices[i].is_named |= choice.is_named;
		else
			PUSH(catalog->facts.ctx, catalog->choices, catalog->nr_choices, choice);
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

		cursor.at += strspn(cursor.at, ", \t");
		name = ctx_strndup(cursor.ctx, cursor.at, strcspn(cursor.at, ", \t"));
		if (!catalog_choose(catalog, &catalog->tables[0], name) &&
		    !catalog_choose(catalog, &catalog->tables[1], name))
			catalog_fail_unknown(catalog, &cursor, name);
		cursor.at += strlen(name);
	} while (cursor.at[strspn(cursor.at, ", \t")] && !ctx_error(cursor.ctx));
}

/* Whether @spec will count on CPUs: a command does if it has only the events of packages. */
static bool catalog_counts_on_cpus(const struct catalog *catalog, const struct plan_spec *spec)
{
	if (!spec->command || spec->split)
		return spec->target == PERFGROUP_TARGET_CPUS && !spec->split;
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
	const struct choice *blamed = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < catalog->nr_choices; i++) {
		struct choice *choice = &catalog->choices[i];

		choice_check_events(ctx, choice, on_cpus, spec->no_merge);
		if (!choice->obstacle) {
			strvec_add(ctx, &spec->metrics, choice->definition);
			PUSH(ctx, needs, nr, choice->needs);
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
	if (!ctx_error(ctx))
		metric_events_add(ctx, spec, needs, nr);
}

/**
 * catalog_plan() - add named metrics and their events to @spec, whose target is set
 * @lists: each has names of metrics, or of groups of them, with commas between
 *
 * The definitions that @spec has already come last, with numbers for their facts about the machine.
 *
 * Return: 0 or a negative errno.
 */
int catalog_plan(struct context *ctx, struct plan_spec *spec, const struct strvec *lists)
{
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
		const char *name = ctx_strndup(ctx, own.item[i], length);

		strvec_add(ctx, &spec->metrics,
			   ctx_printf(ctx, "%s%s", name,
				      facts_expand(&catalog.facts, name, own.item[i] + length)));
	}
	return ctx_error(ctx);
}
