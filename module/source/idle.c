// SPDX-License-Identifier: GPL-2.0-only
/* Noting the ticks in which a CPU was idle throughout, of which a compact history keeps only sums. */
#include "source/idle.h"
#include "source/sample.h"

/**
 * pg_source_tick_noting_idleness() - pg_source_tick() for a source with a struct pg_idleness
 * @tick: the source's
 * @number: which tick
 * @now: the time
 *
 * Context: hard IRQ.
 * Return: as pg_source_tick().
 */
bool pg_source_tick_noting_idleness(struct pg_tick *tick, u64 number, u64 now)
{
	struct pg_source *source = container_of(tick, struct pg_source, tick);
	unsigned long switches = current->pid ? 0 : current->nivcsw + current->nvcsw + 1;
	struct pg_idleness *idleness = source->idleness;
	bool is_idle = switches && switches == idleness->switches &&
		       number == READ_ONCE(source->last_tick) + 1 && READ_ONCE(source->events);

	idleness->switches = switches;
	idleness->is_idle = is_idle;
	/* Pairs with pg_source_was_idle(): the last tick's number comes before this one's bit. */
	smp_wmb();
	__assign_bit(number % PG_IDLE_MEMORY, idleness->ticks, is_idle);
	if (is_idle)
		WRITE_ONCE(idleness->latest, number);
	return pg_source_tick(tick, number, now);
}

/**
 * pg_source_was_idle() - whether a CPU is known to have been idle throughout a tick
 * @source: one with a struct pg_idleness
 * @tick: that of a step which has been taken from its queue
 *
 * Return: true if so.
 */
bool pg_source_was_idle(const struct pg_source *source, u64 tick)
{
	bool was_idle = test_bit(tick % PG_IDLE_MEMORY, source->idleness->ticks);

	/* A flush that is very late finds the bit of a later tick. */
	smp_rmb();
	return was_idle && (u32)(READ_ONCE(source->last_tick) - tick) < PG_IDLE_MEMORY / 2;
}
