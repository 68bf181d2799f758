// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU's side of a split. The source adds whatever it counts straight to the charge
 * of the running task, so a switch only takes a snapshot and chooses the next charge.
 * While a CPU goes round a few accounts, it touches nothing that other CPUs do.
 */
#include <linux/hash.h>
#include <linux/sched/isolation.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "source/sample.h"
#include "source/sync.h"
#include "split/slices.h"

#define LOG_BYTES SZ_512K

/* A log is flushed once it has this many entries, which take the flush about 50 us. */
#define PIECE_ENTRIES 32

static struct pg_charge *slices_charge(struct pg_slices *slices, unsigned int index)
{
	return slices->charges + index * slices->charge_size;
}

static void slices_pass_on(struct pg_slices *slices, struct pg_account *account, u64 tick,
			   const struct pg_count *counts)
{
	struct pg_log_entry *entry = pg_queue_room(&slices->log, slices->entry_size);

	if (!entry || !READ_ONCE(slices->split->sources->ticking)) {
		pg_account_deposit(slices->split, account, tick, counts);
		return;
	}
	entry->account = account;
	entry->tick = tick;
	memcpy(entry->counts, counts, slices->entry_size - sizeof(*entry));
	slices->log.used += slices->entry_size;
	if (unlikely(slices->log.used > slices->log.size / 2))
		pg_worker_request(&slices->split->common->worker, PG_FLUSH_NOW);
}

/* Empties a charge that is in use. @tick is the one that its counts belong to. */
static void slices_write_back(struct pg_slices *slices, unsigned int index, u64 tick)
{
	struct pg_charge *charge = slices_charge(slices, index);

	slices_pass_on(slices, charge->account, tick, charge->counts);
	if (unlikely(charge->refused) && charge->account != slices->other)
		slices_pass_on(slices, slices->other, tick, charge->counts);
	memset(charge->counts, 0, slices->charge_size - sizeof(*charge));
	__clear_bit(index, slices->in_use);
}

static noinline void slices_replace(struct pg_slices *slices, unsigned int index,
				    struct task_struct *task, u64 key)
{
	struct pg_charge *charge = slices_charge(slices, index);
	struct pg_split *split = slices->split;

	if (test_bit(index, slices->in_use))
		slices_write_back(slices, index, slices->source->last_tick + 1);
	*charge = (struct pg_charge){ .key = key };
	split->ops->resolve(split, task, slices->source->cpu, charge);
	if (charge->refused)
		charge->account = charge->account ?: slices->other;
}

/**
 * pg_slices_refuse() - note in &pg_split_ops.resolve that an account could not be opened
 * @split: the split
 * @charge: the charge that needed it
 * @error: from pg_account_open()
 *
 * The next slice tries again.
 */
void pg_slices_refuse(struct pg_split *split, struct pg_charge *charge, long error)
{
	int cause = error == -EDQUOT ? PERFGROUP_SAMPLE_LIMIT : PERFGROUP_SAMPLE_NO_MEMORY;

	if (!(atomic_read(&split->shortfall) & cause))
		atomic_or(cause, &split->shortfall);
	charge->key = PG_KEY_NOBODY;
	charge->refused = true;
}

/* The charge for @task, or NULL. If one is running, the totals have to be up to date. */
static __always_inline struct pg_charge *slices_choose(struct pg_slices *slices,
						       struct task_struct *task, u64 key)
{
	unsigned int index = hash_64(key, PG_CHARGE_BITS);
	struct pg_charge *charge = slices_charge(slices, index);

	slices->key = key;
	if (key == PG_KEY_NOBODY)
		return NULL;
	/* A new thread can have the key of one that has ended. */
	if (unlikely(charge->key != key || (charge->account && READ_ONCE(charge->account->ended))))
		slices_replace(slices, index, task, key);
	if (!charge->account)
		return NULL;
	__set_bit(index, slices->in_use);
	return charge;
}

static __always_inline void slices_run(struct pg_slices *slices, struct pg_charge *charge)
{
	slices->running = charge;
	slices->source->sink = charge ? charge->counts : NULL;
}

/* The ticks for which the CPU was parked were not wanted, and so are not missed. */
static noinline void slices_unpark(struct pg_source *source)
{
	u64 now = ktime_get_ns();

	raw_spin_lock(&source->lock);
	source->last_tick = max(source->last_tick, pg_tick_at(source->common, now));
	source->run = NULL;
	raw_spin_unlock(&source->lock);
	pg_tick_resume(&source->tick, source->common, now);
}

/**
 * pg_slices_change() - end this CPU's slice, and begin a task's
 * @slices: this CPU's
 * @task: the task that runs from now on
 * @key: its key
 *
 * Context: IRQs off; the runqueue lock may be held.
 */
void pg_slices_change(struct pg_slices *slices, struct task_struct *task, u64 key)
{
	struct pg_source *source = slices->source;
	struct pg_charge *charge;
	int elsewhere;

	/* Only this CPU can start the count, and it looks at its task anew when it does. */
	if (!source || !READ_ONCE(source->counting))
		return;
	raw_spin_lock(&source->lock);
	if (slices->running)
		pg_source_snapshot(source, &elsewhere);
	charge = slices_choose(slices, task, key);
	/* Between two tasks that nobody wants, there is no snapshot at all. */
	if (charge && !slices->running)
		pg_source_snapshot(source, &elsewhere);
	slices_run(slices, charge);
	raw_spin_unlock(&source->lock);
	if (unlikely(READ_ONCE(source->tick.parked)) && charge)
		slices_unpark(source);
}

/**
 * pg_slices_rekey() - look anew at the running task, which may have changed without a switch
 * @split: the split
 *
 * Context: atomic.
 */
void pg_slices_rekey(struct pg_split *split)
{
	unsigned long flags;

	local_irq_save(flags);
	pg_slices_change(this_cpu_ptr(split->slices), current, split->ops->key_of(split, current));
	local_irq_restore(flags);
}

/**
 * pg_slices_note_move() - have a thread's CPU look anew, after its move to another cgroup
 * @split: the split
 * @thread: the thread
 * @wanted: whether it is charged in its new cgroup
 *
 * Context: the cgroup_attach_task probe, which serialises the kicks, after an smp_mb().
 */
void pg_slices_note_move(struct pg_split *split, struct task_struct *thread, bool wanted)
{
	int cpu = task_cpu(thread);
	struct pg_slices *slices = per_cpu_ptr(split->slices, cpu);

	/* A thread that is not on a runqueue shows its new cgroup when it is switched in. */
	if (!READ_ONCE(thread->on_rq) || !slices->source || !READ_ONCE(slices->source->counting))
		return;
	/* From one cgroup that nobody wants to another is nothing to interrupt a CPU for. */
	if (wanted || READ_ONCE(slices->running))
		pg_kick_send(&slices->kick, split->common, cpu);
}

static void slices_on_kick(struct pg_kick *kick)
{
	pg_slices_rekey(container_of(kick, struct pg_slices, kick)->split);
}

/* See &pg_sources.on_sync. The CPU may be offline, and this then another. */
static bool slices_on_sync(struct pg_source *source, u64 tick)
{
	struct pg_slices *slices = source->split_data;
	struct pg_split *split = slices->split;
	bool active = false;
	unsigned int index;

	for_each_set_bit(index, slices->in_use, PG_NR_CHARGES) {
		slices_write_back(slices, index, max(tick, source->last_tick + 1));
		active = true;
	}
	if (source->cpu == smp_processor_id())
		slices_run(slices,
			   slices_choose(slices, current, split->ops->key_of(split, current)));
	else
		slices_run(slices, NULL);
	if (tick && slices->log.used >= PIECE_ENTRIES * slices->entry_size)
		pg_worker_request(&split->common->worker, PG_FLUSH_NOW);
	return !slices->may_park || active || slices->running;
}

/* Returns whether the running slice is still that of an ended account. */
static bool slices_forget(struct pg_slices *slices)
{
	struct pg_source *source = slices->source;
	bool running_ended = false;

	raw_spin_lock_irq(&source->lock);
	if (!source->counting)
		slices_run(slices, NULL);
	for (unsigned int index = 0; index < PG_NR_CHARGES; index++) {
		struct pg_charge *charge = slices_charge(slices, index);

		charge->key = PG_KEY_NOBODY;
		if (!test_bit(index, slices->in_use) || !READ_ONCE(charge->account->ended))
			continue;
		if (charge == slices->running)
			running_ended = true;
		else
			slices_write_back(slices, index, source->last_tick + 1);
	}
	raw_spin_unlock_irq(&source->lock);
	return running_ended;
}

/**
 * pg_slices_release_accounts() - have every CPU let go of the accounts that have ended
 * @split: that of a locked group
 *
 * Their counts are then in the logs or deposited, and each CPU looks its keys up
 * anew. Only a CPU that is still running a task of such an account gets an IPI.
 */
void pg_slices_release_accounts(struct pg_split *split)
{
	struct pg_source *source;

	pg_for_each_source(source, split->sources) {
		if (source->used && slices_forget(source->split_data))
			pg_source_sync(source, PG_SYNC_READ);
	}
}

/**
 * pg_slices_open_logs() - get ready for a group's first subscriber
 * @split: the group's; needs pg_slices_close_logs() whatever this returns
 *
 * Only ticks that are batched need a log. A CPU without one deposits its counts.
 *
 * Return: 0, or -ENOMEM.
 */
int pg_slices_open_logs(struct pg_split *split)
{
	struct pg_common *common = split->common;
	struct pg_source *source;

	if (!common->spec.interval || common->spec.interval > PG_BATCH_NS)
		return 0;
	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (source->used && pg_queue_open(&slices->log, &source->lock, LOG_BYTES,
						  source->cpu, &common->budget))
			return -ENOMEM;
	}
	return 0;
}

/**
 * pg_slices_close_logs() - free the logs of a group that has no subscriber
 * @split: the group's, flushed since its ticks stopped
 */
void pg_slices_close_logs(struct pg_split *split)
{
	struct pg_source *source;

	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (slices)
			pg_queue_close(&slices->log, &source->lock, &split->common->budget);
	}
}

static bool cpu_is_housekeeper(int cpu)
{
	return housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_TICK);
}

/* Some CPU has to go on ticking, for the rows of idle cgroups. */
static bool split_may_park(const struct pg_spec *spec)
{
	int cpu;

	for_each_cpu_and(cpu, spec->cpus, cpu_online_mask) {
		if (cpu_is_housekeeper(cpu))
			return spec->options & PERFGROUP_OPTION_QUIET;
	}
	return false;
}

/**
 * pg_slices_alloc() - give each of a group's CPUs its charges, and its OTHER account
 * @split: the split; needs pg_slices_free() whatever this returns
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_slices_alloc(struct pg_split *split, struct pg_refusal *refusal)
{
	struct pg_account_request request = { .source = PERFGROUP_SOURCE_OTHER };
	struct pg_common *common = split->common;
	size_t counts_size = common->spec.nr_members * sizeof(struct pg_count);
	bool per_cpu = common->spec.options & PERFGROUP_OPTION_PER_CPU;
	bool may_park = split_may_park(&common->spec);
	struct pg_account *other = NULL;
	struct pg_source *source;

	/* Of the flags that hold off the OOM killer, this allocator passes on only NORETRY. */
	split->slices = alloc_percpu_gfp(struct pg_slices, PG_GFP | __GFP_NORETRY);
	if (!split->slices)
		return -ENOMEM;
	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = per_cpu_ptr(split->slices, source->cpu);
		int ret;

		slices->charge_size = sizeof(struct pg_charge) + counts_size;
		slices->entry_size = sizeof(struct pg_log_entry) + counts_size;
		ret = pg_budget_take(&common->budget, PG_MEMORY,
				     PG_NR_CHARGES * slices->charge_size, refusal);
		if (ret)
			return ret;
		request.cpu = per_cpu ? source->cpu : -1;
		if (!other || per_cpu)
			other = pg_account_open(split, &request, PG_OPEN_SLEEPING);
		if (IS_ERR(other))
			return PTR_ERR(other);
		slices->charges = kvzalloc_node(PG_NR_CHARGES * slices->charge_size, PG_GFP,
						cpu_to_node(source->cpu));
		if (!slices->charges)
			return -ENOMEM;
		slices->source = source;
		slices->split = split;
		slices->other = other;
		slices->may_park = may_park && !cpu_is_housekeeper(source->cpu);
		pg_kick_setup(&slices->kick, slices_on_kick);
		source->split_data = slices;
	}
	split->sources->on_sync = slices_on_sync;
	return 0;
}

/**
 * pg_slices_free() - free what pg_slices_alloc() allocated, but for the accounts
 * @split: one that has stopped
 */
void pg_slices_free(struct pg_split *split)
{
	struct pg_source *source;

	pg_slices_close_logs(split);
	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (slices)
			kvfree(slices->charges);
	}
	free_percpu(split->slices);
}
