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

#include "source/idle.h"
#include "source/sample.h"
#include "source/sync.h"
#include "split/slices.h"

/* Half a log, if a deposit would cost ticks or CPUs. Otherwise it holds two ticks' charges. */
#define LOG_BYTES SZ_512K
#define LEAST_LOG_BYTES SZ_32K

static struct pg_charge *slices_charge(struct pg_slices *slices, unsigned int index)
{
	return slices->charges + index * slices->charge_size;
}

/* Anybody can fill a log by switching tasks, so the flushes for that keep a distance. */
static noinline void slices_ask_for_room(struct pg_split *split)
{
	if (ktime_get_ns() >= atomic64_read(&split->rest_until))
		pg_worker_request(&split->common->worker, PG_FLUSH_NOW);
}

static __always_inline void slices_pass_on(struct pg_slices *slices, struct pg_account *account,
					   u64 tick, bool is_idle, const struct pg_count *counts)
{
	struct pg_split *split = slices->split;
	struct pg_log_entry *entry = pg_queue_room(&slices->log, split->entry_size);

	if (unlikely(slices->log.used > slices->log.size / 2))
		slices_ask_for_room(split);
	if (unlikely(!entry)) {
		pg_account_deposit(split, account, tick, counts);
		return;
	}
	entry->account = account;
	entry->tick = tick;
	entry->is_idle = is_idle;
	for (unsigned int i = 0, nr = slices->source->nr_members; i < nr; i++)
		entry->counts[i] = counts[i];
	slices->log.used += split->entry_size;
}

/* Empties a charge that is in use. @tick is the one that its counts belong to. */
static void slices_write_back(struct pg_slices *slices, unsigned int index, u64 tick, bool is_idle)
{
	struct pg_charge *charge = slices_charge(slices, index);

	slices_pass_on(slices, charge->account, tick, is_idle, charge->counts);
	if (unlikely(charge->refused) && charge->account != slices->other)
		slices_pass_on(slices, slices->other, tick, false, charge->counts);
	for (unsigned int i = 0, nr = slices->source->nr_members; i < nr; i++)
		charge->counts[i] = (struct pg_count){};
	__clear_bit(index, slices->in_use);
}

static noinline void slices_replace(struct pg_slices *slices, unsigned int index,
				    struct task_struct *task, u64 key)
{
	struct pg_charge *charge = slices_charge(slices, index);
	struct pg_split *split = slices->split;
	struct pg_charge next = { .key = key };

	split->ops->resolve(split, task, slices->source->cpu, &next);
	if (next.refused)
		next.account = next.account ?: slices->other;
	/* Tasks that are refused an account come here at each switch, and go on where they were. */
	if (test_bit(index, slices->in_use) &&
	    (next.account != charge->account || next.refused != charge->refused))
		slices_write_back(slices, index, slices->source->last_tick + 1, false);
	*charge = next;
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
 * pg_slices_can_log() - whether there is room for pg_slices_log_for()
 * @slices: any CPU's, whose source is locked
 *
 * Return: true if so.
 */
bool pg_slices_can_log(struct pg_slices *slices)
{
	if (slices->log.used > slices->log.size / 2)
		slices_ask_for_room(slices->split);
	return pg_queue_room(&slices->log, slices->split->entry_size);
}

/**
 * pg_slices_log_for() - add an entry to a CPU's log, for a task that is not running
 * @slices: any CPU's, whose source is locked
 * @task: the task
 *
 * Context: IRQs off, under RCU.
 * Return: its counts, which are zero; or NULL if nobody wants them.
 */
struct pg_count *pg_slices_log_for(struct pg_slices *slices, struct task_struct *task)
{
	struct pg_split *split = slices->split;
	struct pg_charge charge = { .key = split->ops->key_of(split, task) };
	struct pg_log_entry *entry = pg_queue_room(&slices->log, split->entry_size);

	if (charge.key == PG_KEY_NOBODY)
		return NULL;
	split->ops->resolve(split, task, slices->source->cpu, &charge);
	if (charge.refused)
		charge.account = charge.account ?: slices->other;
	if (!charge.account)
		return NULL;
	memset(entry, 0, split->entry_size);
	entry->account = charge.account;
	entry->tick = slices->source->last_tick + 1;
	slices->log.used += split->entry_size;
	return entry->counts;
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

/* slices_on_sync() for any state. The CPU may be offline, and this then another. */
static noinline bool slices_write_back_all(struct pg_source *source, u64 tick)
{
	struct pg_slices *slices = source->split_data;
	struct pg_split *split = slices->split;
	struct pg_idleness *idleness = source->idleness;
	bool active = false;

	/* A read cuts the coming tick in two. */
	if (idleness && !tick)
		idleness->switches = 0;
	for (unsigned int word = 0; word < ARRAY_SIZE(slices->in_use); word++) {
		while (slices->in_use[word]) {
			slices_write_back(slices,
					  word * BITS_PER_LONG + __ffs(slices->in_use[word]),
					  max(tick, source->last_tick + 1),
					  idleness && tick && idleness->is_idle);
			active = true;
		}
	}
	if (source->cpu == smp_processor_id())
		slices_run(slices,
			   slices_choose(slices, current, split->ops->key_of(split, current)));
	else
		slices_run(slices, NULL);
	bitmap_copy(slices->in_use_at_sync, slices->in_use, PG_NR_CHARGES);
	if (tick && slices->log.used >= READ_ONCE(split->piece_size))
		pg_worker_request(&split->common->worker, PG_FLUSH_NOW);
	return !slices->may_park || active || slices->running;
}

/* Whether only the running charge has counts, and the running task is still charged to it. */
static __always_inline bool slices_are_steady(struct pg_slices *slices)
{
	const struct pg_charge *charge = slices->running;
	unsigned long others = 0;

	for (unsigned int word = 0; word < ARRAY_SIZE(slices->in_use); word++)
		others |= slices->in_use[word] ^ slices->in_use_at_sync[word];
	return !others && charge && charge->key != PG_KEY_NOBODY && !charge->refused &&
	       !READ_ONCE(charge->account->ended) &&
	       charge->key == slices->split->ops->key_of(slices->split, current);
}

/* See &pg_sources.on_sync. The usual tick only moves the running charge's counts to the log. */
static bool slices_on_sync(struct pg_source *source, u64 tick)
{
	struct pg_slices *slices = source->split_data;
	struct pg_count *from, *to, *end;
	struct pg_log_entry *entry;

	if (unlikely(!tick || !slices_are_steady(slices)))
		return slices_write_back_all(source, tick);
	entry = pg_queue_room(&slices->log, slices->split->entry_size);
	if (unlikely(!entry || slices->log.used >= READ_ONCE(slices->split->piece_size)))
		return slices_write_back_all(source, tick);
	slices->log.used += slices->split->entry_size;
	entry->account = slices->running->account;
	entry->tick = max(tick, source->last_tick + 1);
	entry->is_idle = source->idleness && source->idleness->is_idle;
	from = slices->running->counts;
	for (to = entry->counts, end = to + source->nr_members; to < end; to++, from++) {
		*to = *from;
		*from = (struct pg_count){};
	}
	return true;
}

/* Returns whether the running slice is still that of an ended account. */
static bool slices_forget(struct pg_slices *slices, bool all)
{
	struct pg_source *source = slices->source;
	bool running_ended = false;

	raw_spin_lock_irq(&source->lock);
	if (!source->counting)
		slices_run(slices, NULL);
	for (unsigned int index = 0; index < PG_NR_CHARGES; index++) {
		struct pg_charge *charge = slices_charge(slices, index);
		bool in_use = test_bit(index, slices->in_use);
		/* Any other charge may point to an account that has been freed. */
		bool ended = (in_use || charge->key != PG_KEY_NOBODY) && charge->account &&
			     READ_ONCE(charge->account->ended);

		if (all || ended)
			charge->key = PG_KEY_NOBODY;
		if (!in_use || !ended)
			continue;
		if (charge == slices->running)
			running_ended = true;
		else
			slices_write_back(slices, index, source->last_tick + 1, false);
	}
	raw_spin_unlock_irq(&source->lock);
	return running_ended;
}

/**
 * pg_slices_release_accounts() - have every CPU let go of the accounts that have ended
 * @split: that of a locked group
 * @all: also have it look all its other keys up anew
 *
 * Their counts are then in the logs or deposited.
 * Only a CPU that is still running a task of such an account gets an IPI.
 */
void pg_slices_release_accounts(struct pg_split *split, bool all)
{
	struct pg_source *source;

	pg_for_each_source(source, split->sources) {
		if (source->used && slices_forget(source->split_data, all))
			pg_source_sync(source, PG_SYNC_READ);
	}
}

/**
 * pg_slices_fit_logs() - give each CPU that counts a log of the size that the group needs now
 * @split: the group's
 *
 * A CPU without one deposits its counts.
 *
 * Return: 0, or -ENOMEM.
 */
int pg_slices_fit_logs(struct pg_split *split)
{
	struct pg_common *common = split->common;
	u32 size = max_t(u32, 2 * PG_NR_CHARGES * split->entry_size, LEAST_LOG_BYTES);
	struct pg_source *source;

	if (split->sources->delivering &&
	    (pg_ticks_are_batched(common->spec.interval) || split->sends_charges ||
	     common->spec.options & PERFGROUP_OPTION_COMPACT_HISTORY))
		size = LOG_BYTES;
	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (source->used &&
		    pg_queue_open(&slices->log, &source->lock, size, source->cpu, &common->budget))
			return -ENOMEM;
	}
	return 0;
}

static bool cpu_is_housekeeper(int cpu)
{
	bool is_housekeeper;

	/* An isolated cpuset partition replaces the mask, on kernels that let it. */
	rcu_read_lock();
	is_housekeeper = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) &&
			 housekeeping_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return is_housekeeper;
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
	pg_slices_fit_logs(split);
	return 0;
}

/**
 * pg_slices_free() - free what pg_slices_alloc() allocated, but for the accounts
 * @split: one that has stopped
 */
void pg_slices_free(struct pg_split *split)
{
	struct pg_source *source;

	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (!slices)
			continue;
		pg_queue_close(&slices->log, &source->lock, &split->common->budget);
		kvfree(slices->charges);
	}
	free_percpu(split->slices);
}
