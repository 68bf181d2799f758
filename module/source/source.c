// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing a group's sources. */
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "source/sample.h"

#define RING_SPAN_NS (250 * NSEC_PER_MSEC)
#define RING_MIN_SLOTS 16
#define RING_BUSY_BYTES SZ_1M /* for overflows and switches, whose rate nobody knows */
#define RING_MAX_BYTES SZ_4M

static int source_node(int cpu)
{
	return cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu);
}

static int source_alloc(struct pg_sources *sources, int cpu, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &sources->common->spec;
	unsigned int nr = spec->nr_events;
	struct pg_source *source;
	size_t size = sizeof(*source) + nr * (sizeof(*source->values) + sizeof(*source->readings));
	int ret = pg_budget_take(&sources->common->budget, PG_MEMORY, size, refusal);

	if (ret)
		return ret;
	source = kzalloc_node(size, GFP_KERNEL_ACCOUNT, source_node(cpu));
	if (!source)
		return -ENOMEM;
	source->values = (void *)(source + 1);
	source->readings = (void *)(source->values + nr);
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		source->values[i].level = spec->members[i].user.flags & PERFGROUP_MEMBER_LEVEL;
		source->values[i].id = spec->members[i].user.id;
	}
	raw_spin_lock_init(&source->lock);
	INIT_LIST_HEAD(&source->arrays);
	pg_tick_setup(&source->tick, pg_source_tick);
	source->common = sources->common;
	source->sources = sources;
	source->cpu = cpu;
	source->last_cpu = cpu;
	list_add_tail(&source->node, &sources->list);
	if (cpu >= 0)
		sources->by_cpu[cpu] = source;
	return 0;
}

/**
 * pg_sources_setup() - initialise a group's sources, as none
 * @sources: zeroed
 * @common: the group
 */
void pg_sources_setup(struct pg_sources *sources, struct pg_common *common)
{
	sources->common = common;
	INIT_LIST_HEAD(&sources->list);
}

/**
 * pg_sources_alloc() - make a source for each of the group's CPUs, or one for its tasks
 * @sources: none so far; needs pg_sources_free() whatever this returns
 * @refusal: says why not
 *
 * Return: 0 or a negative errno. The sources have no events yet.
 */
int pg_sources_alloc(struct pg_sources *sources, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &sources->common->spec;
	int cpu, ret;

	atomic_set(&sources->samples_left, spec->sample_limit);
	sources->readings =
		kcalloc(spec->nr_events, sizeof(*sources->readings), GFP_KERNEL_ACCOUNT);
	if (!sources->readings)
		return -ENOMEM;
	if (!spec->per_cpu)
		return source_alloc(sources, -1, refusal);
	sources->by_cpu = kcalloc(nr_cpu_ids, sizeof(*sources->by_cpu), GFP_KERNEL_ACCOUNT);
	if (!sources->by_cpu)
		return -ENOMEM;
	for_each_cpu(cpu, spec->cpus) {
		ret = source_alloc(sources, cpu, refusal);
		if (ret)
			return ret;
	}
	return 0;
}

/**
 * pg_sources_free() - free a group's sources
 * @sources: without events or running ticks
 *
 * The sources and their list stay valid for a lockless read that is under way.
 */
void pg_sources_free(struct pg_sources *sources)
{
	struct pg_source *source, *next;

	list_for_each_entry_safe(source, next, &sources->list, node) {
		kvfree(source->ring.slots);
		kfree_rcu(source, rcu);
	}
	kfree(sources->by_cpu);
	kfree(sources->readings);
}

/**
 * pg_sources_task_flags() - say what has become of the tasks that a group counts
 * @sources: the group's
 *
 * Context: any.
 * Return: PERFGROUP_SAMPLE_GONE and PERFGROUP_SAMPLE_DETACHED, as they apply.
 */
u32 pg_sources_task_flags(const struct pg_sources *sources)
{
	const struct pg_spec *spec = &sources->common->spec;

	return (spec->nr_pids && !pg_spec_has_live_task(spec) ? PERFGROUP_SAMPLE_GONE : 0) |
	       (READ_ONCE(sources->detached) ? PERFGROUP_SAMPLE_DETACHED : 0);
}

/**
 * pg_source_alloc_ring() - give a source its ring, when it is first used
 * @source: the source
 * @refusal: says why not, or is NULL
 *
 * Return: 0 or a negative errno.
 */
int pg_source_alloc_ring(struct pg_source *source, struct pg_refusal *refusal)
{
	struct pg_common *common = source->common;
	const struct pg_spec *spec = &common->spec;
	u32 slot_size = pg_sample_size(spec->nr_members) + (spec->split ? TASK_COMM_LEN : 0);
	u32 slots = 0;
	int ret;

	if (pg_source_was_used(source))
		return 0;
	if (spec->interval)
		slots = div64_u64(RING_SPAN_NS, spec->interval) + RING_MIN_SLOTS;
	if (spec->split || pg_spec_period(spec))
		slots = max(slots, RING_BUSY_BYTES / 2 / slot_size);
	if (slots) {
		slots = roundup_pow_of_two(min(slots, RING_MAX_BYTES / 2 / slot_size));
		ret = pg_budget_take(&common->budget, PG_MEMORY, slots * slot_size, refusal);
		if (ret)
			return ret;
		source->ring.slots = kvzalloc_node(slots * slot_size, GFP_KERNEL_ACCOUNT,
						   source_node(source->cpu));
		if (!source->ring.slots) {
			pg_budget_give(&common->budget, PG_MEMORY, slots * slot_size);
			return -ENOMEM;
		}
		source->ring.mask = slots - 1;
	}
	source->ring.slot_size = slot_size;
	return 0;
}

/**
 * pg_source_set_error() - note that a source has lost its events, or has new ones
 * @source: the source
 * @error_state: the enum perfgroup_state for each member that its CPU has; 0 for none
 *
 * Either is a break in the counts, unless the group has never counted.
 */
void pg_source_set_error(struct pg_source *source, u32 error_state)
{
	const struct pg_spec *spec = &source->common->spec;

	raw_spin_lock_irq(&source->lock);
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct pg_value *value = &source->values[i];

		/* A pinned member's failure has left a hole in its totals, so that stays. */
		if (!pg_spec_is_on_cpu(spec, i, source->cpu))
			value->error_state = PERFGROUP_STATE_ABSENT;
		else if (value->error_state != PERFGROUP_STATE_ERROR)
			value->error_state = error_state;
	}
	source->gone = error_state == PERFGROUP_STATE_GONE;
	source->breaks += source->common->state != PG_STATE_NEW;
	raw_spin_unlock_irq(&source->lock);
}
