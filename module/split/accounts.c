// SPDX-License-Identifier: GPL-2.0-only
/*
 * Accounts, as any context sees them. A task switch cannot allocate, and the worker
 * may never get to run. So whoever makes a thread or cgroup opens its account there
 * and then, and a stock of spares covers the rest.
 */
#include <linux/cgroup.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "split/accounts.h"
#include "split/lineage.h"

/* PREEMPT_RT cannot allocate in a probe, so there every new account is a spare. */
#define MAX_SPARES (IS_ENABLED(CONFIG_PREEMPT_RT) ? 16384 : 64)
#define MAX_SPARE_BYTES SZ_16M

/* Buckets for half the default of max_cgroups. */
#define TABLE_BITS 13

static unsigned int nr_members(const struct pg_split *split)
{
	return split->common->spec.nr_members;
}

/**
 * pg_account_size() - the memory that each of a split's accounts takes
 * @split: the split
 *
 * Return: the bytes, as the allocator rounds them up.
 */
size_t pg_account_size(const struct pg_split *split)
{
	size_t each = sizeof(struct pg_value) + (PG_NR_DEPOSITS + 1) * sizeof(struct pg_count);

	return kmalloc_size_roundup(sizeof(struct pg_account) + nr_members(split) * each +
				    pg_nr_spreads(&split->common->spec) * sizeof(struct pg_spread));
}

static struct pg_count *account_deposit(const struct pg_split *split, struct pg_account *account,
					int index)
{
	return (struct pg_count *)&account->values[nr_members(split)] + index * nr_members(split);
}

/**
 * pg_account_spreads() - find an account's spreads
 * @split: the split
 * @account: the account
 *
 * Return: one for each member, or NULL if the group does not rotate.
 */
struct pg_spread *pg_account_spreads(const struct pg_split *split, struct pg_account *account)
{
	return pg_nr_spreads(&split->common->spec) ?
		       (void *)(pg_account_gathered(split, account) + nr_members(split)) :
		       NULL;
}

/**
 * pg_accounts_alloc_table() - make the table by which accounts are found
 * @split: the split, which frees it with kvfree()
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_accounts_alloc_table(struct pg_split *split, struct pg_refusal *refusal)
{
	const struct pg_spec *spec = &split->common->spec;
	size_t size;
	int ret;

	split->account_bits = TABLE_BITS;
	if (spec->options & PERFGROUP_OPTION_PER_CPU)
		split->account_bits +=
			order_base_2(cpumask_weight_and(spec->cpus, cpu_present_mask));
	size = sizeof(*split->accounts) << split->account_bits;
	ret = pg_budget_take(&split->common->budget, PG_MEMORY, size, refusal);
	if (ret)
		return ret;
	split->accounts = kvzalloc(size, PG_GFP);
	return split->accounts ? 0 : -ENOMEM;
}

static struct pg_account *account_alloc(struct pg_split *split, bool may_sleep)
{
	struct pg_budget *budget = &split->common->budget;
	struct pg_account *account;
	struct mem_cgroup *memcg;

	if (pg_budget_take(budget, PG_MEMORY, pg_account_size(split), NULL))
		return NULL;
	memcg = set_active_memcg(split->memcg);
	account = kzalloc(pg_account_size(split),
			  may_sleep ? pg_gfp_unthrottled(PG_GFP) : PG_GFP_NOWAIT);
	set_active_memcg(memcg);
	if (!account) {
		pg_budget_give(budget, PG_MEMORY, pg_account_size(split));
		return NULL;
	}
	raw_spin_lock_init(&account->lock);
	INIT_LIST_HEAD(&account->deposited_node);
	INIT_LIST_HEAD(&account->changed_node);
	INIT_LIST_HEAD(&account->estimated_node);
	INIT_LIST_HEAD(&account->holding_node);
	for (unsigned int i = 0; i < nr_members(split); i++)
		account->values[i].id = split->common->spec.members[i].user.id;
	return account;
}

/* An eighth of a low max_memory_mb leaves room for other groups. */
static unsigned int spares_wanted(const struct pg_split *split)
{
	size_t bytes = clamp_t(u64, pg_max_memory() / 8, SZ_1M, MAX_SPARE_BYTES);

	if (split->common->spec.split == PERFGROUP_SPLIT_SUM)
		return 0;
	return min_t(size_t, MAX_SPARES, bytes / pg_account_size(split));
}

/* Under the split's lock. */
static void spares_put(struct pg_split *split, struct pg_account *account)
{
	list_add(&account->node, &split->spares);
	split->nr_spares++;
}

/* Likewise. */
static struct pg_account *spares_take(struct pg_split *split)
{
	struct pg_account *account =
		list_first_entry_or_null(&split->spares, struct pg_account, node);

	if (account) {
		list_del(&account->node);
		split->nr_spares--;
	}
	return account;
}

/**
 * pg_accounts_restock() - make up the stock of spare accounts, as far as memory allows
 * @split: the split
 */
void pg_accounts_restock(struct pg_split *split)
{
	while (READ_ONCE(split->nr_spares) < spares_wanted(split)) {
		struct pg_account *account = account_alloc(split, true);

		if (!account)
			return;
		raw_spin_lock_irq(&split->lock);
		spares_put(split, account);
		raw_spin_unlock_irq(&split->lock);
		cond_resched();
	}
}

/**
 * pg_accounts_free_spares() - free the stock of a split that has stopped
 * @split: the split
 */
void pg_accounts_free_spares(struct pg_split *split)
{
	struct pg_account *account;

	while ((account = spares_take(split)))
		kfree(account);
}

static bool request_is_over_limit(struct pg_split *split, const struct pg_account_request *request)
{
	return request->limited && READ_ONCE(split->nr_limited) >= request->limit;
}

/* Under the split's lock. Sums have no key, and are not found by one. */
static void account_publish(struct pg_split *split, struct pg_account *account,
			    const struct pg_account_request *request)
{
	account->key = request->key;
	account->id = request->id;
	account->cpu = request->cpu;
	account->source = request->source;
	account->limited = request->limited;
	account->subtree = request->subtree;
	account->partial = request->partial;
	account->tid = request->tid;
	account->pid = request->pid;
	account->cgroup = request->cgroup;
	if (account->cgroup)
		cgroup_get(account->cgroup);
	if (request->comm)
		memcpy(account->comm, request->comm, TASK_COMM_LEN);
	split->nr_limited += account->limited;
	llist_add(&account->opened_node, &split->opened);
	if (account->key)
		hlist_add_head_rcu(&account->hash,
				   pg_account_bucket(split, account->key, account->cpu));
}

/**
 * pg_account_open() - find an account, or else open it
 * @split: the split
 * @request: what it is to be
 * @how: the caller's context
 *
 * A thread or cgroup that may have ended meanwhile needs pg_account_end() from the caller.
 *
 * Return: the account; or ERR_PTR() of -EDQUOT at the request's limit, or of -ENOMEM.
 */
struct pg_account *pg_account_open(struct pg_split *split, const struct pg_account_request *request,
				   enum pg_opening how)
{
	struct pg_account *account, *fresh = NULL;
	unsigned long flags;
	bool restock;

	if (request_is_over_limit(split, request)) {
		/* Every switch to such a task comes here, and must not dirty a shared line. */
		if (!READ_ONCE(split->has_refused))
			WRITE_ONCE(split->has_refused, true);
		return ERR_PTR(-EDQUOT);
	}
	if (how == PG_OPEN_SLEEPING || (how == PG_OPEN_ATOMIC && !IS_ENABLED(CONFIG_PREEMPT_RT)))
		fresh = account_alloc(split, how == PG_OPEN_SLEEPING);

	raw_spin_lock_irqsave(&split->lock, flags);
	if (fresh)
		spares_put(split, fresh);
	account = request->key ? pg_account_find(split, request->key, request->cpu, false) : NULL;
	if (!account) {
		account = spares_take(split);
		if (account)
			account_publish(split, account, request);
	}
	restock = split->nr_spares < spares_wanted(split) * 3 / 4;
	raw_spin_unlock_irqrestore(&split->lock, flags);

	/* With the stock at zero the service has been asked already, and has failed or is due. */
	if (restock && account)
		pg_worker_request(&split->common->worker, PG_SERVICE);
	if (!account) {
		WRITE_ONCE(split->has_refused, true);
		pg_worker_request(&split->common->worker, PG_FLUSH);
	}
	/* Pairs with the probes that end accounts: they find it, or the caller sees the end. */
	smp_mb();
	return account ?: ERR_PTR(-ENOMEM);
}

/**
 * pg_accounts_take_opened() - add the accounts that have been opened meanwhile to &pg_split.all
 * @split: that of a locked or dead group
 */
void pg_accounts_take_opened(struct pg_split *split)
{
	struct pg_account *account;

	llist_for_each_entry(account, llist_reverse_order(llist_del_all(&split->opened)),
			     opened_node)
		list_add_tail(&account->node, &split->all);
}

/**
 * pg_account_end() - have the flush send an account's last sample, and free it
 * @split: the split
 * @account: that of a thread or cgroup which is gone; it may have been ended already
 *
 * Context: any but NMI.
 */
void pg_account_end(struct pg_split *split, struct pg_account *account)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&split->lock, flags);
	if (!account->ended) {
		WRITE_ONCE(account->ended, true);
		split->nr_limited -= account->limited;
		llist_add(&account->ended_node, &split->ended);
	}
	raw_spin_unlock_irqrestore(&split->lock, flags);
	pg_worker_request(&split->common->worker, PG_FLUSH);
}

/**
 * pg_account_free() - free an account
 * @split: that of a locked or dead group
 * @account: one to which no CPU has a charge any more
 */
void pg_account_free(struct pg_split *split, struct pg_account *account)
{
	raw_spin_lock_irq(&split->lock);
	hlist_del_init_rcu(&account->hash);
	list_del(&account->deposited_node);
	raw_spin_unlock_irq(&split->lock);
	list_del(&account->node);
	list_del(&account->changed_node);
	list_del(&account->estimated_node);
	if (account->cgroup)
		cgroup_put(account->cgroup);
	pg_lineage_free(split, account);
	pg_budget_give(&split->common->budget, PG_MEMORY, pg_account_size(split));
	kfree_rcu(account, rcu);
}

/* IRQs off. */
static void account_list_deposited(struct pg_split *split, struct pg_account *account)
{
	if (!list_empty(&account->deposited_node))
		return;
	raw_spin_lock(&split->lock);
	if (list_empty(&account->deposited_node))
		list_add_tail(&account->deposited_node, &split->deposited);
	raw_spin_unlock(&split->lock);
}

/**
 * pg_account_deposit() - leave counts with an account, for the flush to add up
 * @split: the split
 * @account: the account
 * @tick: the tick that they belong to; not 0
 * @counts: for each member
 *
 * Context: IRQs off; the runqueue lock may be held.
 */
void pg_account_deposit(struct pg_split *split, struct pg_account *account, u64 tick,
			const struct pg_count *counts)
{
	u64 *ticks = account->deposit_ticks;
	struct pg_count *deposit;
	int index;

	raw_spin_lock(&account->lock);
	if (ticks[0] == tick || ticks[1] == tick) {
		index = ticks[1] == tick;
	} else if (!ticks[0] || !ticks[1]) {
		index = !!ticks[0];
		ticks[index] = tick;
	} else {
		/* As after any lost sample, the counts go to the later tick. */
		index = ticks[1] > ticks[0];
		account->merged_ticks += tick > ticks[index] && READ_ONCE(split->sources->ticking);
		ticks[index] = max(ticks[index], tick);
	}
	deposit = account_deposit(split, account, index);
	for (const struct pg_count *end = counts + nr_members(split); counts < end; counts++)
		pg_count_add(deposit++, counts);
	raw_spin_unlock(&account->lock);
	account_list_deposited(split, account);
}

/**
 * pg_account_withdraw() - take an account's earliest deposit
 * @split: that of a locked group
 * @account: the account
 * @last_tick: leave a deposit of a later tick, and keep the account on the deposited list
 * @counts: the result, for each member
 * @merged_ticks: the result: how many ticks have been merged into others
 *
 * Return: the deposit's tick, or 0 if none was taken.
 */
u64 pg_account_withdraw(struct pg_split *split, struct pg_account *account, u64 last_tick,
			struct pg_count *counts, u32 *merged_ticks)
{
	size_t size = nr_members(split) * sizeof(*counts);
	u64 *ticks = account->deposit_ticks, tick;
	int index;

	raw_spin_lock_irq(&account->lock);
	index = !ticks[0] || (ticks[1] && ticks[1] < ticks[0]);
	tick = ticks[index];
	if (tick && tick <= last_tick) {
		memcpy(counts, account_deposit(split, account, index), size);
		memset(account_deposit(split, account, index), 0, size);
		ticks[index] = 0;
		*merged_ticks = ticks[!index] ? 0 : account->merged_ticks;
		account->merged_ticks -= *merged_ticks;
	}
	raw_spin_unlock(&account->lock);
	if (tick > last_tick)
		account_list_deposited(split, account);
	local_irq_enable();
	return tick <= last_tick ? tick : 0;
}
