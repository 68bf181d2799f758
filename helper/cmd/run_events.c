// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup events */
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <strings.h>
#include <unistd.h>

#include "cmd/option_parser.h"
#include "cmd/subcommands.h"
#include "event/builtin.h"
#include "event/encode.h"
#include "event/parse.h"
#include "event/pmu.h"
#include "event/probe.h"
#include "event/resctrl.h"
#include "event/resolve.h"
#include "event/tables.h"
#include "event/vendor.h"
#include "plan/catalog.h"
#include "metric/ratio.h"

static void print_encoding(struct strbuf *text, const struct event *event,
			   const struct counter *counter)
{
	strbuf_string(text, "{\"event\":");
	strbuf_json(text, event->name);
	strbuf_string(text, ",\"pmu\":");
	strbuf_json(text, counter->pmu);
	strbuf_printf(text,
		      ",\"type\":%u,\"config\":\"0x%" PRIx64 "\",\"config1\":\"0x%" PRIx64
		      "\",\"config2\":\"0x%" PRIx64 "\",\"cpus\":",
		      counter->type, counter->config[0], counter->config[1], counter->config[2]);
	strbuf_json(text, counter->chosen_cpus ?: counter->cpus);
	strbuf_printf(text, ",\"scale\":%.17g,\"unit\":", counter->scale);
	strbuf_json(text, counter->unit);
	strbuf_printf(text, ",\"level\":%s,\"per_pkg\":%s,\"bp_type\":%u,\"flags\":%u}\n",
		      counter->level ? "true" : "false", counter->per_package ? "true" : "false",
		      counter->bp_type, event->flags);
}

#define NAME_WIDTH 50
#define INDENT "    "
#define WRAP_WIDTH 80

/* What is listed: the names that match, and that this machine can count. */
struct listing {
	struct context *ctx;
	struct strbuf *text;
	const char *pattern;
	struct strvec pmus;
	bool wraps; /* on a terminal. In a pipe, an event is one line, for grep. */
	bool is_json;
};

static bool is_wanted(const struct listing *listing, const char *name)
{
	return strcasestr(name, listing->pattern) || !fnmatch(listing->pattern, name, FNM_CASEFOLD);
}

static void print_json_entry(struct strbuf *text, const char *name, const char *kind,
			     bool is_metric, const char *description)
{
	strbuf_printf(text, "%s\n{\"%sName\": ", text->length ? "," : "[",
		      is_metric ? "Metric" : "Event");
	strbuf_json(text, name);
	strbuf_string(text, ", \"EventType\": ");
	strbuf_json(text, kind);
	strbuf_string(text, ", \"BriefDescription\": ");
	strbuf_json(text, description);
	strbuf_char(text, '}');
}

static void print_entry(const struct listing *listing, const char *name, const char *kind,
			bool is_metric, const char *description)
{
	struct strbuf *text = listing->text;
	char *words = ctx_strdup(listing->ctx, description);
	size_t start = text->length, column = WRAP_WIDTH;

	if (listing->is_json)
		return print_json_entry(text, name, kind, is_metric, description);
	strbuf_escaped(text, name, ESCAPE_TERMINAL);
	strbuf_align(text, start, -NAME_WIDTH);
	strbuf_char(text, ' ');
	strbuf_escaped(text, kind, ESCAPE_TERMINAL);
	for (const char *word, *gap = "  "; (word = strsep(&words, " \t\r\n"));) {
		if (!*word)
			continue;
		column += 1 + strlen(word);
		if (listing->wraps && column >= WRAP_WIDTH) {
			gap = "\n" INDENT;
			column = strlen(INDENT) + strlen(word);
		}
		strbuf_string(text, gap);
		strbuf_escaped(text, word, ESCAPE_TERMINAL);
		gap = " ";
	}
	strbuf_char(text, '\n');
}

static bool has_generic(struct context *ctx, const struct counter *counter)
{
	return pmu_list_cores(ctx).nr && !probe_finds_missing(counter);
}

/* Whether each generic hardware event in @expression is supported, by one type of core at least. */
static bool has_events(struct context *ctx, const char *expression)
{
	struct events events = {};
	bool all = !events_parse(ctx, &events, expression);

	for (size_t i = 0; all && i < events.nr; i++) {
		const struct event *event = &events.event[i];

		all = event->tool;
		for (size_t j = 0; !all && j < event->nr_counters; j++)
			all = (event->counters[j].type != PERF_TYPE_HARDWARE &&
			       event->counters[j].type != PERF_TYPE_HW_CACHE) ||
			      has_generic(ctx, &event->counters[j]);
	}
	return all;
}

static bool has_vendor(struct context *ctx, const char *name)
{
	struct counter counter;

	return vendor_find(name, &counter) &&
	       (counter.type != PERF_TYPE_RAW || pmu_list_cores(ctx).nr);
}

static void list_names(const struct listing *listing, struct strvec names, const char *kind,
		       bool (*has)(struct context *ctx, const char *name))
{
	for (size_t i = 0; i < names.nr; i++) {
		if (is_wanted(listing, names.item[i]) && (!has || has(listing->ctx, names.item[i])))
			print_entry(listing, names.item[i], kind, false, "");
	}
}

static bool can_encode(struct context *ctx, const char *pmu, const char *name)
{
	int error;

	if (ctx_error(ctx))
		return false;
	error = pmu_encode_alias(ctx, pmu, name, &(struct counter){});
	ctx_clear_unless_oom(ctx);
	return !error;
}

static void list_aliases(const struct listing *listing, const char *pmu)
{
	struct context *ctx = listing->ctx;
	struct strvec aliases = pmu_list_aliases(ctx, pmu);

	for (size_t i = 0; i < aliases.nr; i++) {
		const char *parameters = pmu_alias_parameters(ctx, pmu, aliases.item[i]);
		const char *name = ctx_printf(ctx, "%s/%s%s/", pmu, aliases.item[i], parameters);

		if (is_wanted(listing, name) &&
		    (*parameters || can_encode(ctx, pmu, aliases.item[i])))
			print_entry(listing, name, "sysfs", false, "");
	}
}

/* One box of a kind stands for all. */
static bool has_table_event(const struct listing *listing, const struct table_entry *entry)
{
	for (size_t i = 0; i < listing->pmus.nr; i++) {
		if (pmu_is_for(listing->ctx, listing->pmus.item[i], entry))
			return can_encode(listing->ctx, listing->pmus.item[i], entry->name);
	}
	return false;
}

/* Whether "stat -a -M" takes it. */
static bool has_metric(const struct listing *listing, const struct table_entry *entry)
{
	struct plan_spec spec = {};
	struct context *ctx = listing->ctx;
	bool all;

	if (ctx_error(ctx))
		return false;
	strvec_add(ctx, &spec.metric_names, entry->name);
	all = !catalog_plan(ctx, &spec);
	for (size_t i = 0; all && i < spec.expressions.nr; i++)
		all = has_events(ctx, spec.expressions.item[i]);
	ctx_clear_unless_oom(ctx);
	return all;
}

/* A metric of the tables hides a built-in one of its name. */
static bool has_builtin_metric(const struct listing *listing, const struct table_entry *entry)
{
	const struct table *metrics = &tables_get(listing->ctx)->metrics;

	for (size_t i = 0; i < metrics->nr; i++) {
		if (!strcasecmp(metrics->entry[i].name, entry->name))
			return false;
	}
	return has_metric(listing, entry);
}

static void list_table(const struct listing *listing, const struct table *table, const char *kind,
		       bool (*has)(const struct listing *listing, const struct table_entry *entry))
{
	struct context *ctx = listing->ctx;

	for (size_t i = 0; i < table->nr; i++) {
		const struct table_entry *entry = &table->entry[i];
		const char *about = *entry->groups ? ctx_printf(ctx, "[%s] %s", entry->groups,
								entry->description) :
						     entry->description;

		if ((is_wanted(listing, entry->name) || is_wanted(listing, about)) &&
		    has(listing, entry))
			print_entry(listing, entry->name,
				    *entry->pmu ? ctx_printf(ctx, "%s (%s)", kind, entry->pmu) :
						  kind,
				    has != has_table_event, about);
	}
}

static void list_resctrl(const struct listing *listing)
{
	static const char *const about[NR_RESCTRL_TOOLS] = {
		"Bytes held in the last-level cache; only for stat.",
		"Bytes moved to and from memory; only for stat.",
		"The part of mbm_total_bytes that stays within its NUMA node; only for stat.",
	};

	for (enum event_tool tool = TOOL_LLC_OCCUPANCY; tool_is_resctrl(tool); tool++) {
		const char *why = resctrl_why_not(listing->ctx, tool), *name = resctrl_file(tool);

		if (!why && (is_wanted(listing, name) || is_wanted(listing, "resctrl")))
			print_entry(listing, name, "resctrl", false,
				    about[tool - TOOL_LLC_OCCUPANCY]);
		else if (why && streq(listing->pattern, name))
			ctx_note(listing->ctx, "%s cannot be counted: %s", name, why);
	}
}

static void list_all(struct context *ctx, struct strbuf *text, const char *pattern, bool is_json)
{
	struct listing listing = {
		ctx, text, pattern, pmu_list(ctx), isatty(STDOUT_FILENO), is_json
	};
	const struct tables *tables = tables_get(ctx);
	struct table metrics = ratios_as_table(ctx);
	struct strvec generic = {}, tools = {}, vendor = {};

	builtin_list(ctx, &generic);
	list_names(&listing, generic, "generic", has_events);
	builtin_list_tools(ctx, &tools);
	list_names(&listing, tools, "tool", NULL);
	list_resctrl(&listing);
	for (size_t i = 0; i < listing.pmus.nr; i++)
		list_aliases(&listing, listing.pmus.item[i]);
	list_table(&listing, &tables->events, "vendor", has_table_event);
	if (tables->missing)
		vendor_list(ctx, &vendor, true);
	list_names(&listing, vendor, "vendor", has_vendor);
	list_table(&listing, &tables->metrics, "metric", has_metric);
	list_table(&listing, &metrics, "metric", has_builtin_metric);
	list_names(&listing, resolve_tracepoints(ctx, "*", "*"), "tracepoint", NULL);
	if (is_json)
		strbuf_string(text, text->length ? "\n]\n" : "[]\n");
	if (tables->missing && pmu_list_cores(ctx).nr)
		ctx_note(ctx, "%s", tables->missing);
}

int run_events(struct context *ctx, const struct options *options)
{
	struct events events = {};
	struct strbuf text = STRBUF(ctx);

	if (options->encode)
		events_parse(ctx, &events, options_operand(ctx, options, "the expression"));
	else
		list_all(ctx, &text,
			 options->operands.nr ? options_operand(ctx, options, "the pattern") : "",
			 options->lists_json);
	for (const struct event *event = events.event; event && event < events.event + events.nr;
	     event++) {
		/* perf's number for its tool events, which the kernel never sees. */
		struct counter tool = { "tool", 0xfffffffe, .config = { event->tool }, .scale = 1,
					.unit = "ns" };

		if (tool_is_resctrl(event->tool)) {
			tool.pmu = "resctrl";
			tool.unit = "bytes";
			tool.level = event->tool == TOOL_LLC_OCCUPANCY;
		}
		if (event->tool)
			print_encoding(&text, event, &tool);
		for (size_t i = 0; i < event->nr_counters; i++)
			print_encoding(&text, event, &event->counters[i]);
	}
	if (!text.length)
		ctx_note(ctx, "no event matches");
	outlet_print(&text);
	return 0;
}
