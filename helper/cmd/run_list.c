// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup list */
#include <inttypes.h>
#include <time.h>

#include "cmd/keep.h"
#include "cmd/option_parser.h"
#include "cmd/subcommands.h"

#define RESTORE "'perfgroup restore' mends what it can"
#define COLUMNS "%-16s %-9s %11s %10s %8s %8s %11s %6s %-20s "
#define HISTORY_COLUMNS "%9s %10s "

static const char *state_of(const struct perfgroup_status *status)
{
	if (status->flags & (PERFGROUP_STATUS_GONE | PERFGROUP_STATUS_UNCOUNTED))
		return "gone";
	if (status->flags & PERFGROUP_STATUS_EXHAUSTED)
		return "exhausted";
	return status->flags & PERFGROUP_STATUS_ENABLED ? "enabled" : "disabled";
}

static const char *decimal(struct context *ctx, uint64_t number)
{
	return ctx_printf(ctx, "%" PRIu64, number);
}

static const char *date(struct context *ctx, uint64_t seconds)
{
	time_t time = (time_t)seconds;
	char text[32] = "";

	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", gmtime(&time));
	return ctx_strdup(ctx, text);
}

static void print_plain(struct context *ctx, struct strbuf *text, const struct kept *kept,
			const struct description *desc, const struct perfgroup_status *status,
			bool with_history)
{
	struct strbuf arguments = STRBUF(ctx);

	strbuf_printf(text, COLUMNS, kept->name, state_of(status),
		      decimal(ctx, status->subscribers), decimal(ctx, status->samples),
		      decimal(ctx, status->missed), decimal(ctx, status->lost),
		      ctx_printf(ctx, "%.3f", (double)status->busy_ns / 1e6),
		      decimal(ctx, kept->owner), date(ctx, kept->created));
	if (with_history)
		strbuf_printf(text, HISTORY_COLUMNS,
			      ctx_printf(ctx, "%.3f", (double)status->history_held_ns / 1e9),
			      decimal(ctx, status->history_bytes >> 10));
	strvec_join(&arguments, &desc->arguments);
	strbuf_printf(text, "%s\n", arguments.length ? strbuf_finish(&arguments) + 1 : "");
	if (status->flags & PERFGROUP_STATUS_UNCOUNTED)
		ctx_note(ctx, "'%s' has lost its events on some CPU: " RESTORE, kept->name);
	else if (status->flags & PERFGROUP_STATUS_RECREATED)
		ctx_note(ctx, "'%s' is no longer together on some CPU: " RESTORE, kept->name);
	keep_note_short_history(ctx, kept->name, status);
}

static void print_json(struct context *ctx, struct strbuf *text, const struct kept *kept,
		       const struct description *desc, const struct perfgroup_status *status)
{
	strbuf_printf(text, "{\"name\":\"%s\",\"state\":\"%s\",\"target\":", kept->name,
		      state_of(status));
	strbuf_json(text, desc->target);
	strbuf_string(text, ",\"events\":[");
	for (size_t i = 0; i < desc->nr_events; i++) {
		strbuf_string(text, i ? "," : "");
		strbuf_json(text, desc->events[i].name);
	}
	strbuf_printf(
		text,
		"],\"interval_ns\":%s,\"owner\":%u,\"readers\":%s,\"created\":\"%s\",\"subscribers\":%u,",
		decimal(ctx, status->interval_ns), kept->owner,
		kept->has_readers ? decimal(ctx, kept->readers) : "null", date(ctx, kept->created),
		status->subscribers);
	strbuf_printf(text, "\"samples\":%s,\"missed\":%s,\"lost\":%s,\"sampling_ns\":%s,",
		      decimal(ctx, status->samples), decimal(ctx, status->missed),
		      decimal(ctx, status->lost), decimal(ctx, status->busy_ns));
	strbuf_printf(
		text,
		"\"history_ns\":%s,\"history_held_ns\":%s,\"history_fits_ns\":%s,\"history_bytes\":%s,",
		decimal(ctx, status->history_ns), decimal(ctx, status->history_held_ns),
		decimal(ctx, status->history_fits_ns), decimal(ctx, status->history_bytes));
	strbuf_printf(text, "\"recreated\":%s,\"uncounted\":%s}\n",
		      status->flags & PERFGROUP_STATUS_RECREATED ? "true" : "false",
		      status->flags & PERFGROUP_STATUS_UNCOUNTED ? "true" : "false");
}

int run_list(struct context *ctx, const struct options *options)
{
	bool json = settings_want_json(ctx, options);
	struct strbuf text = STRBUF(ctx);
	struct perfgroup_status *statuses;
	bool with_history = false;
	struct kept_list list;

	options_operand(ctx, options, NULL);
	kept_list_all(ctx, &list);
	statuses = ctx_alloc(ctx, (list.nr + 1) * sizeof(*statuses));
	for (size_t i = 0; statuses && i < list.nr; i++) {
		statuses[i] = kept_status(ctx, &list.kept[i]);
		with_history |= statuses[i].history_ns > 0;
	}
	die_if_failed(ctx);
	if (list.nr && !json) {
		strbuf_printf(&text, COLUMNS, "NAME", "STATE", "SUBSCRIBERS", "SAMPLES", "MISSED",
			      "LOST", "SAMPLING_MS", "OWNER", "CREATED");
		if (with_history)
			strbuf_printf(&text, HISTORY_COLUMNS, "HISTORY_S", "HISTORY_KB");
		strbuf_string(&text, "ARGUMENTS\n");
	}
	for (size_t i = 0; statuses && i < list.nr; i++) {
		const struct kept *kept = &list.kept[i];
		struct description desc = {};

		if (kept_is_ours(kept))
			kept_describe(ctx, kept, &desc);
		die_if_failed(ctx);
		if (json)
			print_json(ctx, &text, kept, &desc, &statuses[i]);
		else
			print_plain(ctx, &text, kept, &desc, &statuses[i], with_history);
	}
	outlet_print(&text);
	return 0;
}
