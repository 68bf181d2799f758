// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "lib/diagnose.h"
#include "report/warnings.h"

struct warnings {
	struct context *ctx;
	const struct description *desc;
	uint32_t flags;
	bool apart;
	struct {
		bool enabled;
		bool ran;
		enum status worst;
	} events[];
};

/**
 * warnings_new() - start collecting; the result lasts as long as @ctx
 *
 * Return: the collection, or NULL with the failure recorded.
 */
struct warnings *warnings_new(struct context *ctx, const struct description *desc)
{
	struct warnings *warnings =
		ctx_alloc(ctx, sizeof(*warnings) + desc->nr_events * sizeof(*warnings->events));

	if (warnings)
		*warnings = (struct warnings){ .ctx = ctx, .desc = desc };
	return warnings;
}

/**
 * warnings_add() - remember what is wrong with a row
 */
void warnings_add(struct warnings *warnings, const struct row *row)
{
	warnings->flags |= row->flags;
	if (!row->event || row->statistic)
		return;
	warnings->apart |= row->event->braced && !row->together &&
			   row->status < STATUS_NOT_SUPPORTED;
	warnings->events[row->index].enabled |= row->enabled_ns != 0;
	warnings->events[row->index].ran |= row->running_ns != 0;
	if (row->status > warnings->events[row->index].worst)
		warnings->events[row->index].worst = row->status;
}

/**
 * warnings_add_tick() - remember what is wrong with a tick, which may have had no rows
 */
void warnings_add_tick(struct warnings *warnings, const struct tick_summary *summary)
{
	warnings->flags |= summary->flags;
}

/**
 * warnings_say() - give a note for each kind of trouble
 *
 * Return: false if an event could not be counted.
 */
bool warnings_say(const struct warnings *warnings, uint64_t missed, uint64_t lost)
{
	struct context *ctx = warnings->ctx;
	bool good = true;

	for (size_t i = 0; i < warnings->desc->nr_events; i++) {
		const char *name = warnings->desc->events[i].name;
		enum status worst = warnings->events[i].worst;

		if (worst == STATUS_ERROR)
			ctx_note(ctx,
				 "%s is pinned and found no free counter: pin fewer events with :D",
				 name);
		else if (worst == STATUS_NOT_SUPPORTED)
			ctx_note(
				ctx,
				"%s could not be counted on a CPU that came online; dmesg has the reason",
				name);
		else if (warnings->events[i].enabled && !warnings->events[i].ran)
			ctx_note(
				ctx,
				"%s never got on the PMU: count for longer, or use smaller groups; %s",
				name,
				diagnose_watchdog(ctx) ?:
					"other tools or the NMI watchdog may hold counters");
		good &= worst < STATUS_NOT_SUPPORTED;
	}
	if (warnings->apart)
		ctx_note_as(
			ctx, MSG_NOT_TOGETHER,
			"a group's members were not on the PMU together, so their ratios are estimates");
	if (warnings->flags & ROW_DETACHED)
		ctx_note_as(
			ctx, MSG_DETACHED,
			"counters were detached from a task that ran a setuid or setgid program");
	if (warnings->flags & ROW_GAP)
		ctx_note(
			ctx,
			"there is a gap in the counts: a CPU went offline or came online, or a counter was reset");
	if (missed || lost)
		ctx_note(ctx,
			 "%" PRIu64 " ticks were missed and %" PRIu64
			 " samples lost; the rows after them hold their counts",
			 missed, lost);
	return good;
}
