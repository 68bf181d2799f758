// SPDX-License-Identifier: LGPL-2.1-or-later
#include <inttypes.h>

#include "lib/diagnose.h"
#include "report/warnings.h"

/* In this time perf gives a few dozen events their turn on the PMU. */
#define ROUND_NS (100 * NS_PER_MS)

struct warnings {
	struct context *ctx;
	const struct description *desc;
	uint32_t flags;
	bool apart;
	bool has_ticks;
	bool has_bare; /* some value was printed without a place for its remarks */
	bool has_bare_estimate;
	struct {
		uint64_t enabled_ns; /* over all rows */
		bool ran;
		bool absent;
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
	if (!row->event)
		return;
	if (row->statistic) {
		/* With intervals, only the summary has a command's times. */
		warnings->events[row->index].ran |= row->event->tool && row->has_value;
		return;
	}
	if (row->flags & ROW_ABSENT) {
		warnings->events[row->index].absent = true;
		return;
	}
	warnings->apart |= !row->together && row->event->braced && !(row->flags & ROW_THROTTLED) &&
			   row->status < STATUS_NOT_SUPPORTED;
	warnings->events[row->index].enabled_ns += row->sum.enabled.low;
	warnings->events[row->index].ran |= !wide_is_zero(row->sum.running);
	if (row->status > warnings->events[row->index].worst)
		warnings->events[row->index].worst = row->status;
}

/**
 * warnings_add_tick() - remember what is wrong with a tick, which may have had no rows
 */
void warnings_add_tick(struct warnings *warnings, const struct tick_summary *summary)
{
	warnings->flags |= summary->flags;
	warnings->has_ticks = true;
}

/**
 * warnings_add_bare() - remember that a metric was printed without its margin and its remarks
 */
void warnings_add_bare(struct warnings *warnings, bool is_estimate)
{
	warnings->has_bare = true;
	warnings->has_bare_estimate |= is_estimate;
}

/* Other trouble has a note in every format. */
static void warnings_say_bare(const struct warnings *warnings)
{
	const char *kinds = ctx_printf(warnings->ctx, "%s%s%s",
				       warnings->has_bare_estimate ? " or estimates" : "",
				       warnings->flags & ROW_LATE ? " or late" : "",
				       warnings->flags & ROW_STALE ? " or stale" : "");

	if (*kinds)
		ctx_note(
			warnings->ctx,
			"warning: some metrics are%s, which perf's columns cannot mark: use --format csv or json",
			kinds + strlen(" or"));
}

/* One note, with each reason why counts went to "other". */
static void warnings_say_other(const struct warnings *warnings)
{
	bool cgroups = warnings->desc->split == PERFGROUP_SPLIT_CGROUPS;
	bool limit = warnings->flags & ROW_OVER_LIMIT, memory = warnings->flags & ROW_NO_MEMORY;
	const char *what = cgroups ? "cgroups" : "threads";
	const char *who = description_is_by_process(warnings->desc) ? "processes" : what;

	if (limit || memory)
		ctx_note(
			warnings->ctx,
			"some %s were counted as 'other', and rows that may be short are flagged partial: %s%s%s%s",
			who, limit ? "raise the module's max_" : "", limit ? what : "",
			limit && memory ? "; " : "",
			memory ? "memory ran out, or the module's max_memory_mb" : "");
	else
		ctx_note(
			warnings->ctx,
			"some %s were counted as 'other': %san older module had no room for them, and then any row may be short",
			who, cgroups ? "" : "they are of another pid namespace, or else ");
}

/* Why a split has given no rows. */
static void warnings_say_nobody(const struct warnings *warnings)
{
	const struct description *desc = warnings->desc;

	if (desc->split == PERFGROUP_SPLIT_CGROUPS && desc->cgroup_regex)
		ctx_note(
			warnings->ctx,
			"no cgroup that matches '%s' has run: the pattern has to match a whole path below the cgroup root, such as 'system.slice/.*'",
			desc->cgroup_regex);
	else if (description_is_by_task(desc))
		ctx_note(warnings->ctx, "no thread has run (%s%s), so there are no rows",
			 desc->target, desc->cgroups.nr ? ", in those cgroups" : "");
}

/* Waiting longer helps only an event whose turn had not come. */
static const char *warnings_advise_starved(const struct warnings *warnings, size_t event)
{
	if (warnings->events[event].enabled_ns < ROUND_NS)
		return "count fewer events at once, rotate them more often, or count for longer";
	return "count fewer events at once, use smaller groups, pin fewer, or rotate at random times";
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

		if (warnings->desc->events[i].refused)
			continue;
		if (warnings->desc->events[i].tool && worst == STATUS_NOT_COUNTED &&
		    !warnings->events[i].ran)
			ctx_note(ctx, "%s is known only as one total, for a command that has ended",
				 name);
		else if (warnings->events[i].absent)
			ctx_note(ctx, "%s was not counted: none of the counted CPUs has it", name);
		else if (worst == STATUS_ERROR)
			ctx_note(ctx,
				 "%s is pinned and found no free counter: pin fewer events with :D",
				 name);
		else if (worst == STATUS_NOT_SUPPORTED)
			ctx_note(
				ctx,
				"%s could not be counted on a CPU that came online; dmesg has the reason",
				name);
		else if (warnings->events[i].enabled_ns && !warnings->events[i].ran)
			ctx_note(ctx, "%s never got on the PMU: %s; %s", name,
				 warnings_advise_starved(warnings, i),
				 diagnose_watchdog(ctx) ?:
					 "other tools or the NMI watchdog may hold counters");
		good &= worst < STATUS_NOT_SUPPORTED;
	}
	if (warnings->has_ticks && !(warnings->flags & (ROW_ANYBODY | ROW_OTHER | ROW_EXITED)))
		warnings_say_nobody(warnings);
	if (warnings->has_bare)
		warnings_say_bare(warnings);
	if (warnings->flags & ROW_UNPLACED)
		ctx_note(ctx,
			 "rows with '?' are of CPUs that were offline when the topology was read");
	if (warnings->apart)
		ctx_note_as(
			ctx, MSG_NOT_TOGETHER,
			"a group's members were not on the PMU together, so their ratios are estimates");
	if (warnings->flags & ROW_DETACHED)
		ctx_note_as(
			ctx, MSG_DETACHED,
			"counters were detached from a task that ran a setuid or setgid program");
	if (warnings->flags & (ROW_OTHER | ROW_OPENED_LATE))
		warnings_say_other(warnings);
	if (warnings->flags & ROW_THROTTLED)
		ctx_note(
			ctx,
			"perf throttled a sampling event, so its count is short: use a longer period, or raise kernel.perf_event_max_sample_rate");
	if (warnings->flags & ROW_UNCOUNTED)
		ctx_note(
			ctx,
			"a CPU or package that runs has lost its events, so sums are partial; dmesg has the reason");
	if (warnings->flags & ROW_GAP)
		ctx_note(
			ctx,
			"there is a gap in the counts: a CPU went offline or came online, the machine was suspended, or a counter was reset");
	if (missed || lost)
		ctx_note(ctx,
			 "%" PRIu64 " ticks were missed and %" PRIu64
			 " samples lost; the rows after them hold their counts",
			 missed, lost);
	return good;
}
