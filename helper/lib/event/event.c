// SPDX-License-Identifier: GPL-2.0-only
/* The grammar of -e. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <strings.h>

#include "lib/event/builtin.h"
#include "lib/util/files.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"

#define MODIFIERS "ukhGHDS"
#define PERF_ONLY_MODIFIERS "pPIWeb"
#define NAME_ENDS ",{}:/ \t"

static bool skip(struct cursor *cursor, char c)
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
	return xstrndup(cursor->at - length, length);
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
}

static const char *take_modifiers(struct cursor *cursor, bool colon_is_optional)
{
	bool colon = skip(cursor, ':');
	const char *start = cursor->at;
	char *letters = colon || colon_is_optional ? take_until(cursor, NAME_ENDS) : "";
	size_t good = strspn(letters, MODIFIERS);

	if (letters[good] || (colon && !good))
		cursor_die(cursor, start + good, "'%.1s' is not one of the modifiers " MODIFIERS,
			   letters + good);
	return letters;
}

static struct terms take_terms(struct cursor *cursor)
{
	const char *open = cursor->at;
	struct terms terms = {};

	if (!skip(cursor, '/') || skip(cursor, '/'))
		return terms;
	do {
		struct term *term = APPEND(terms.term, terms.nr);

		skip_blanks(cursor);
		term->at = cursor->at;
		term->name = take_until(cursor, ",/={} \t");
		if (!*term->name && *cursor->at)
			cursor_die(cursor, term->at, "a term is missing");
		if (skip(cursor, '=')) {
			bool quoted = skip(cursor, '\'');

			term->value = take_until(cursor, quoted ? "'" : ",/");
			if (quoted && !skip(cursor, '\''))
				cursor_die(cursor, term->at, "the quote is not closed");
		}
		skip_blanks(cursor);
	} while (skip(cursor, ','));
	if (!skip(cursor, '/'))
		cursor_die(cursor, open, "this '/' is not closed");
	return terms;
}

static uint64_t take_number(struct cursor *cursor, const char *what)
{
	struct term term = { .name = what, .at = cursor->at };

	term.value = take_until(cursor, NAME_ENDS);
	return term_number(cursor, &term);
}

/* After "mem:": ADDRESS[/LENGTH][:rwx] */
static void take_breakpoint(struct cursor *cursor, struct event *event)
{
	struct counter *counter = APPEND(event->counters, event->nr_counters);
	const char *start = cursor->at;
	uint64_t length = 0;

	*counter =
		(struct counter){ .pmu = "breakpoint", .type = PERF_TYPE_BREAKPOINT, .scale = 1 };
	counter->config[1] = take_number(cursor, "a breakpoint's address");
	if (skip(cursor, '/')) {
		length = take_number(cursor, "a breakpoint's length");
		if (!length)
			cursor_die(cursor, start, "a breakpoint's length cannot be 0");
	}
	if (*cursor->at == ':' && strspn(cursor->at + 1, "rwx")) {
		for (cursor->at++; *cursor->at && strchr("rwx", *cursor->at); cursor->at++)
			counter->bp_type |= *cursor->at == 'r' ? HW_BREAKPOINT_R :
					    *cursor->at == 'w' ? HW_BREAKPOINT_W :
								 HW_BREAKPOINT_X;
	}
	counter->bp_type = counter->bp_type ?: HW_BREAKPOINT_RW;
	if (counter->bp_type > HW_BREAKPOINT_X)
		cursor_die(cursor, start, "a breakpoint is for x, or for r and w, not both");
	counter->config[2] = length ?: counter->bp_type == HW_BREAKPOINT_X ? sizeof(long) : 4;
}

/* Vendors' names have colons of their own, so modifiers are whatever is left at the end. */
static bool take_vendor(struct cursor *cursor, const char *start, struct event *event)
{
	char *name = xstrndup(start, strcspn(start, ",{}/ \t")), *last = strrchr(name, ':');

	if (last && last[1] && !last[1 + strspn(last + 1, MODIFIERS)])
		*last = '\0';
	if (!resolve_vendor(event, name))
		return false;
	cursor->at = start + strlen(name);
	return true;
}

/* Adds the vendor's names to @known. If @name is one, what follows it must be at fault. */
static void blame_unit_masks(const struct cursor *cursor, const char *at, const char *name,
			     struct words *known)
{
	struct words vendor = {};

	vendor_list(&vendor);
	for (size_t i = 0; i < vendor.nr; i++) {
		const char *bare = strrchr(vendor.word[i], ':') + 1;

		if (!strcasecmp(name, bare))
			cursor_die(cursor, at, "%s needs unit masks that libpfm4 knows, as %s:MASK",
				   bare, bare);
		words_add(known, bare);
	}
}

static _Noreturn void die_unknown(const struct cursor *cursor, const char *at, const char *name,
				  bool has_terms)
{
	struct words known = {}, pmus = pmu_list();

	builtin_list(&known);
	for (size_t i = 0; i < pmus.nr; i++) {
		struct words aliases = pmu_list_aliases(pmus.word[i]);

		for (size_t j = 0; j < aliases.nr; j++)
			words_add(&known, aliases.word[j]);
		if (has_terms)
			words_add(&known, pmus.word[i]);
	}
	if (!has_terms)
		blame_unit_masks(cursor, at, name, &known);
	cursor_die_unknown(cursor, at, has_terms ? "PMU or event" : "event", name, &known);
}

static void finish_event(struct events *events, struct event *event, const struct terms *terms,
			 const char *modifiers)
{
	for (size_t i = 0; i < terms->nr; i++) {
		if (streq(terms->term[i].name, "name") && terms->term[i].value)
			event->name = terms->term[i].value;
	}
	apply_modifiers(event, modifiers);
	event->list = events->nr_lists;
	*APPEND(events->event, events->nr) = *event;
}

/* After "system:". A pattern gives an event for each match. */
static void take_tracepoints(struct cursor *cursor, struct events *events, const char *start,
			     const char *system)
{
	char *name = take_until(cursor, NAME_ENDS);
	struct words found = resolve_tracepoints(system, name);
	const char *suffix = cursor->at, *modifiers;
	struct terms terms = take_terms(cursor);

	modifiers = take_modifiers(cursor, cursor->at != suffix);
	if (!found.nr)
		blame_unit_masks(cursor, start, system, &(struct words){});
	if (!tracefs_events())
		cursor_die(
			cursor, start,
			"tracepoints need tracefs: be root, and 'mount -t tracefs nodev /sys/kernel/tracing'");
	if (!found.nr) {
		found = resolve_tracepoints("*", "*");
		cursor_die_unknown(cursor, start, "tracepoint", xprintf("%s:%s", system, name),
				   &found);
	}
	for (size_t i = 0; i < found.nr; i++) {
		struct event event = {
			.name = xprintf("%s%.*s", found.word[i], (int)(cursor->at - suffix),
					suffix),
		};

		resolve_tracepoint(&event, found.word[i]);
		for (size_t j = 0; j < terms.nr; j++) {
			if (!term_apply_common(cursor, &terms.term[j], event.counters))
				cursor_die(cursor, terms.term[j].at,
					   "a tracepoint takes name and period");
		}
		finish_event(events, &event, &terms, modifiers);
	}
}

static bool is_at_modifiers(const struct cursor *cursor)
{
	return strspn(cursor->at + 1, MODIFIERS PERF_ONLY_MODIFIERS) ==
	       strcspn(cursor->at + 1, NAME_ENDS);
}

static void take_event(struct cursor *cursor, struct events *events)
{
	struct cursor at_name = *cursor;
	const char *start = cursor->at, *modifiers;
	char *name = take_until(cursor, NAME_ENDS);
	bool has_terms = *cursor->at == '/';
	struct terms terms = take_terms(cursor);
	struct event event = {};

	if (!*name)
		cursor_die(cursor, start, "an event is missing");
	if (streq(name, "mem") && !has_terms && skip(cursor, ':')) {
		take_breakpoint(cursor, &event);
	} else if (!(has_terms && resolve_pmu(&event, cursor, name, &terms)) &&
		   !resolve_name(&event, &at_name, name, &terms) &&
		   !(!has_terms && take_vendor(cursor, start, &event))) {
		if (has_terms || *cursor->at != ':' || is_at_modifiers(cursor))
			die_unknown(cursor, start, name, has_terms);
		cursor->at++;
		take_tracepoints(cursor, events, start, name);
		return;
	}
	modifiers = take_modifiers(cursor, has_terms);
	event.name = xstrndup(start, cursor->at - start);
	finish_event(events, &event, &terms, modifiers);
}

static void check_sampling(const struct cursor *cursor, const char *start, struct event *first,
			   size_t nr)
{
	bool sampled = false;

	for (size_t i = 0; i < nr; i++)
		sampled |= first[i].sampled;
	for (size_t i = 0; i < nr; i++) {
		first[i].sampled = sampled;
		if (first[i].counters->period && (i || !sampled))
			cursor_die(cursor, start,
				   "a period is for the first event of a group with :S");
	}
	if (sampled && !first->counters->period)
		cursor_die(cursor, start,
			   ":S needs a period on the first event, as in cycles/period=1000000/");
	if (sampled && first->nr_counters > 1)
		cursor_die(cursor, start, "%s is on several PMUs: name one to sample on",
			   first->name);
}

static void take_group(struct cursor *cursor, struct events *events)
{
	const char *start = cursor->at, *modifiers;
	size_t first = events->nr;

	if (!skip(cursor, '{')) {
		take_event(cursor, events);
		for (size_t i = first; i < events->nr; i++) {
			events->event[i].group = events->nr_groups++;
			check_sampling(cursor, start, &events->event[i], 1);
		}
		return;
	}
	do {
		skip_blanks(cursor);
		if (*cursor->at == '{')
			cursor_die(cursor, cursor->at, "groups do not nest");
		take_event(cursor, events);
		skip_blanks(cursor);
	} while (skip(cursor, ','));
	if (!skip(cursor, '}'))
		cursor_die(cursor, cursor->at, "expected ',' or '}'");
	modifiers = take_modifiers(cursor, false);
	for (size_t i = first; i < events->nr; i++) {
		apply_modifiers(&events->event[i], modifiers);
		events->event[i].braced = true;
		events->event[i].pinned_group = events->event[first].flags &
						PERFGROUP_MEMBER_PINNED;
		events->event[i].group = events->nr_groups;
	}
	events->nr_groups++;
	check_sampling(cursor, start, &events->event[first], events->nr - first);
}

void events_parse(struct events *events, const char *expression)
{
	struct cursor cursor = { .text = expression, .at = expression };

	do {
		skip_blanks(&cursor);
		take_group(&cursor, events);
		skip_blanks(&cursor);
	} while (skip(&cursor, ','));
	if (*cursor.at)
		cursor_die(&cursor, cursor.at, "expected ',' or the end");
	events->nr_lists++;
}
