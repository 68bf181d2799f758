// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "lib/diagnose.h"
#include "report/warnings.h"

struct verdict {
	const struct layout *layout;
	uint32_t flags;
	bool apart;
	struct {
		bool enabled;
		bool ran;
		enum status worst;
	} events[];
};

struct verdict *verdict_new(const struct layout *layout)
{
	struct verdict *verdict =
		xalloc(sizeof(*verdict) + layout->nr_events * sizeof(*verdict->events));

	verdict->layout = layout;
	return verdict;
}

void verdict_add(struct verdict *verdict, const struct row *row)
{
	verdict->flags |= row->flags;
	if (!row->event || row->statistic)
		return;
	verdict->apart |= row->event->braced && !row->together &&
			  row->status < STATUS_NOT_SUPPORTED;
	verdict->events[row->index].enabled |= row->enabled_ns != 0;
	verdict->events[row->index].ran |= row->running_ns != 0;
	if (row->status > verdict->events[row->index].worst)
		verdict->events[row->index].worst = row->status;
}

/* Returns false if an event failed. */
bool verdict_say(const struct verdict *verdict, uint64_t missed, uint64_t lost)
{
	bool good = true;

	for (size_t i = 0; i < verdict->layout->nr_events; i++) {
		const char *name = verdict->layout->events[i].name;
		enum status worst = verdict->events[i].worst;

		if (worst == STATUS_ERROR)
			note("%s is pinned and found no free counter: pin fewer events with :D",
			     name);
		else if (worst == STATUS_NOT_SUPPORTED)
			note("%s could not be counted on a CPU that came online; dmesg has the reason",
			     name);
		else if (verdict->events[i].enabled && !verdict->events[i].ran)
			note("%s never got on the PMU: count for longer, or use smaller groups; %s",
			     name,
			     diagnose_watchdog() ?:
				     "other tools or the NMI watchdog may hold counters");
		good &= worst < STATUS_NOT_SUPPORTED;
	}
	if (verdict->apart)
		note("a group's members were not on the PMU together, so their ratios are estimates: use --together");
	if (verdict->flags & ROW_DETACHED)
		note("counters were detached from a task that ran a setuid or setgid program; -a counts through that");
	if (verdict->flags & ROW_GAP)
		note("there is a gap in the counts: a CPU went offline or came online, or a counter was reset");
	if (missed || lost)
		note("%" PRIu64 " ticks were missed and %" PRIu64
		     " samples lost; the rows after them hold their counts",
		     missed, lost);
	return good;
}
