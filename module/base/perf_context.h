/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_PERF_CONTEXT_H
#define PG_BASE_PERF_CONTEXT_H

/* For base/perf*.c only, which are all that knows about perf's contexts. */

#include <linux/perf_event.h>

/* Locks the event's context. IRQs off, so that one which it has just left is not freed. */
static __always_inline bool lock_ctx(struct perf_event *event, struct perf_event_context **ctx,
				     bool try)
{
	for (;;) {
		*ctx = READ_ONCE(event->ctx);
		if (!try)
			raw_spin_lock(&(*ctx)->lock);
		else if (!raw_spin_trylock(&(*ctx)->lock))
			return false;
		if (likely(*ctx == READ_ONCE(event->ctx)))
			return true;
		raw_spin_unlock(&(*ctx)->lock);
	}
}

/* A PMU that is being revoked first ends its events, under their context's lock. */
static inline bool event_has_pmu(const struct perf_event *event)
{
	return event->state > PERF_EVENT_STATE_EXIT ||
	       (event->state == PERF_EVENT_STATE_EXIT && event->pmu);
}

#endif
