// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing a group's sources. */
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "source/idle.h"
#include "source/sample.h"

/* Half a queue holds this long a stall of the flush, if every sample is a whole one. */
#define QUEUE_SPAN_NS (250 * NSEC_PER_MSEC)
#define QUEUE_MIN_SAMPLES 16
#define QUEUE_MAX_BYTES SZ_1M
#define QUEUE_OVERFLOW_BYTES SZ_512K /* for overflows, whose rate nobody knows */

static u32 queue_size(const struct pg_spec *spec)
{
	u64 bytes = offsetof(struct pg_run, sample) + pg_sample_max_size(spec);

	if (!spec->interval)
		return pg_spec_period(spec) ? QUEUE_OVERFLOW_BYTES : 0;
	bytes *= div64_u64(QUEUE_SPAN_NS, spec->interval) + QUEUE_MIN_SAMPLES;
	return min_t(u64, bytes, QUEUE_MAX_BYTES);
}

/* A group that could never be subscribed to is refused at once. Nothing is held yet. */
static int sources_check_queues_fit(struct pg_sources *sources, struct pg_refusal *refusal)
{
	struct pg_common *common = sources->common;
	const struct pg_spec *spec = &common->spec;
	u64 nr = spec->per_cpu ? cpumask_weight_and(spec->cpus, cpu_online_mask) : 1;
	u64 bytes = nr * pg_queue_cost(queue_size(spec));
	int ret = pg_budget_take(&common->budget, PG_MEMORY, bytes, refusal);

	if (!ret)
		pg_budget_give(&common->budget, PG_MEMORY, bytes);
	return ret;
}

static int source_node(int cpu)
{
	return cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu);
}

static int source_alloc(struct pg_sources *sources, int cpu, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &sources->common->spec;
	bool notes_idleness = cpu >= 0 && spec->options & PERFGROUP_OPTION_COMPACT_HISTORY;
	unsigned int nr = spec->nr_events;
	struct pg_source *source;
	size_t size = sizeof(*source) + notes_idleness * sizeof(*source->idleness) +
		      nr * (sizeof(*source->counters) + sizeof(*source->readings)) +
		      pg_nr_spreads(spec) * sizeof(*source->spreads);
	int ret = pg_budget_take(&sources->common->budget, PG_MEMORY, kmalloc_size_roundup(size),
				 refusal);

	if (ret)
		return ret;
	source = kzalloc_node(size, PG_GFP, source_node(cpu));
	if (!source)
		return -ENOMEM;
	source->readings = (void *)(source->counters + nr);
	source->spreads = pg_nr_spreads(spec) ? (void *)(source->readings + nr) : NULL;
	source->idleness = notes_idleness ? (struct pg_idleness *)((void *)source + size) - 1 :
					    NULL;
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		source->counters[i].value.level = spec->members[i].user.flags &
						  PERFGROUP_MEMBER_LEVEL;
		__assign_bit(i, source->absent, !pg_spec_is_on_cpu(spec, i, cpu));
		source->counters[i].value.id = spec->members[i].user.id;
	}
	raw_spin_lock_init(&source->lock);
	INIT_LIST_HEAD(&source->arrays);
	pg_tick_setup(&source->tick,
		      notes_idleness ? pg_source_tick_noting_idleness : pg_source_tick);
	source->common = sources->common;
	source->sources = sources;
	source->cpu = cpu;
	source->nr_members = spec->nr_members;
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
	int cpu, ret = sources_check_queues_fit(sources, refusal);

	if (ret)
		return ret;
	atomic_set(&sources->samples_left, spec->sample_limit);
	sources->readings = kcalloc(spec->nr_events, sizeof(*sources->readings), PG_GFP);
	if (!sources->readings)
		return -ENOMEM;
	if (!spec->per_cpu)
		return source_alloc(sources, -1, refusal);
	sources->by_cpu = kcalloc(nr_cpu_ids, sizeof(*sources->by_cpu), PG_GFP);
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

	pg_sources_close_queues(sources);
	list_for_each_entry_safe(source, next, &sources->list, node)
		kfree_rcu(source, rcu);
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

static int source_open_queue(struct pg_source *source)
{
	struct pg_common *common = source->common;

	return pg_queue_open(&source->queue, &source->lock, queue_size(&common->spec), source->cpu,
			     &common->budget);
}

/**
 * pg_sources_open_queues() - get ready for a group's first subscriber
 * @sources: the group's; need pg_sources_close_queues() whatever this returns
 *
 * Return: 0, or -ENOMEM.
 */
int pg_sources_open_queues(struct pg_sources *sources)
{
	struct pg_source *source;

	pg_for_each_source(source, sources) {
		if (source->used && source_open_queue(source))
			return -ENOMEM;
	}
	WRITE_ONCE(sources->delivering, true);
	return 0;
}

/**
 * pg_sources_close_queues() - free the queues of a group that has no subscriber
 * @sources: the group's
 */
void pg_sources_close_queues(struct pg_sources *sources)
{
	struct pg_source *source;

	WRITE_ONCE(sources->delivering, false);
	pg_for_each_source(source, sources) {
		/* A step looks at the last run only if the queue has room. */
		pg_queue_close(&source->queue, &source->lock, &sources->common->budget);
		pg_source_take_runs(source);
	}
}

/**
 * pg_source_use() - have a source show in reads and in the stream from now on
 * @source: the source
 *
 * If there is no memory for its queue, its samples are counted as lost.
 */
void pg_source_use(struct pg_source *source)
{
	source->used = true;
	if (source->sources->delivering)
		source_open_queue(source);
}

/**
 * pg_source_set_error() - note that a source has lost its events, or has new ones
 * @source: the source
 * @error_state: the enum perfgroup_state for each member that its CPU has; 0 for none
 * @uncounted: its CPU or package goes on running without them
 *
 * Either is a break in the counts, unless the group has never counted.
 */
void pg_source_set_error(struct pg_source *source, u32 error_state, bool uncounted)
{
	const struct pg_spec *spec = &source->common->spec;

	raw_spin_lock_irq(&source->lock);
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct pg_value *value = &source->counters[i].value;

		/* A pinned member's failure has left a hole in its totals, so that stays. */
		if (test_bit(i, source->absent))
			value->error_state = PERFGROUP_STATE_ABSENT;
		else if (value->error_state != PERFGROUP_STATE_ERROR)
			value->error_state = error_state;
	}
	source->clock = 0;
	source->run = NULL;
	source->uncounted = uncounted;
	source->gone = error_state == PERFGROUP_STATE_GONE;
	source->breaks += source->common->state != PG_STATE_NEW;
	raw_spin_unlock_irq(&source->lock);
}

/**
 * pg_source_add_break() - note that some of a source's counts are missing
 * @source: the source
 */
void pg_source_add_break(struct pg_source *source)
{
	raw_spin_lock_irq(&source->lock);
	source->breaks++;
	raw_spin_unlock_irq(&source->lock);
}
