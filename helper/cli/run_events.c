// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup events */
#include <fnmatch.h>
#include <inttypes.h>

#include "cli/subcommands.h"
#include "lib/event/builtin.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"
#include "lib/event/vendor.h"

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
	strbuf_json(text, counter->cpus);
	strbuf_printf(text, ",\"scale\":%.17g,\"unit\":", counter->scale);
	strbuf_json(text, counter->unit);
	strbuf_printf(text, ",\"level\":%s,\"per_pkg\":%s,\"bp_type\":%u,\"flags\":%u}\n",
		      counter->level ? "true" : "false", counter->per_package ? "true" : "false",
		      counter->bp_type, event->flags);
}

static void print_matching(struct strbuf *text, struct strvec names, const char *kind,
			   const char *pattern)
{
	for (size_t i = 0; i < names.nr; i++) {
		size_t start = text->length;

		if (!strcasestr(names.item[i], pattern) &&
		    fnmatch(pattern, names.item[i], FNM_CASEFOLD))
			continue;
		strbuf_escaped(text, names.item[i], ESCAPE_TERMINAL);
		strbuf_align(text, start, -50);
		strbuf_printf(text, " %s\n", kind);
	}
}

static void print_all_matching(struct context *ctx, struct strbuf *text, const char *pattern)
{
	struct strvec builtin = {}, aliases = {}, vendor = {}, pmus = pmu_list(ctx);

	builtin_list(ctx, &builtin);
	print_matching(text, builtin, "generic", pattern);
	for (size_t i = 0; i < pmus.nr; i++) {
		struct strvec own = pmu_list_aliases(ctx, pmus.item[i]);

		for (size_t j = 0; j < own.nr; j++)
			strvec_add(ctx, &aliases,
				   ctx_printf(ctx, "%s/%s/", pmus.item[i], own.item[j]));
	}
	print_matching(text, aliases, "sysfs", pattern);
	vendor_list(ctx, &vendor);
	print_matching(text, vendor, "vendor", pattern);
	print_matching(text, resolve_tracepoints(ctx, "*", "*"), "tracepoint", pattern);
}

int run_events(struct context *ctx, const struct options *options)
{
	struct events events = {};
	struct strbuf text = STRBUF(ctx);

	if (options->encode)
		events_parse(ctx, &events, options_operand(ctx, options, "the expression"));
	else
		print_all_matching(
			ctx, &text,
			options->operands.nr ? options_operand(ctx, options, "the pattern") : "");
	for (const struct event *event = events.event; event && event < events.event + events.nr;
	     event++) {
		for (size_t i = 0; i < event->nr_counters; i++)
			print_encoding(&text, event, &event->counters[i]);
	}
	if (!text.length)
		ctx_note(ctx, "no event matches");
	output_print(&text);
	return 0;
}
