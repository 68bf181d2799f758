/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_IDLE_H
#define PG_SOURCE_IDLE_H

#include "source/source.h"

#define PG_IDLE_MEMORY 4096 /* ticks */

/* The ticks in which a CPU ran nothing but its idle task. Only that CPU writes it. */
struct pg_idleness {
	unsigned long switches; /* the idle task's at the last tick, plus one; else 0 */
	u32 latest; /* the low half of the last such tick */
	bool is_idle; /* the tick that is being taken is one */
	DECLARE_BITMAP(ticks, PG_IDLE_MEMORY);
};

bool pg_source_tick_noting_idleness(struct pg_tick *tick, u64 number, u64 now);
bool pg_source_was_idle(const struct pg_source *source, u64 tick);

/* False if no tick after @tick has been idle. */
static inline bool pg_source_may_have_idled(const struct pg_source *source, u64 tick)
{
	return source->idleness && (s32)(READ_ONCE(source->idleness->latest) - tick) > 0;
}

#endif
