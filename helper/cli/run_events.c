// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup events */
#include <fnmatch.h>
#include <inttypes.h>

#include "lib/event/builtin.h"
#include "format/output.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"
#include "cli/subcommands.h"

static void encode(struct text *text, const struct event *event, const struct counter *counter)
{
	text_string(text, "{\"event\":");
	text_json(text, event->name);
	text_string(text, ",\"pmu\":");
	text_json(text, counter->pmu);
	text_printf(text,
		    ",\"type\":%u,\"config\":\"0x%" PRIx64 "\",\"config1\":\"0x%" PRIx64
		    "\",\"config2\":\"0x%" PRIx64 "\",\"cpus\":",
		    counter->type, counter->config[0], counter->config[1], counter->config[2]);
	text_json(text, counter->cpus);
	text_printf(text, ",\"scale\":%.17g,\"unit\":", counter->scale);
	text_json(text, counter->unit);
	text_printf(text, ",\"level\":%s,\"per_pkg\":%s,\"bp_type\":%u,\"flags\":%u}\n",
		    counter->level ? "true" : "false", counter->per_package ? "true" : "false",
		    counter->bp_type, event->flags);
}

static void list(struct text *text, struct words names, const char *kind, const char *pattern)
{
	for (size_t i = 0; i < names.nr; i++) {
		size_t start = text->length;

		if (!strcasestr(names.word[i], pattern) &&
		    fnmatch(pattern, names.word[i], FNM_CASEFOLD))
			continue;
		text_escaped(text, names.word[i], ESCAPE_TERMINAL);
		text_align(text, start, -50);
		text_printf(text, " %s\n", kind);
	}
}

static void list_all(struct text *text, const char *pattern)
{
	struct words builtin = {}, aliases = {}, vendor = {}, pmus = pmu_list();

	builtin_list(&builtin);
	list(text, builtin, "generic", pattern);
	for (size_t i = 0; i < pmus.nr; i++) {
		struct words own = pmu_list_aliases(pmus.word[i]);

		for (size_t j = 0; j < own.nr; j++)
			words_add(&aliases, xprintf("%s/%s/", pmus.word[i], own.word[j]));
	}
	list(text, aliases, "sysfs", pattern);
	vendor_list(&vendor);
	list(text, vendor, "vendor", pattern);
	list(text, resolve_tracepoints("*", "*"), "tracepoint", pattern);
}

int run_events(const struct options *options)
{
	struct events events = {};
	struct text text = {};

	if (options->encode)
		events_parse(&events, options_operand(options, "the expression"));
	else
		list_all(&text,
			 options->operands.nr ? options_operand(options, "the pattern") : "");
	for (const struct event *event = events.event; event && event < events.event + events.nr;
	     event++) {
		for (size_t i = 0; i < event->nr_counters; i++)
			encode(&text, event, &event->counters[i]);
	}
	if (!text.length)
		note("no event matches");
	output_print(&text);
	return 0;
}
