// SPDX-License-Identifier: GPL-2.0-only
/* The notes at the end of an output, on what was wrong with its rows. */
#include <inttypes.h>

#include "event/pmu.h"
#include "plan/rivals.h"
#include "cmd/warnings.h"

/* In this time perf gives a few dozen events their turn on the PMU. */
#define ROUND_NS (100 * NS_PER_MS)

/* Other trouble has a note in every format. */
static void warnings_say_unmarked(const struct troubles *troubles)
{
	const char *kinds = ctx_printf(troubles->ctx, "%s%s%s",
				       troubles->has_unmarked_estimate ? " or estimates" : "",
				       troubles->flags & ROW_LATE ? " or late" : "",
				       troubles->flags & ROW_STALE ? " or stale" : "");

	if (*kinds)
		ctx_note(
			troubles->ctx,
			"warning: some metrics are%s, which perf's columns cannot mark: use --format csv or json",
			kinds + strlen(" or"));
}

/* One note, with each reason why counts went to "other". */
static void warnings_say_other(const struct troubles *troubles)
{
	bool cgroups = troubles->desc->split == PERFGROUP_SPLIT_CGROUPS;
	bool limit = troubles->flags & ROW_OVER_LIMIT, memory = troubles->flags & ROW_NO_MEMORY;
	const char *what = cgroups ? "cgroups" : "threads";
	const char *who = description_is_by_process(troubles->desc) ? "processes" : what;

	if (limit || memory)
		ctx_note(
			troubles->ctx,
			"some %s were counted as 'other', and rows that may be short are flagged partial: %s%s%s%s",
			who, limit ? "raise the module's max_" : "", limit ? what : "",
			limit && memory ? "; " : "",
			memory ? "memory ran out, or the module's max_memory_mb" : "");
	else
		ctx_note(
			troubles->ctx,
			"some %s were counted as 'other': %san older module had no room for them, and then any row may be short",
			who, cgroups ? "" : "they are of another pid namespace, or else ");
}

/* Why a split has given no rows. */
static void warnings_say_nobody(const struct troubles *troubles)
{
	const struct description *desc = troubles->desc;

	if (desc->split == PERFGROUP_SPLIT_CGROUPS && desc->cgroup_regex)
		ctx_note(
			troubles->ctx,
			"no cgroup that matches '%s' has run: the pattern has to match a whole path below the cgroup root, such as 'system.slice/.*'",
			desc->cgroup_regex);
	else if (description_is_by_task(desc))
		ctx_note(troubles->ctx, "no thread has run (%s%s), so there are no rows",
			 desc->target, desc->cgroups.nr ? ", in those cgroups" : "");
}

/* Waiting longer helps only an event whose turn had not come. */
static const char *warnings_advise_starved(const struct troubles *troubles, size_t event)
{
	if (troubles->events[event].enabled_ns < ROUND_NS)
		return "count fewer events at once, rotate them more often, or count for longer";
	return "count fewer events at once, use smaller groups, pin fewer, or rotate at random times";
}

static void warnings_say_starved(const struct troubles *troubles, size_t index)
{
	const struct description_event *event = &troubles->desc->events[index];
	struct context *ctx = troubles->ctx;
	enum pmu_need need = rivals_need(ctx, event);
	const char *rivals = rivals_find(ctx, troubles->desc, need);

	if (need == NEEDS_SLOTS)
		ctx_note(
			ctx,
			"%s never got on the PMU: a core has one slots counter, which is in use by %s; CPUs' events take turns with each other, but go before any task's",
			event->name, rivals ?: "other topdown events or another tool");
	else
		ctx_note(ctx, "%s never got on the PMU: %s; %s%s", event->name,
			 warnings_advise_starved(troubles, index),
			 rivals ? ctx_printf(ctx, "counters are in use by %s; ", rivals) : "",
			 pmu_watchdog_advice(ctx) ?:
				 "other tools or the NMI watchdog may hold counters");
}

/* Gives a note for each kind of trouble. Returns false if an event could not be counted. */
static bool warnings_say(const struct troubles *troubles, uint64_t missed, uint64_t lost)
{
	struct context *ctx = troubles->ctx;
	bool good = true;

	for (size_t i = 0; i < troubles->desc->nr_events; i++) {
		const char *name = troubles->desc->events[i].name;
		enum status worst = troubles->events[i].worst;

		if (troubles->desc->events[i].refused)
			continue;
		if (tool_is_resctrl(troubles->desc->events[i].tool) && !troubles->events[i].ran &&
		    worst == STATUS_NOT_COUNTED)
			ctx_note(ctx, "%s was not counted: resctrl had no number for it", name);
		else if (tool_is_resctrl(troubles->desc->events[i].tool))
			continue;
		else if (troubles->desc->events[i].tool && worst == STATUS_NOT_COUNTED &&
			 !troubles->events[i].ran)
			ctx_note(ctx, "%s is known only as one total, for a command that has ended",
				 name);
		else if (troubles->events[i].absent)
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
		else if (troubles->events[i].enabled_ns && !troubles->events[i].ran)
			warnings_say_starved(troubles, i);
		good &= worst < STATUS_NOT_SUPPORTED;
	}
	if (troubles->has_ticks && !(troubles->flags & (ROW_ANYBODY | ROW_OTHER | ROW_EXITED)))
		warnings_say_nobody(troubles);
	if (troubles->has_unmarked)
		warnings_say_unmarked(troubles);
	if (troubles->flags & ROW_UNPLACED)
		ctx_note(ctx,
			 "rows with '?' are of CPUs that were offline when the topology was read");
	if (troubles->apart)
		ctx_note_as(
			ctx, MSG_NOT_TOGETHER,
			"a group's members were not on the PMU together, so their ratios are estimates");
	if (troubles->flags & ROW_DETACHED)
		ctx_note_as(
			ctx, MSG_DETACHED,
			"counters were detached from a task that ran a setuid or setgid program");
	if (troubles->desc->split && troubles->flags & (ROW_OTHER | ROW_OPENED_LATE))
		warnings_say_other(troubles);
	if (troubles->flags & ROW_THROTTLED)
		ctx_note(
			ctx,
			"perf throttled a sampling event, so its count is short: use a longer period, or raise kernel.perf_event_max_sample_rate");
	if (troubles->flags & ROW_UNCOUNTED)
		ctx_note(
			ctx,
			"a CPU or package that runs has lost its events, so sums are partial; dmesg has the reason");
	if (troubles->flags & ROW_GAP)
		ctx_note(
			ctx,
			"there is a gap in the counts: a CPU went offline or came online, the machine was suspended, or a counter was reset, moved or removed");
	if (missed || lost)
		ctx_note(ctx,
			 "%" PRIu64 " ticks were missed and %" PRIu64
			 " samples lost; the rows after them hold their counts",
			 missed, lost);
	return good;
}

/**
 * warnings_close() - close an outlet, and give the notes about its rows
 *
 * Return: false if an event could not be counted. A failure to write is recorded.
 */
bool warnings_close(struct outlet *outlet)
{
	const struct output *output = &outlet->output;

	outlet_close(outlet);
	return outlet_is_closed(outlet) ||
	       warnings_say(output->troubles, output->missed, output->lost);
}
