// SPDX-License-Identifier: GPL-2.0-only
/* A group's stream: when its ticks run, and the way from its rings to its subscribers. */
#include "account.h"
#include "batch.h"
#include "stream.h"

static bool is_pinned(const struct pg_set *set)
{
	return set->cpu >= 0 && !set->group->uncore;
}

static void start_tick(struct pg_set *set)
{
	struct pg_group *group = set->group;
	int cpu = group->uncore ? -1 : READ_ONCE(set->home);

	if (pg_tick_start(&set->tick, cpu, group->origin, group->spec.interval) && !is_pinned(set))
		pg_tick_start(&set->tick, -1, group->origin, group->spec.interval);
}

/* Timers run only while the group counts and somebody listens. */
void pg_stream_update_ticks(struct pg_group *group)
{
	bool wanted = group->spec.interval && group->enabled && group->nr_subscribers;
	struct pg_set *set;

	lockdep_assert_held(&group->lock);
	if (wanted && !group->ticking)
		group->passed = max(group->passed, pg_group_tick_at(group, ktime_get_ns()));
	pg_for_each_set(set, group) {
		if (!wanted || !set->counting) {
			pg_tick_stop(&set->tick);
			set->due = false;
		}
		/* Ticks that nobody wanted are not missed. Those of an offline CPU are. */
		if (wanted && !group->ticking) {
			raw_spin_lock_irq(&set->lock);
			set->last_tick = max(set->last_tick, group->passed);
			raw_spin_unlock_irq(&set->lock);
		}
		if (wanted && set->counting && !pg_tick_state(&set->tick).running)
			start_tick(set);
	}
	group->ticking = wanted;
}

/* Takes the ticks that a timer could not: sleeping reads, and a thread that has moved. */
void pg_stream_take_due_ticks(struct pg_group *group)
{
	u64 start = ktime_get_ns(), end;
	struct pg_set *set;

	if (start < group->rest_until)
		return;
	pg_for_each_set(set, group) {
		if (!READ_ONCE(set->due))
			continue;
		WRITE_ONCE(set->due, false);
		/* The timer follows the thread, so that the next ticks need no IPI. */
		if (set->events && READ_ONCE(set->home) != READ_ONCE(set->tick.cpu)) {
			pg_tick_stop(&set->tick);
			start_tick(set);
		}
		pg_set_visit(set, PG_VISIT_TICK);
		/* Sleeping reads stall the target's forks and exits: half the time at most. */
		end = ktime_get_ns();
		if (!set->events)
			group->rest_until = end + (end - start);
	}
}

/* Every set has put in its ring all that it ever will for the returned tick. */
static u64 passed_tick(struct pg_group *group, u64 now)
{
	u64 passed = pg_group_tick_at(group, now);
	struct pg_set *set;
	bool running = false;

	if (pg_spec_period(&group->spec)) {
		/* A handler reads the time under this lock: wait out any that read it earlier. */
		pg_for_each_set(set, group) {
			raw_spin_lock_irq(&set->lock);
			raw_spin_unlock_irq(&set->lock);
		}
		return now;
	}
	if (!group->ticking)
		return 0;
	pg_for_each_set(set, group) {
		struct pg_tick_state state = pg_tick_state(&set->tick);

		/* A due tick that the worker is still resting from may yet be taken. */
		if (READ_ONCE(set->due) && state.passed)
			passed = min(passed, state.passed - 1);
		else if (state.running)
			passed = min(passed, state.passed);
		running |= state.running;
	}
	/* With all its CPUs offline, the group must not hold up its readers' other groups. */
	if (!running)
		pg_worker_request(&group->worker, PG_FLUSH);
	return passed;
}

/* Takes the set's samples up to @last_tick, and returns the tick of the next, or U64_MAX. */
static u64 drain(struct pg_batch *batch, struct pg_set *set, u64 last_tick)
{
	u32 position = set->ring.tail;
	u64 next_tick = U64_MAX;

	for (; position != set->drain_end; position++) {
		const struct perfgroup_sample *sample = pg_ring_slot(&set->ring, position);

		if (sample->tick > last_tick) {
			next_tick = sample->tick;
			break;
		}
		if (sample->source == PERFGROUP_SOURCE_OTHER)
			pg_accounts_charge(batch, sample);
		else if (set->group->nr_subscribers)
			pg_batch_add(batch, sample, true);
	}
	batch->previous = NULL;
	pg_ring_release(&set->ring, position);
	return next_tick;
}

/*
 * At most one ring's worth from each set, however fast it writes. Accounts add
 * up all CPUs, so those go tick by tick; others go CPU by CPU, to make steps.
 */
static void drain_all(struct pg_batch *batch)
{
	struct pg_group *group = batch->group;
	u64 tick = group->accounts ? 0 : U64_MAX;
	struct pg_set *set;

	pg_for_each_set(set, group)
		set->drain_end = pg_ring_published(&set->ring);
	do {
		u64 next_tick = U64_MAX;

		pg_for_each_set(set, group) {
			next_tick = min(next_tick, drain(batch, set, tick));
			cond_resched();
		}
		if (group->accounts)
			pg_accounts_send_changed(batch, tick);
		tick = next_tick;
	} while (tick != U64_MAX);
}

void pg_stream_flush(struct pg_group *group)
{
	struct pg_batch batch = { .group = group, .now = ktime_get_ns() };
	LIST_HEAD(gone);
	u64 passed;

	lockdep_assert_held(&group->lock);
	passed = passed_tick(group, ktime_get_ns());
	drain_all(&batch);
	if (group->accounts)
		pg_accounts_take_gone(group, &gone);
	if (!list_empty(&gone)) {
		pg_set_visit_all(group, PG_VISIT_READ);
		drain_all(&batch);
		pg_accounts_close(&batch, &gone);
	}
	pg_batch_finish(&batch, passed);
}
