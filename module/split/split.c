// SPDX-License-Identifier: GPL-2.0-only
/* The flush's side of a split: adding up what the CPUs have passed on, tick by tick. */
#include <linux/cgroup.h>
#include <linux/slab.h>

#include "split/report.h"
#include "split/slices.h"

/* A sample is of one tick, so what an account has of another goes out first. */
static void split_add(struct pg_split *split, struct pg_batch *batch, struct pg_account *account,
		      u64 tick, const struct pg_count *counts, u32 merged_ticks)
{
	const struct pg_spec *spec = &split->common->spec;

	for (; account;
	     account = split->ops->parent_of ? split->ops->parent_of(split, account) : NULL) {
		if (account->tick != tick && !list_empty(&account->changed_node))
			pg_account_send(split, account, batch, 0);
		for (unsigned int i = 0; i < spec->nr_members; i++)
			pg_count_add(&account->values[i].total, &counts[i]);
		account->charged = true;
		account->tick = tick;
		account->latest_tick = max(account->latest_tick, tick);
		account->seq += merged_ticks;
		batch->stream->undelivered += merged_ticks;
		if (spec->interval && list_empty(&account->changed_node))
			list_add_tail(&account->changed_node, &split->changed);
	}
}

/* An account adds up all CPUs, so the logs are read side by side, to send it once a tick. */
static void split_drain_logs(struct pg_split *split, struct pg_batch *batch)
{
	struct pg_source *source;
	struct pg_slices *slices;
	u64 tick = 0, next_tick;

	pg_for_each_source(source, split->sources) {
		slices = source->split_data;
		raw_spin_lock_irq(&source->lock);
		slices->taken = pg_queue_take(&slices->log);
		raw_spin_unlock_irq(&source->lock);
	}
	do {
		next_tick = U64_MAX;
		pg_for_each_source(source, split->sources) {
			slices = source->split_data;
			for (; slices->taken.next < slices->taken.end;
			     slices->taken.next += slices->entry_size) {
				const struct pg_log_entry *entry = slices->taken.next;

				if (entry->tick > tick) {
					next_tick = min(next_tick, entry->tick);
					break;
				}
				split_add(split, batch, entry->account, entry->tick, entry->counts,
					  0);
			}
		}
		cond_resched();
		tick = next_tick;
	} while (tick != U64_MAX);
}

static void split_collect(struct pg_split *split, struct pg_batch *batch,
			  struct pg_account *account, u64 last_tick)
{
	u32 merged_ticks;
	u64 tick;

	/* A CPU can deposit again at once, so one round is all. */
	for (int i = 0; i < PG_NR_DEPOSITS; i++) {
		tick = pg_account_withdraw(split, account, last_tick, split->counts, &merged_ticks);
		if (!tick)
			break;
		split_add(split, batch, account, tick, split->counts, merged_ticks);
	}
	cond_resched();
}

static void split_collect_deposited(struct pg_split *split, struct pg_batch *batch, u64 last_tick)
{
	struct pg_account *account;
	LIST_HEAD(deposited);

	raw_spin_lock_irq(&split->lock);
	list_splice_init(&split->deposited, &deposited);
	while ((account =
			list_first_entry_or_null(&deposited, struct pg_account, deposited_node))) {
		list_del_init(&account->deposited_node);
		raw_spin_unlock_irq(&split->lock);
		split_collect(split, batch, account, last_tick);
		raw_spin_lock_irq(&split->lock);
	}
	raw_spin_unlock_irq(&split->lock);
}

static void split_take_opened(struct pg_split *split)
{
	struct pg_account *account;

	llist_for_each_entry(account, llist_reverse_order(llist_del_all(&split->opened)),
			     opened_node)
		list_add_tail(&account->node, &split->all);
}

/* A cgroup lives on in its ancestors, and a thread in the sum of those that have exited. */
static void split_close(struct pg_split *split, struct pg_batch *batch, struct llist_node *ended)
{
	struct pg_account *account, *next;

	/* All of them first, since one may be another's ancestor. */
	llist_for_each_entry(account, ended, ended_node)
		split_collect(split, batch, account, U64_MAX);
	llist_for_each_entry(account, ended, ended_node) {
		if (account->tick != account->latest_tick && !list_empty(&account->changed_node))
			pg_account_send(split, account, batch, 0);
	}
	pg_batch_set_last_samples(batch, true);
	llist_for_each_entry_safe(account, next, ended, ended_node) {
		pg_account_send(split, account, batch, PERFGROUP_SAMPLE_GONE);
		for (unsigned int i = 0; split->sum && i < split->common->spec.nr_members; i++)
			pg_count_add(&split->sum->values[i].total, &account->values[i].total);
		pg_account_free(split, account);
		cond_resched();
	}
	pg_batch_set_last_samples(batch, false);
}

/**
 * pg_split_flush() - add up what the CPUs have passed on, and send the accounts that changed
 * @split: the split
 * @batch: where to
 * @passed: from pg_stream_passed_tick(). Later ticks may get more, so their samples wait.
 * @settle: add up every deposit, for a read
 */
void pg_split_flush(struct pg_split *split, struct pg_batch *batch, u64 passed, bool settle)
{
	/* An account is opened before it ends, so these are all among the opened ones. */
	struct llist_node *ended = llist_reverse_order(llist_del_all(&split->ended));
	u64 last_tick = split->sources->ticking ? passed : U64_MAX;
	struct pg_account *account, *next;

	pg_accounts_restock(split);
	if (ended)
		pg_slices_release_accounts(split);
	pg_split_gather_errors(split);
	split_drain_logs(split, batch);
	if (last_tick != split->collected)
		split_collect_deposited(split, batch, last_tick);
	split->collected = last_tick;
	split_take_opened(split);
	if (settle) {
		list_for_each_entry(account, &split->all, node)
			split_collect(split, batch, account, U64_MAX);
	}
	if (ended)
		split_close(split, batch, ended);
	list_for_each_entry_safe(account, next, &split->changed, changed_node) {
		if (account->tick <= last_tick)
			pg_account_send(split, account, batch, 0);
		cond_resched();
	}
	if (split->ops->on_flush)
		split->ops->on_flush(split, batch);
}

/**
 * pg_split_observe() - keep the accounts' spreads
 * @split: the split, just settled by pg_split_flush()
 * @found: from pg_multiplex_look()
 */
void pg_split_observe(struct pg_split *split, enum pg_multiplexing found)
{
	struct pg_account *account;

	list_for_each_entry(account, &split->all, node) {
		struct pg_spread *spreads = pg_account_spreads(split, account);

		for (unsigned int i = 0; i < split->common->spec.nr_members; i++)
			pg_spread_observe(&spreads[i], &account->values[i].total, found);
		cond_resched();
	}
}

/**
 * pg_split_service() - do what a split has asked the service for
 * @split: the split
 */
void pg_split_service(struct pg_split *split)
{
	pg_accounts_restock(split);
	/* A CPU may have come online. Without memory for a log, it does without. */
	if (split->sources->delivering)
		pg_slices_open_logs(split);
}

/**
 * pg_split_open_root() - get the cgroup below which the request's paths are
 * @split: one that is being made
 * @root: the result, which needs cgroup_put(); untouched after a failure
 * @length: the result: how much of a descendant's path in a tracepoint is the root's
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_split_open_root(struct pg_split *split, struct cgroup **root, size_t *length,
		       struct pg_refusal *refusal)
{
	struct cgroup *cgroup = cgroup_get_from_fd(split->common->spec.cgroup_fd);
	char *path = (char *)split->sample;

	if (IS_ERR(cgroup))
		return pg_refuse(refusal, -EBADF, DESCRIPTOR,
				 "cgroup_fd is not a cgroup v2 directory");
	cgroup_path(cgroup, path, PATH_MAX);
	*length = cgroup->level ? strlen(path) : 0;
	*root = cgroup;
	return 0;
}

/**
 * pg_split_create() - divide a group's counts among threads or cgroups
 * @result: the split, or NULL; needs pg_split_stop() and pg_split_free() whatever this returns
 * @ops: how
 * @sources: the group's, on CPUs and not yet counting
 * @memcg: pays for the accounts
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_split_create(struct pg_split **result, const struct pg_split_ops *ops,
		    struct pg_sources *sources, struct mem_cgroup *memcg,
		    struct pg_refusal *refusal)
{
	struct pg_common *common = sources->common;
	unsigned int nr = common->spec.nr_members;
	size_t sample_size = pg_sample_max_size(&common->spec) + PATH_MAX;
	struct pg_split *split;
	size_t size = sizeof(*split) + sample_size + nr * sizeof(*split->counts);
	int ret;

	ret = pg_budget_take(&common->budget, PG_SPLIT_MEMBERS, nr, refusal);
	ret = ret ?: pg_budget_take(&common->budget, PG_MEMORY, size, refusal);
	if (ret)
		return ret;
	split = kvzalloc(size, PG_GFP);
	if (!split)
		return -ENOMEM;
	*result = split;
	split->ops = ops;
	split->common = common;
	split->sources = sources;
	split->memcg = memcg;
	split->sample = (void *)(split + 1);
	split->counts = (void *)split->sample + sample_size;
	raw_spin_lock_init(&split->lock);
	INIT_LIST_HEAD(&split->spares);
	INIT_LIST_HEAD(&split->deposited);
	INIT_LIST_HEAD(&split->all);
	INIT_LIST_HEAD(&split->changed);
	pg_accounts_restock(split);
	ret = pg_slices_alloc(split, refusal);
	if (!ret && common->spec.nr_pids)
		ret = pg_follow_init(split, refusal);
	return ret ?: ops->init(split, refusal);
}

/**
 * pg_split_stop() - end a dead group's probes, and the kicks that they have sent
 * @split: the group's
 */
void pg_split_stop(struct pg_split *split)
{
	struct pg_source *source;

	pg_probes_detach(&split->probes);
	pg_probes_wait(&split->probes);
	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		if (slices)
			pg_kick_wait(&slices->kick);
	}
}

/**
 * pg_split_free() - free a split
 * @split: one that has stopped, of a group without events or worker
 */
void pg_split_free(struct pg_split *split)
{
	struct pg_account *account, *next;

	split_take_opened(split);
	list_for_each_entry_safe(account, next, &split->all, node) {
		pg_account_free(split, account);
		cond_resched();
	}
	pg_accounts_free_spares(split);
	if (split->ops->free)
		split->ops->free(split);
	pg_slices_free(split);
	kvfree(split->followed);
	kvfree(split);
}
