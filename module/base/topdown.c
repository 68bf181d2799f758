// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel's driver saves the slots counter and the metrics register when a topdown group stops, and
 * restores them when it starts. Two things then go wrong, and starting afresh from one slot
 * prevents both. The counts so far are safe: the driver has added them to the events.
 *
 *  - It restores nothing if it saved 0 slots, as for an idle CPU or just after a read. The
 *    group then takes what the registers' last user left there for its own counts.
 *  - The register holds fractions of all slots, in 255ths. Once the group has been scheduled
 *    in some dozen times, a short run cannot move them, unless a read has reset it meanwhile.
 */
#include "base/topdown.h"

static void topdown_save_one_slot(struct perf_event *event)
{
	event->hw.saved_slots = 1;
	event->hw.saved_metric = 0;
}

/**
 * pg_topdown_start_afresh() - have a topdown group go on from one slot when it next starts
 * @metric: a member of it; nothing happens for any other event
 *
 * Context: any, under the lock of the event's perf context.
 */
void pg_topdown_start_afresh(struct perf_event *metric)
{
	struct perf_event *sibling, *leader = metric->group_leader;

	if (!pg_topdown_is_metric(metric))
		return;
	if (leader->state == PERF_EVENT_STATE_ACTIVE) {
		if (!leader->hw.saved_slots)
			topdown_save_one_slot(leader);
		return;
	}
	topdown_save_one_slot(leader);
	list_for_each_entry(sibling, &leader->sibling_list, sibling_list) {
		if (pg_topdown_is_metric(sibling))
			topdown_save_one_slot(sibling);
	}
}
