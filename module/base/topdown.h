/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_TOPDOWN_H
#define PG_BASE_TOPDOWN_H

#include <linux/perf_event.h>

void pg_topdown_start_afresh(struct perf_event *metric);

/* Whether @event is one of Intel's topdown-* events, in a group that slots leads. */
static inline bool pg_topdown_is_metric(const struct perf_event *event)
{
	return IS_ENABLED(CONFIG_X86) && event->event_caps & PERF_EV_CAP_SIBLING &&
	       READ_ONCE(event->group_leader) != event;
}

#endif
