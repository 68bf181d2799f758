// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping a group's events on the CPUs that are online. Perf switches a CPU's
 * events off for good when it leaves, so they are made anew when it returns.
 * The callbacks only count the change and ask for service; all this runs later.
 */
#include "hotplug.h"
#include "row.h"

static int open_cpu(struct pg_set *set, struct perfgroup_error *error)
{
	struct pg_row *row = pg_row_create(set, NULL, NULL, error);

	if (IS_ERR(row))
		return PTR_ERR(row);
	pg_set_mark(set, 0);
	return 0;
}

/* A set without events has no timer, so subscribers hear of it with the coming tick. */
static void announce(struct pg_set *set, u32 fault)
{
	struct pg_group *group = set->group;
	u64 coming;

	pg_set_mark(set, fault);
	if (!group->ticking || !pg_set_was_used(set))
		return;
	raw_spin_lock_irq(&set->lock);
	coming = pg_group_tick_at(group, ktime_get_ns()) + 1;
	/* Several changes within one interval all belong to that tick. */
	set->last_tick = min(set->last_tick, coming - 1);
	pg_set_push_tick(set, coming);
	raw_spin_unlock_irq(&set->lock);
}

static void close_cpu(struct pg_set *set)
{
	pg_tick_stop(&set->tick);
	if (set->counting)
		pg_set_visit(set, PG_VISIT_STOP);
	pg_rows_release(set);
	announce(set, PERFGROUP_STATE_GONE);
}

static void reopen_cpu(struct pg_set *set)
{
	struct pg_group *group = set->group;
	bool adopted = group->spec.flags & PERFGROUP_CREATE_ADOPT;
	int ret = adopted ? -ENODEV : open_cpu(set, NULL);

	if (!ret && group->enabled) {
		pg_rows_enable(set);
		pg_set_visit(set, PG_VISIT_START);
		if (set->failed)
			pg_rows_disable(set);
	}
	if (!ret || set->epoch != pg_tick_cpu_epoch(set->cpu) || (adopted && !group->started))
		return;
	/* The CPU is running uncounted: that must show, even if it never had events. */
	pr_notice_ratelimited("group %u cannot count on CPU %d: %pe\n", group->id, set->cpu,
			      ERR_PTR(ret));
	pg_set_alloc_ring(set, NULL);
	/* A CPU's own totals are right as far as they go. An account's are not. */
	announce(set,
		 adopted && !group->accounts ? PERFGROUP_STATE_GONE : PERFGROUP_STATE_UNSUPPORTED);
}

void pg_hotplug_catch_up(struct pg_group *group)
{
	struct pg_set *set;

	lockdep_assert_held(&group->lock);
	/* Perf itself moves uncore events to another CPU. */
	if (!group->spec.per_cpu || group->uncore)
		return;
	pg_for_each_set(set, group) {
		unsigned int epoch = pg_tick_cpu_epoch(set->cpu);

		if (epoch == set->epoch)
			continue;
		set->epoch = epoch;
		if (!list_empty(&set->rows))
			close_cpu(set);
		if (pg_epoch_is_online(epoch))
			reopen_cpu(set);
	}
}

int pg_hotplug_open(struct pg_group *group, struct perfgroup_error *error)
{
	struct pg_set *set;

	pg_for_each_set(set, group) {
		int ret;

		set->epoch = pg_tick_cpu_epoch(set->cpu);
		if (!pg_epoch_is_online(set->epoch))
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		ret = open_cpu(set, error);
		if (ret && set->epoch == pg_tick_cpu_epoch(set->cpu))
			return ret;
	}
	if (!group->has_events)
		return pg_refuse(error, -ENODEV, "none of the group's CPUs is online");
	return 0;
}
