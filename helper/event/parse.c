// SPDX-License-Identifier: LGPL-2.1-or-later
/* The grammar of event expressions, which is that of perf's -e. */
#include <ctype.h>
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <strings.h>

#include "event/builtin.h"
#include "event/parse.h"
#include "event/pmu.h"
#include "event/resolve.h"
#include "event/tables.h"
#include "event/vendor.h"
#include "util/files.h"

#define BASIC_MODIFIERS "ukhGHDS"
#define MODIFIERS BASIC_MODIFIERS "WpPb" /* counting ignores the last three */
#define REFUSED_MODIFIERS "IeR"
#define NAME_ENDS ",{}:/ \t"

static bool skip_char(struct cursor *cursor, char c)
{
	if (*cursor->at != c)
		return false;
	cursor->at++;
	return true;
}

static void skip_blanks(struct cursor *cursor)
{
	cursor->at += strspn(cursor->at, " \t");
}

static char *take_until(struct cursor *cursor, const char *ends)
{
	size_t length = strcspn(cursor->at, ends);

	cursor->at += length;
	return ctx_strndup(cursor->ctx, cursor->at - length, length);
}

/* As perf has it: naming some of u, k and h, or one of G and H, excludes the rest. */
static void apply_modifiers(struct event *event, const char *letters)
{
	static const struct {
		char letter;
		const char *family;
		uint32_t excludes;
	} levels[] = {
		{ 'u', "ukh", PERFGROUP_MEMBER_EXCLUDE_USER },
		{ 'k', "ukh", PERFGROUP_MEMBER_EXCLUDE_KERNEL },
		{ 'h', "ukh", PERFGROUP_MEMBER_EXCLUDE_HV },
		{ 'G', "GH", PERFGROUP_MEMBER_EXCLUDE_GUEST },
		{ 'H', "GH", PERFGROUP_MEMBER_EXCLUDE_HOST },
	};

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		uint32_t family = 0;

		if (!strchr(letters, levels[i].letter))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(levels); j++)
			family |= streq(levels[j].family, levels[i].family) ? levels[j].excludes :
									      0;
		if (!(event->named & family))
			event->flags |= family;
		event->named |= levels[i].excludes;
		event->flags &= ~event->named;
	}
	if (strchr(letters, 'D'))
		event->flags |= PERFGROUP_MEMBER_PINNED;
	event->sampled |= strchr(letters, 'S') != NULL;
	event->weak |= strchr(letters, 'W') != NULL;
}

static const char *why_not_modifier(char letter)
{
	switch (letter) {
	case 'I':
		return "cannot be counted: perf leaves out the idle task only from samples";
	case 'e':
		return "is not supported: to keep a group on the PMU, pin it with :D";
	case 'R':
		return "cannot be counted: retirement latency is sampled, by 'perf record -W'";
	default:
		return "is not one of the modifiers " MODIFIERS;
	}
}

static const char *take_modifiers(struct cursor *cursor, bool colon_is_optional)
{
	bool colon = skip_char(cursor, ':');
	const char *start = cursor->at;
	char *letters = colon || colon_is_optional ? take_until(cursor, NAME_ENDS) : "";
	size_t good = strspn(letters, MODIFIERS);

	if (letters[good] || (colon && !good))
		cursor_fail(cursor, start + good, "'%.1s' %s", letters + good,
			    why_not_modifier(letters[good]));
	return letters;
}

static struct terms take_terms(struct cursor *cursor)
{
	const char *open = cursor->at;
	struct terms terms = {};

	if (!skip_char(cursor, '/') || skip_char(cursor, '/'))
		return terms;
	do {
		struct term *term = APPEND(cursor->ctx, terms.term, terms.nr);

		if (!term)
			return terms;
		skip_blanks(cursor);
		term->at = cursor->at;
		term->name = take_until(cursor, ",/={} \t");
		if (!*term->name && *cursor->at)
			cursor_fail(cursor, term->at, "a term is missing");
		if (skip_char(cursor, '=')) {
			bool quoted = skip_char(cursor, '\'');

			term->value = take_until(cursor, quoted ? "'" : ",/");
			if (quoted && !skip_char(cursor, '\''))
				cursor_fail(cursor, term->at, "the quote is not closed");
		}
		skip_blanks(cursor);
	} while (skip_char(cursor, ','));
	if (!skip_char(cursor, '/'))
		cursor_fail(cursor, open, "this '/' is not closed");
	return terms;
}

static uint64_t take_number(struct cursor *cursor, const char *what)
{
	struct term term = { .name = what, .at = cursor->at };

	term.value = take_until(cursor, NAME_ENDS);
	return term_number(cursor, &term);
}

/* After "mem:": ADDRESS[/LENGTH][:rwx][/TERMS/] */
static void take_breakpoint(struct cursor *cursor, struct event *event, struct terms *terms)
{
	struct counter *counter = APPEND(cursor->ctx, event->counters, event->nr_counters);
	const char *start = cursor->at;
	uint64_t length = 0;

	if (!counter)
		return;
	*counter =
		(struct counter){ .pmu = "breakpoint", .type = PERF_TYPE_BREAKPOINT, .scale = 1 };
	counter->config[1] = take_number(cursor, "a breakpoint's address");
	if (*cursor->at == '/' && isdigit((unsigned char)cursor->at[1])) {
		cursor->at++;
		length = take_number(cursor, "a breakpoint's length");
		if (!length)
			cursor_fail(cursor, start, "a breakpoint's length cannot be 0");
	}
	if (*cursor->at == ':' && strspn(cursor->at + 1, "rwx")) {
		for (cursor->at++; *cursor->at && strchr("rwx", *cursor->at); cursor->at++)
			counter->bp_type |= *cursor->at == 'r' ? HW_BREAKPOINT_R :
					    *cursor->at == 'w' ? HW_BREAKPOINT_W :
								 HW_BREAKPOINT_X;
	}
	counter->bp_type = counter->bp_type ?: HW_BREAKPOINT_RW;
	if (counter->bp_type > HW_BREAKPOINT_X)
		cursor_fail(cursor, start, "a breakpoint is for x, or for r and w, not both");
	counter->config[2] = length ?: counter->bp_type == HW_BREAKPOINT_X ? sizeof(long) : 4;
	*terms = take_terms(cursor);
	terms_apply_common(cursor, terms, "a breakpoint", counter);
}

/* TYPE:CONFIG[/TERMS/], where @name is TYPE. Returns false if it is not of that form. */
static bool take_numbers(struct cursor *cursor, const char *name, struct event *event,
			 struct terms *terms)
{
	uint64_t type, config;

	if (!parse_u64(name, 0, &type) || type > UINT32_MAX || !skip_char(cursor, ':'))
		return false;
	config = take_number(cursor, "an event's config");
	*terms = take_terms(cursor);
	resolve_numbers(event, cursor, type, config, terms);
	return true;
}

static bool is_modifiers(const char *letters, const char *set)
{
	return strspn(letters, set) == strcspn(letters, NAME_ENDS);
}

/*
 * libpfm4's names have colons of their own, so modifiers are whatever is left at the end. Those
 * beyond the basic ones are also unit masks, as in L2_LINES_IN:I, and are tried as such first.
 */
static bool take_libpfm(struct cursor *cursor, const char *start, struct event *event)
{
	char *name = ctx_strndup(cursor->ctx, start, strcspn(start, ",{}/ \t")),
	     *last = strrchr(name, ':');

	if (last && last[1] && is_modifiers(last + 1, MODIFIERS REFUSED_MODIFIERS) &&
	    (is_modifiers(last + 1, BASIC_MODIFIERS) || !vendor_find(name, &(struct counter){})))
		*last = '\0';
	if (!resolve_vendor(cursor->ctx, event, name))
		return false;
	cursor->at = start + strlen(name);
	return true;
}

/* Adds the vendor's names to @known. Fails if @name is one: then its unit masks were wrong. */
static void blame_unit_masks(const struct cursor *cursor, const char *at, const char *name,
			     struct strvec *known)
{
	struct strvec vendor = {};

	vendor_list(cursor->ctx, &vendor, false);
	for (size_t i = 0; i < vendor.nr && !ctx_error(cursor->ctx); i++) {
		const char *bare = strrchr(vendor.item[i], ':') + 1;

		if (!strcasecmp(name, bare))
			cursor_fail(cursor, at,
				    "%s needs unit masks that libpfm4 knows, as %s:MASK", bare,
				    bare);
		strvec_add(cursor->ctx, known, bare);
	}
}

/* Adds the tables' names to @known. Fails if @name is one, or looks like one of missing tables. */
static void blame_tables(const struct cursor *cursor, const char *at, const char *name,
			 struct strvec *known)
{
	const struct tables *tables = tables_get(cursor->ctx);

	for (size_t i = 0; i < tables->events.nr; i++) {
		const struct table_entry *entry = &tables->events.entry[i];

		if (!strcasecmp(name, entry->name))
			cursor_fail(
				cursor, at,
				"%s needs the %s PMU, which this kernel or virtual machine lacks",
				name, *entry->pmu ? entry->pmu : "core");
		strvec_add(cursor->ctx, known, entry->name);
	}
	for (size_t i = 0; i < tables->metrics.nr; i++) {
		if (!strcasecmp(name, tables->metrics.entry[i].name))
			cursor_fail(cursor, at, "%s is a metric: count it with -M", name);
	}
	if (!fnmatch("*.[co]", name, 0))
		cursor_fail(cursor, at, "a BPF program is not an event that can be counted");
	if (tables->missing && strchr(name, '.'))
		cursor_fail(cursor, at, "unknown event '%s'; %s", name, tables->missing);
}

static int fail_unknown_event(const struct cursor *cursor, const char *at, const char *name,
			      bool has_terms)
{
	struct strvec known = {}, pmus = pmu_list(cursor->ctx);

	builtin_list(cursor->ctx, &known);
	builtin_list_tools(cursor->ctx, &known);
	for (size_t i = 0; i < pmus.nr; i++) {
		struct strvec aliases = pmu_list_aliases(cursor->ctx, pmus.item[i]);

		for (size_t j = 0; j < aliases.nr; j++)
			strvec_add(cursor->ctx, &known, aliases.item[j]);
		if (has_terms)
			strvec_add(cursor->ctx, &known, pmus.item[i]);
	}
	blame_tables(cursor, at, name, &known);
	if (!has_terms)
		blame_unit_masks(cursor, at, name, &known);
	return cursor_fail_unknown(cursor, at, has_terms ? "PMU or event" : "event", name, &known);
}

/* As perf names them: "uncore_imc_0/cas_count_read/", "cpu_core/cycles/" or "name [pmu]". */
static const char *counter_name(struct context *ctx, const char *name,
				const struct counter *counter)
{
	const char *terms = strchr(name, '/'), *head = ctx_strndup(ctx, name, strcspn(name, "/"));
	size_t length = strcspn(name, ":");

	/* The terms follow an event, as in "cycles/period=9/", or else a pattern for PMUs. */
	if (terms && !pmu_match(ctx, head).nr)
		return ctx_printf(ctx, "%s/%s%s%s", counter->pmu, head, terms[1] == '/' ? "" : ",",
				  terms + 1);
	if (terms)
		return ctx_printf(ctx, "%s%s", counter->pmu, terms);
	if (counter->hybrid)
		return ctx_printf(ctx, "%s/%.*s/%s", counter->pmu, (int)length, name,
				  name + length + !!name[length]);
	return ctx_printf(ctx, "%s [%s]", name, counter->pmu);
}

/**
 * events_add_unmerged() - append an event for each of @event's counters, named after its PMU
 */
void events_add_unmerged(struct context *ctx, struct events *events, const struct event *event)
{
	for (size_t i = 0; i < event->nr_counters; i++) {
		struct event part = *event;

		part.counters += i;
		part.nr_counters = 1;
		part.name = counter_name(ctx, event->name, part.counters);
		PUSH(ctx, events->event, events->nr, part);
	}
}

/* A name that unlike PMUs have is an event for each kind of them, such as "clockticks [cpu]". */
static void add_event_per_kind(struct context *ctx, struct events *events,
			       const struct event *event)
{
	struct strvec kinds = {};

	for (size_t i = 0; i < event->nr_counters; i++)
		strvec_add(ctx, &kinds,
			   event->nr_counters > 1 ? pmu_kind(ctx, &event->counters[i], NULL, 0) :
						    "");
	for (size_t first = 0; first < kinds.nr; first++) {
		const char *kind = kinds.item[first];
		struct event part = *event;

		if (strvec_has(&(struct strvec){ kinds.item, first }, kind))
			continue;
		part.counters = NULL;
		part.nr_counters = 0;
		for (size_t i = first; i < kinds.nr; i++) {
			if (streq(kinds.item[i], kind))
				PUSH(ctx, part.counters, part.nr_counters, event->counters[i]);
		}
		if (part.nr_counters && part.nr_counters < event->nr_counters)
			part.name = ctx_printf(ctx, "%s [%s]", event->name,
					       pmu_kind(ctx, part.counters, part.counters,
							part.nr_counters));
		if (!ctx_error(ctx))
			PUSH(ctx, events->event, events->nr, part);
	}
}

static bool is_of_core(const struct counter *counter, const void *unused)
{
	return !counter_is_shared(counter);
}

static int finish_event(struct context *ctx, struct events *events, struct event *event,
			const struct terms *terms, const char *modifiers)
{
	const char *own_name = NULL;

	for (size_t i = 0; i < terms->nr; i++) {
		if (streq(terms->term[i].name, "name"))
			own_name = terms->term[i].value;
	}
	event->name = own_name ?: event->name;
	apply_modifiers(event, modifiers);
	event->list = events->nr_lists;
	if (events->for_tasks)
		event_keep_counters(event, is_of_core, NULL);
	if (event->tool)
		PUSH(ctx, events->event, events->nr, *event);
	/* Under its plain name it would pass for the count of all cores, and enter their ratios. */
	else if (event->lacks_a_type && !own_name)
		events_add_unmerged(ctx, events, event);
	else if (!ctx_error(ctx))
		add_event_per_kind(ctx, events, event);
	return ctx_error(ctx);
}

/* After "system:". A pattern gives an event for each match. */
static int take_tracepoints(struct cursor *cursor, struct events *events, const char *start,
			    const char *system)
{
	char *name = take_until(cursor, NAME_ENDS);
	struct strvec found = resolve_tracepoints(cursor->ctx, system, name);
	const char *suffix = cursor->at, *modifiers;
	struct terms terms = take_terms(cursor);

	modifiers = take_modifiers(cursor, cursor->at != suffix);
	if (!found.nr)
		blame_unit_masks(cursor, start, system, &(struct strvec){});
	if (!tracefs_events(cursor->ctx))
		return cursor_fail(
			cursor, start,
			"tracepoints need tracefs: be root, and 'mount -t tracefs nodev /sys/kernel/tracing'");
	if (!found.nr) {
		found = resolve_tracepoints(cursor->ctx, "*", "*");
		return cursor_fail_unknown(cursor, start, "tracepoint",
					   ctx_printf(cursor->ctx, "%s:%s", system, name), &found);
	}
	for (size_t i = 0; i < found.nr; i++) {
		struct event event = {
			.name = ctx_printf(cursor->ctx, "%s%.*s", found.item[i],
					   (int)(cursor->at - suffix), suffix),
		};

		if (resolve_tracepoint(cursor->ctx, &event, found.item[i]))
			break;
		terms_apply_common(cursor, &terms, "a tracepoint", event.counters);
		finish_event(cursor->ctx, events, &event, &terms, modifiers);
	}
	return ctx_error(cursor->ctx);
}

/* Whether what follows a name makes it a tracepoint, or one of libpfm4's with masks. */
static bool has_more_parts(const char *rest)
{
	return *rest == ':' && (!is_modifiers(rest + 1, MODIFIERS REFUSED_MODIFIERS) ||
				rest[1 + strcspn(rest + 1, NAME_ENDS)] == ':');
}

/* Tries perf's tables, then libpfm4. Names with masks are libpfm4's alone. */
static bool take_vendor(struct cursor *cursor, const struct cursor *at_name, const char *name,
			const struct terms *terms, struct event *event)
{
	bool has_terms = cursor->at[-1] == '/';

	if (!has_terms && has_more_parts(cursor->at))
		return take_libpfm(cursor, at_name->at, event) ||
		       (strchr(name, '.') && resolve_table_name(event, at_name, name, terms));
	return resolve_table_name(event, at_name, name, terms) ||
	       (!has_terms && take_libpfm(cursor, at_name->at, event));
}

/* The name of a tracepoint, such as probe:up, can look like modifiers. */
static bool is_tracepoint(struct cursor cursor, const char *system)
{
	if (has_more_parts(cursor.at))
		return true;
	return skip_char(&cursor, ':') &&
	       resolve_tracepoints(cursor.ctx, system, take_until(&cursor, NAME_ENDS)).nr;
}

static int take_event(struct cursor *cursor, struct events *events)
{
	struct cursor at_name = *cursor;
	const char *start = cursor->at, *modifiers;
	char *name = take_until(cursor, NAME_ENDS);
	bool has_terms = *cursor->at == '/';
	struct terms terms = take_terms(cursor);
	struct event event = {};

	if (!*name)
		return cursor_fail(cursor, start, "an event is missing");
	if (streq(name, "mem") && !has_terms && skip_char(cursor, ':')) {
		take_breakpoint(cursor, &event, &terms);
	} else if (!(has_terms ? resolve_pmu(&event, cursor, name, &terms) :
				 take_numbers(cursor, name, &event, &terms)) &&
		   !resolve_name(&event, &at_name, name, &terms) &&
		   !take_vendor(cursor, &at_name, name, &terms, &event)) {
		if (has_terms || !is_tracepoint(*cursor, name))
			return fail_unknown_event(cursor, start, name, has_terms);
		cursor->at++;
		return take_tracepoints(cursor, events, start, name);
	}
	modifiers = take_modifiers(cursor, cursor->at[-1] == '/');
	event.name = ctx_strndup(cursor->ctx, start, cursor->at - start);
	return finish_event(cursor->ctx, events, &event, &terms, modifiers);
}

/*
 * A group is sampled if it has :S and its first event has a period. Other periods are dropped.
 * As in perf, a slots event that leads topdown events passes that role on to the second.
 */
static void settle_group(const struct cursor *cursor, const char *start, struct event *first,
			 size_t nr)
{
	bool asked = false, weak = false, sampled;
	const struct event *trigger = first;

	for (size_t i = 0; i < nr; i++) {
		asked |= first[i].sampled;
		weak |= first[i].weak;
		if (i && event_topdown_role(&first[i]) == TOPDOWN_FOLLOWS && !first->tool &&
		    first->counters->is_slots && !first->counters->period)
			trigger = first + 1;
	}
	sampled = asked && !trigger->tool && trigger->counters->period;
	for (size_t i = 0; i < nr; i++) {
		first[i].sampled = sampled;
		first[i].weak = weak;
		for (size_t j = 0; j < first[i].nr_counters && (&first[i] != trigger || !sampled);
		     j++)
			first[i].counters[j].period = 0;
		if (sampled && first[i].tool)
			cursor_fail(cursor, start, "%s cannot be in a group with :S",
				    first[i].name);
		else if (sampled && event_topdown_role(&first[i]) == TOPDOWN_FOLLOWS &&
			 (trigger->counters->is_slots || trigger->counters->needs_slots))
			cursor_fail(
				cursor, start,
				"%s cannot trigger samples of topdown events: give the period to an event such as cycles",
				trigger->name);
	}
	if (asked && !sampled)
		ctx_note(
			cursor->ctx,
			"%s is counted, not sampled: :S needs a period on the first event, as in cycles/period=1000000/",
			first->name);
	if (sampled && trigger->nr_counters > 1)
		cursor_fail(cursor, start, "%s is on several PMUs: name one to sample on",
			    trigger->name);
}

static int take_group(struct cursor *cursor, struct events *events)
{
	const char *start = cursor->at, *modifiers;
	size_t first = events->nr, label = strcspn(start, NAME_ENDS);

	/* perf lets a name stand before the brace, and counting has no use for it. */
	if (start[label] == '{')
		cursor->at += label;
	if (!skip_char(cursor, '{')) {
		if (take_event(cursor, events))
			return ctx_error(cursor->ctx);
		for (size_t i = first; i < events->nr; i++) {
			events->event[i].group = events->nr_groups++;
			settle_group(cursor, start, &events->event[i], 1);
		}
		return ctx_error(cursor->ctx);
	}
	do {
		skip_blanks(cursor);
		if (*cursor->at == '{')
			return cursor_fail(cursor, cursor->at, "groups do not nest");
		if (take_event(cursor, events))
			return ctx_error(cursor->ctx);
		skip_blanks(cursor);
	} while (skip_char(cursor, ','));
	if (!skip_char(cursor, '}'))
		return cursor_fail(cursor, cursor->at, "expected ',' or '}'");
	modifiers = take_modifiers(cursor, false);
	for (size_t i = first; i < events->nr; i++) {
		apply_modifiers(&events->event[i], modifiers);
		events->event[i].brace_modes = modes_of(modifiers, strlen(modifiers));
		events->event[i].braced = true;
		events->event[i].pinned_group = events->event[first].flags &
						PERFGROUP_MEMBER_PINNED;
		events->event[i].group = events->nr_groups;
	}
	events->nr_groups++;
	settle_group(cursor, start, &events->event[first], events->nr - first);
	return ctx_error(cursor->ctx);
}

/**
 * events_parse() - append the events of an expression such as "{cycles,instructions}:u,cs"
 * @events: zeroed before the first call
 *
 * Return: 0 or a negative errno.
 */
int events_parse(struct context *ctx, struct events *events, const char *expression)
{
	struct cursor cursor = { .ctx = ctx, .text = expression, .at = expression };

	do {
		skip_blanks(&cursor);
		if (take_group(&cursor, events))
			return ctx_error(ctx);
		skip_blanks(&cursor);
	} while (skip_char(&cursor, ','));
	if (*cursor.at)
		return cursor_fail(&cursor, cursor.at, "expected ',' or the end");
	events->nr_lists++;
	return ctx_error(ctx);
}
