// SPDX-License-Identifier: GPL-2.0-only
/*
 * A multiplexed CPU's strata: see base/stratum.h. A task switch that changes the kind of work takes
 * a snapshot, as in a split, as long as that is cheap. Where switches come faster, all tasks share a
 * stratum, and then idleness does too. That loses little: each turn is a fair sample of so many.
 */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "base/debt.h"
#include "base/tracepoints.h"
#include "source/sample.h"
#include "source/strata.h"

/* All groups' snapshots at task switches take one part in so many of a CPU's time. */
#define CPU_PARTS 500

/* They may get this far ahead. From half of that on, tasks are not told apart. */
#define CREDIT_NS (250 * NSEC_PER_MSEC)

/* A task's start is unlike its later work, so it is kept apart until the task has run this long. */
#define STARTING_NS NSEC_PER_MSEC

enum {
	MIXED, /* whatever ran while switches were not followed */
	IDLE,
	BUSY, /* any task, while only idleness was told from them */
	KERNEL_THREADS,
	STARTING,
	FIRST_PROCESS, /* the processes that have run last */
	NR_STRATA = FIRST_PROCESS + 4
};

/* Under the source's lock, but for the first three. */
struct pg_strata {
	struct hlist_node node; /* on its CPU's list, while @is_followed */
	struct pg_source *source;
	struct rcu_head rcu;
	bool is_followed; /* through task switches; changed under the group's lock too */
	u32 key; /* of what is running: its stratum, or FIRST_PROCESS + a process's id */
	unsigned int running;
	unsigned long changed; /* a bit for each that may have time to be valued */
	u32 keys[NR_STRATA];
	u64 used[NR_STRATA]; /* when each last began to run */
	struct pg_count *totals; /* by stratum, then by member */
	struct pg_stratum *states; /* likewise */
	struct pg_mix mixes[]; /* by member */
};

static DEFINE_PER_CPU(u64, paid_until);
static DEFINE_PER_CPU(struct hlist_head, followed); /* read under RCU */
static DEFINE_SPINLOCK(followed_lock);
static atomic_t nr_followed;
static DEFINE_MUTEX(probes_lock);
static struct pg_probes probes;
static bool probes_were_attached;

static size_t strata_size(unsigned int nr)
{
	size_t each = sizeof(struct pg_mix) +
		      NR_STRATA * (sizeof(struct pg_count) + sizeof(struct pg_stratum));

	return kmalloc_size_roundup(sizeof(struct pg_strata) + nr * each);
}

/* A new process takes over the stratum that has waited longest. */
static unsigned int strata_find(struct pg_strata *strata, u32 key)
{
	unsigned int oldest = FIRST_PROCESS;

	if (key < FIRST_PROCESS)
		return key;
	for (unsigned int n = FIRST_PROCESS; n < NR_STRATA; n++) {
		if (strata->keys[n] == key)
			return n;
		if (strata->used[n] < strata->used[oldest])
			oldest = n;
	}
	strata->keys[oldest] = key;
	return oldest;
}

/* Under the source's lock. */
static void strata_run(struct pg_strata *strata, u32 key)
{
	struct pg_source *source = strata->source;

	WRITE_ONCE(strata->key, key);
	strata->running = strata_find(strata, key);
	strata->changed |= BIT(strata->running);
	source->sink = &strata->totals[strata->running * source->nr_members];
}

static noinline void strata_change(struct pg_strata *strata, u32 key)
{
	u64 now = local_clock(), paid = __this_cpu_read(paid_until);
	struct pg_source *source = strata->source;
	int elsewhere;

	if (paid + CREDIT_NS / 2 > now) {
		key = key == IDLE ? IDLE : BUSY;
		if (READ_ONCE(strata->key) == key || READ_ONCE(strata->key) == MIXED)
			return;
	}
	raw_spin_lock(&source->lock);
	if (strata->is_followed) {
		if (source->counting)
			pg_source_snapshot(source, &elsewhere);
		strata_run(strata, paid > now ? MIXED : key);
		strata->used[strata->running] = now;
	}
	raw_spin_unlock(&source->lock);
	/* One snapshot can take very long, if a hypervisor has taken the CPU away. */
	paid = pg_debt_add(paid, CREDIT_NS, now,
			   min_t(u64, CPU_PARTS * (local_clock() - now), CREDIT_NS));
	__this_cpu_write(paid_until, paid);
}

static u32 strata_key_of(const struct task_struct *task)
{
	if (!task->pid)
		return IDLE;
	if (task->flags & PF_KTHREAD)
		return KERNEL_THREADS;
	return task->se.sum_exec_runtime < STARTING_NS ? STARTING : FIRST_PROCESS + task->tgid;
}

/* Under the runqueue lock, IRQs off. */
static void strata_on_switch(void *data, pg_switch_parameters(prev, next))
{
	u32 key = strata_key_of(next);
	struct pg_strata *strata;

	rcu_read_lock();
	hlist_for_each_entry_rcu(strata, this_cpu_ptr(&followed), node) {
		if (key != READ_ONCE(strata->key))
			strata_change(strata, key);
	}
	rcu_read_unlock();
}

/* Detaching can wait for a grace period, in which a group that is being paused would count on. */
static void strata_detach_if_unused(struct work_struct *work)
{
	mutex_lock(&probes_lock);
	if (!atomic_read(&nr_followed)) {
		pg_probes_detach(&probes);
		probes.nr = 0;
	}
	mutex_unlock(&probes_lock);
}

static DECLARE_WORK(detach_work, strata_detach_if_unused);

/* A probe that is still at a node which is added again only goes through the list once more. */
static void strata_follow(struct pg_strata *strata, bool follow)
{
	struct pg_source *source = strata->source;

	if (strata->is_followed == follow)
		return;
	raw_spin_lock_irq(&source->lock);
	strata->is_followed = follow;
	strata_run(strata, MIXED);
	raw_spin_unlock_irq(&source->lock);
	spin_lock(&followed_lock);
	if (follow)
		hlist_add_head_rcu(&strata->node, per_cpu_ptr(&followed, source->cpu));
	else
		hlist_del_rcu(&strata->node);
	spin_unlock(&followed_lock);
	if (!atomic_add_return(follow ? 1 : -1, &nr_followed))
		queue_work(system_long_wq, &detach_work);
}

/* Without the memory, the source goes on being scaled by time alone. */
static void source_add_strata(struct pg_source *source)
{
	struct pg_budget *budget = &source->common->budget;
	unsigned int nr = source->nr_members;
	struct pg_strata *strata;

	if (source->strata || pg_budget_take(budget, PG_MEMORY, strata_size(nr), NULL))
		return;
	strata = kvzalloc_node(strata_size(nr), PG_GFP, cpu_to_node(source->cpu));
	if (!strata) {
		pg_budget_give(budget, PG_MEMORY, strata_size(nr));
		return;
	}
	strata->totals = (void *)&strata->mixes[nr];
	strata->states = (void *)&strata->totals[NR_STRATA * nr];
	strata->source = source;
	raw_spin_lock_irq(&source->lock);
	for (unsigned int i = 0; i < nr; i++) {
		struct pg_value *value = &source->counters[i].value;

		strata->totals[i] = value->total;
		pg_mix_start(&strata->mixes[i], &strata->states[i], &value->scale,
			     &source->spreads[i]);
		value->mix = &strata->mixes[i];
	}
	source->strata = strata;
	strata_run(strata, MIXED);
	raw_spin_unlock_irq(&source->lock);
}

/**
 * pg_strata_start() - keep strata on some of a group's CPUs, if it counts whole CPUs
 * @sources: the group's
 * @cpus: those on which it is multiplexed
 */
void pg_strata_start(struct pg_sources *sources, const struct cpumask *cpus)
{
	const struct pg_spec *spec = &sources->common->spec;
	struct pg_source *source;

	if (!spec->per_cpu || spec->split || sources->uncore || pg_spec_period(spec))
		return;
	pg_for_each_source(source, sources) {
		if (!cpumask_test_cpu(source->cpu, cpus))
			continue;
		source_add_strata(source);
		if (source->strata)
			strata_follow(source->strata, true);
	}
	mutex_lock(&probes_lock);
	if (!probes.nr && atomic_read(&nr_followed)) {
		pg_probe_attach(&probes, sched_switch, strata_on_switch, &probes);
		probes_were_attached = true;
	}
	mutex_unlock(&probes_lock);
}

/**
 * pg_strata_stop() - stop following task switches for a group, if they are being followed
 * @sources: the group's
 */
void pg_strata_stop(struct pg_sources *sources)
{
	struct pg_source *source;

	pg_for_each_source(source, sources) {
		if (source->strata)
			strata_follow(source->strata, false);
	}
}

/**
 * pg_strata_free() - free the strata of a group that has stopped them, and has no events
 * @sources: the group's
 */
void pg_strata_free(struct pg_sources *sources)
{
	struct pg_source *source;

	pg_for_each_source(source, sources) {
		if (source->strata)
			kvfree_rcu(source->strata, rcu);
	}
}

/**
 * pg_strata_exit() - wait until the probe is gone, before the module is unloaded
 */
void pg_strata_exit(void)
{
	flush_work(&detach_work);
	if (probes_were_attached)
		tracepoint_synchronize_unregister();
}

/* A new process is more like the other work than like idleness. */
static struct pg_count strata_wider_rate(const struct pg_source *source, unsigned int stratum,
					 unsigned int member)
{
	const struct pg_count *all = &source->counters[member].value.total;
	struct pg_count busy = *all;

	pg_count_subtract(&busy, &source->strata->totals[IDLE * source->nr_members + member]);
	return stratum > IDLE && busy.running >= PG_STRATUM_LEAST_NS ? busy : *all;
}

/**
 * pg_strata_value() - value each stratum's latest time off the PMU, for a sample
 * @source: the source
 *
 * Context: any.
 */
void pg_strata_value(struct pg_source *source)
{
	struct pg_strata *strata = source->strata;
	unsigned int nr = source->nr_members, n;
	bool all_known = true;

	for (unsigned int i = 0; i < nr; i++) {
		const struct pg_count *total = &source->counters[i].value.total;

		if (!pg_rate_is_known(&strata->mixes[i].last_run, total)) {
			all_known &= !pg_count_off(total);
			continue;
		}
		for_each_set_bit(n, &strata->changed, NR_STRATA) {
			struct pg_count wider = strata_wider_rate(source, n, i);

			pg_mix_value(&strata->mixes[i], &strata->states[n * nr + i],
				     &strata->totals[n * nr + i], &wider);
			pg_mix_doubt(&strata->mixes[i], &strata->totals[n * nr + i]);
		}
	}
	if (all_known)
		strata->changed = BIT(strata->running);
}

/**
 * pg_strata_observe() - end a batch of each stratum
 * @source: the source
 * @restart: the batch has been on perf's grid, and is to be forgotten
 */
void pg_strata_observe(struct pg_source *source, bool restart)
{
	struct pg_strata *strata = source->strata;
	unsigned int nr = source->nr_members;

	for (unsigned int n = 0; n < NR_STRATA * nr; n++)
		pg_mix_end_batch(&strata->mixes[n % nr], &strata->states[n], &strata->totals[n],
				 restart);
}
