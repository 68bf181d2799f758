// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup list */
#include <inttypes.h>
#include <time.h>

#include "lib/kept.h"
#include "format/output.h"
#include "cli/subcommands.h"

#define COLUMNS "%-16s %-9s %11s %10s %8s %8s %11s %6s %-20s "

static const char *state_of(const struct perfgroup_status *status)
{
	if (status->flags & PERFGROUP_STATUS_GONE)
		return "gone";
	if (status->flags & PERFGROUP_STATUS_EXHAUSTED)
		return "exhausted";
	return status->flags & PERFGROUP_STATUS_ENABLED ? "enabled" : "disabled";
}

static const char *decimal(uint64_t number)
{
	return xprintf("%" PRIu64, number);
}

static const char *date(uint64_t seconds)
{
	static char text[32];
	time_t time = (time_t)seconds;

	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", gmtime(&time));
	return text;
}

static void print_plain(struct text *text, const struct kept *kept, const struct layout *layout,
			const struct perfgroup_status *status)
{
	struct text arguments = {};

	text_printf(text, COLUMNS, kept->name, state_of(status), decimal(status->subscribers),
		    decimal(status->samples), decimal(status->missed), decimal(status->lost),
		    xprintf("%.3f", (double)status->busy_ns / 1e6), decimal(kept->owner),
		    date(kept->created));
	words_join(&arguments, &layout->arguments);
	text_printf(text, "%s\n", arguments.length ? text_finish(&arguments) + 1 : "");
}

static void print_json(struct text *text, const struct kept *kept, const struct layout *layout,
		       const struct perfgroup_status *status)
{
	text_printf(text, "{\"name\":\"%s\",\"state\":\"%s\",\"target\":", kept->name,
		    state_of(status));
	text_json(text, layout->target);
	text_string(text, ",\"events\":[");
	for (size_t i = 0; i < layout->nr_events; i++) {
		text_string(text, i ? "," : "");
		text_json(text, layout->events[i].name);
	}
	text_printf(
		text,
		"],\"interval_ns\":%s,\"owner\":%u,\"readers\":%s,\"created\":\"%s\",\"subscribers\":%u,",
		decimal(status->interval_ns), kept->owner,
		kept->has_readers ? decimal(kept->readers) : "null", date(kept->created),
		status->subscribers);
	text_printf(text, "\"samples\":%s,\"missed\":%s,\"lost\":%s,\"sampling_ns\":%s}\n",
		    decimal(status->samples), decimal(status->missed), decimal(status->lost),
		    decimal(status->busy_ns));
}

int run_list(const struct options *options)
{
	bool json = wants_json(options);
	struct text text = {};
	struct kept_list list;

	options_operand(options, NULL);
	list = kept_list_all();
	if (list.nr && !json)
		text_printf(&text, COLUMNS "ARGUMENTS\n", "NAME", "STATE", "SUBSCRIBERS", "SAMPLES",
			    "MISSED", "LOST", "SAMPLING_MS", "OWNER", "CREATED");
	for (const struct kept *kept = list.kept; kept < list.kept + list.nr; kept++) {
		struct perfgroup_status status = kept_status(kept);
		struct layout layout = {};

		if (kept_is_ours(kept))
			kept_describe(kept, &layout);
		(json ? print_json : print_plain)(&text, kept, &layout, &status);
	}
	output_print(&text);
	return 0;
}
