// SPDX-License-Identifier: GPL-2.0-only
/*
 * The flush's side of a split: adding up what the CPUs have passed on. An account's ancestors are
 * added to once for each sample that somebody wants of it, or else once in a flush.
 */
#include "split/charges.h"
#include "split/held.h"
#include "split/lineage.h"
#include "split/report.h"
#include "split/slices.h"

/* So many entries take the flush about 50 us: if each becomes samples, and otherwise. */
#define PIECE_OF_SAMPLES 32
#define PIECE_OF_CHARGES 512

/*
 * After a flush, a log that fills waits as long as that took. Unless deposits would cost a reader
 * ticks or CPUs, it also waits until the flush has been one part in so many of the host's time.
 */
#define HOST_PARTS 32
#define MAX_REST_NS NSEC_PER_SEC

#define for_each_entry(entry, split, records)                       \
	for (entry = (records).next; (void *)entry < (records).end; \
	     entry = (void *)entry + (split)->entry_size)

/* The last tick that the same samples of the whole feed have as @tick. */
static u64 flush_round_up(const struct pg_flush *flush, u64 tick)
{
	return flush->stride > 1 ? DIV_ROUND_UP_ULL(tick, flush->stride) * flush->stride : tick;
}

/* Adds to an account and its ancestors. What one has of another sample's ticks goes out first. */
static void split_add(struct pg_split *split, struct pg_flush *flush, struct pg_account *account,
		      u64 tick, const struct pg_count *counts, u32 merged_ticks)
{
	const struct pg_spec *spec = &split->common->spec;
	u64 round = flush_round_up(flush, tick);
	struct pg_account *leaf = account;

	for (; account; account = pg_account_parent(split, account)) {
		if (round - account->tick >= (flush->stride ?: 1) &&
		    !list_empty(&account->changed_node))
			pg_account_send(split, account, flush);
		for (unsigned int i = 0; i < spec->nr_members; i++)
			pg_count_add(&account->values[i].total, &counts[i]);
		account->charged = true;
		account->tick = tick;
		account->latest_tick = max(account->latest_tick, tick);
		account->seq += merged_ticks;
		flush->whole.stream->undelivered += merged_ticks;
		if (spec->interval && flush->stride && list_empty(&account->changed_node))
			list_add_tail(&account->changed_node, &split->changed);
	}
	if (unlikely(split->has_lineage))
		pg_lineage_add(split, leaf, counts);
}

/* Sends and adds up a list of one account's entries that are in no log. */
static void split_post(struct pg_split *split, struct pg_flush *flush,
		       const struct pg_log_entry *entries, u32 merged_ticks)
{
	if (entries && flush->compact.is_shared) {
		pg_charges_introduce(split, flush, entries);
		pg_charges_send(split, flush, entries);
	}
	for (const struct pg_log_entry *entry = entries; entry; entry = entry->next)
		split_add(split, flush, entry->account, entry->tick, entry->counts, merged_ticks);
}

static void split_release(struct pg_split *split, struct pg_flush *flush,
			  struct pg_account *account, u64 last_tick)
{
	struct pg_log_entry *entries = pg_held_take(account, last_tick);

	split_post(split, flush, entries, 0);
	pg_held_free(split, entries);
	cond_resched();
}

/* Sends the entries that have been taken from the logs, or holds those after @last_tick. */
static void split_send_logs(struct pg_split *split, struct pg_flush *flush, u64 last_tick)
{
	struct pg_account *account, *accounts = NULL;
	struct pg_log_entry *entry;
	struct pg_source *source;

	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		for_each_entry(entry, split, slices->taken) {
			account = entry->account;
			entry->cpu = source->cpu;
			entry->is_merged = false;
			if (entry->tick > last_tick && !READ_ONCE(account->ended) &&
			    pg_held_add(split, entry)) {
				entry->account = NULL;
				continue;
			}
			if (!account->entries) {
				account->entries_end = &account->entries;
				account->next = accounts;
				accounts = account;
			}
			*account->entries_end = entry;
			account->entries_end = &entry->next;
		}
		cond_resched();
	}
	for (account = accounts; account; account = account->next) {
		*account->entries_end = NULL;
		pg_charges_introduce(split, flush, account->entries);
		cond_resched();
	}
	for (account = accounts; account; account = account->next) {
		pg_charges_send(split, flush, account->entries);
		account->entries = NULL;
	}
}

static __always_inline void account_gather(struct pg_split *split, struct pg_account *account,
					   const struct pg_log_entry *entry)
{
	struct pg_count *gathered = pg_account_gathered(split, account);
	const struct pg_count *more = entry->counts, *end = (void *)entry + split->entry_size;

	for (; more < end; more++, gathered++)
		pg_count_add(gathered, more);
}

static void account_clear_gathered(struct pg_split *split, struct pg_account *account)
{
	struct pg_count *gathered = pg_account_gathered(split, account);

	for (unsigned int i = 0; i < split->common->spec.nr_members; i++)
		gathered[i] = (struct pg_count){};
	account->gathered_tick = 0;
}

/* Adds up the taken entries up to @last_tick. Returns the next tick that any has, or U64_MAX. */
static u64 split_add_round(struct pg_split *split, struct pg_flush *flush, u64 last_tick)
{
	struct pg_account *account, *accounts = NULL;
	struct pg_log_entry *entry;
	struct pg_source *source;
	u64 next_tick = U64_MAX;

	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		for_each_entry(entry, split, slices->taken) {
			if (entry->tick > last_tick) {
				next_tick = min(next_tick, entry->tick);
				break;
			}
			account = entry->account;
			if (!account)
				continue;
			if (!account->gathered_tick) {
				account->next = accounts;
				accounts = account;
			}
			account->gathered_tick = max(account->gathered_tick, entry->tick);
			account_gather(split, account, entry);
		}
		slices->taken.next = entry;
	}
	for (account = accounts; account; account = account->next) {
		split_add(split, flush, account, account->gathered_tick,
			  pg_account_gathered(split, account), 0);
		account_clear_gathered(split, account);
		cond_resched();
	}
	return next_tick;
}

/* An account adds up all CPUs, so the logs are read side by side, to send it once for a sample. */
static void split_drain_logs(struct pg_split *split, struct pg_flush *flush, u64 hold_after)
{
	struct pg_source *source;
	u64 tick = flush->stride ? 0 : U64_MAX;

	pg_for_each_source(source, split->sources) {
		struct pg_slices *slices = source->split_data;

		raw_spin_lock_irq(&source->lock);
		slices->taken = pg_queue_take(&slices->log);
		raw_spin_unlock_irq(&source->lock);
	}
	if (flush->compact.is_shared)
		split_send_logs(split, flush, hold_after);
	do
		tick = split_add_round(split, flush, flush_round_up(flush, tick));
	while (tick != U64_MAX);
}

static void split_collect(struct pg_split *split, struct pg_flush *flush,
			  struct pg_account *account, u64 last_tick)
{
	struct pg_log_entry *deposit = split->deposit;
	u32 merged_ticks;

	/* A CPU can deposit again at once, so one round is all. */
	for (int i = 0; i < PG_NR_DEPOSITS; i++) {
		deposit->tick = pg_account_withdraw(split, account, last_tick, deposit->counts,
						    &merged_ticks);
		if (!deposit->tick)
			break;
		deposit->account = account;
		deposit->cpu = account->cpu;
		deposit->is_merged = merged_ticks;
		split_post(split, flush, deposit, merged_ticks);
	}
	cond_resched();
}

static void split_collect_deposited(struct pg_split *split, struct pg_flush *flush, u64 last_tick)
{
	struct pg_account *account;
	LIST_HEAD(deposited);

	raw_spin_lock_irq(&split->lock);
	list_splice_init(&split->deposited, &deposited);
	while ((account =
			list_first_entry_or_null(&deposited, struct pg_account, deposited_node))) {
		list_del_init(&account->deposited_node);
		raw_spin_unlock_irq(&split->lock);
		split_collect(split, flush, account, last_tick);
		raw_spin_lock_irq(&split->lock);
	}
	raw_spin_unlock_irq(&split->lock);
}

/* The sum that an account lives on in, or NULL. With it, readers can tell a cgroup's own counts. */
static struct pg_account *account_heir(struct pg_split *split, struct pg_account *account)
{
	struct pg_account_request request = { .source = PERFGROUP_SOURCE_EXITED };
	struct pg_account *parent = pg_account_parent(split, account), *sum;

	if (!parent || parent->removed)
		return parent ? parent->removed : split->sum;
	request.id = parent->id;
	request.cpu = parent->cpu;
	sum = pg_account_open(split, &request, PG_OPEN_SLEEPING);
	pg_accounts_take_opened(split);
	parent->removed = IS_ERR(sum) ? NULL : sum;
	parent->partial |= !parent->removed;
	return parent->removed;
}

static void split_close(struct pg_split *split, struct pg_flush *flush, struct llist_node *ended)
{
	struct pg_account *account, *next;

	/* All of them first, since one may be another's ancestor. */
	llist_for_each_entry(account, ended, ended_node) {
		split_release(split, flush, account, U64_MAX);
		split_collect(split, flush, account, U64_MAX);
	}
	llist_for_each_entry(account, ended, ended_node) {
		struct pg_account *heir = account->charged ? account_heir(split, account) : NULL;

		for (unsigned int i = 0; heir && i < split->common->spec.nr_members; i++)
			pg_count_add(&heir->values[i].total, &account->values[i].total);
		if (account->tick != account->latest_tick && !list_empty(&account->changed_node))
			pg_account_send(split, account, flush);
	}
	pg_flush_set_last_samples(flush, true);
	llist_for_each_entry_safe(account, next, ended, ended_node) {
		pg_account_send_last(split, account, flush);
		if (account->removed)
			pg_account_free(split, account->removed);
		pg_account_free(split, account);
		cond_resched();
	}
	pg_flush_set_last_samples(flush, false);
}

/* The tick after which charges are held: see held.c. */
static u64 split_hold_after(struct pg_split *split, const struct pg_flush *flush, u64 last_tick)
{
	u64 interval = split->common->spec.interval;

	if (!flush->compact.is_shared || pg_ticks_are_batched(interval))
		return U64_MAX;
	return interval ? last_tick : 0;
}

static void split_rest(struct pg_split *split, const struct pg_flush *flush)
{
	bool is_read = flush->compact.is_shared ||
		       (flush->stride && pg_ticks_are_batched(split->common->spec.interval));
	u64 took = pg_stopwatch_read(&flush->stopwatch);

	if (!is_read)
		took *= DIV_ROUND_UP(HOST_PARTS, num_online_cpus());
	atomic64_set(&split->rest_until, ktime_get_ns() + min_t(u64, took, MAX_REST_NS));
}

/**
 * pg_split_flush() - add up what the CPUs have passed on, and send it
 * @split: the split
 * @flush: where to. Samples of ticks that it has not passed wait, since those may get more.
 * @settle: add up everything, for a read
 */
void pg_split_flush(struct pg_split *split, struct pg_flush *flush, bool settle)
{
	/* An account is opened before it ends, so these are all among the opened ones. */
	struct llist_node *ended = llist_reverse_order(llist_del_all(&split->ended));
	u64 last_tick = split->sources->ticking ? flush->passed : U64_MAX;
	u64 hold_after = settle ? U64_MAX : split_hold_after(split, flush, last_tick);
	struct pg_account *account, *next;

	WRITE_ONCE(split->piece_size,
		   split->entry_size * (flush->stride == 1 ? PIECE_OF_SAMPLES : PIECE_OF_CHARGES));
	pg_accounts_restock(split);
	if (ended)
		pg_slices_release_accounts(split, false);
	pg_split_gather_news(split);
	if (hold_after != split->released) {
		list_for_each_entry_safe(account, next, &split->holding, holding_node)
			split_release(split, flush, account, hold_after);
	}
	split->released = hold_after;
	split_drain_logs(split, flush, hold_after);
	if (last_tick != split->collected)
		split_collect_deposited(split, flush, last_tick);
	split->collected = last_tick;
	pg_accounts_take_opened(split);
	if (settle) {
		list_for_each_entry(account, &split->all, node)
			split_collect(split, flush, account, U64_MAX);
	}
	if (ended)
		split_close(split, flush, ended);
	pg_charges_finish(split, flush);
	if (flush->stride > 1 && last_tick != U64_MAX)
		last_tick = div_u64(last_tick, flush->stride) * flush->stride;
	list_for_each_entry_safe(account, next, &split->changed, changed_node) {
		if (account->tick <= last_tick || !flush->stride)
			pg_account_send(split, account, flush);
		cond_resched();
	}
	if (split->ops->on_flush)
		split->ops->on_flush(split, flush);
	split_rest(split, flush);
}

/**
 * pg_split_observe() - end a batch of every account
 * @split: the split, just flushed
 * @found: from pg_multiplex_look()
 */
void pg_split_observe(struct pg_split *split, enum pg_multiplexing found)
{
	bool restart = found == PG_ROTATION_BEGINS;
	struct pg_account *account, *above;

	split->has_lineage = split->ops->parent_of;
	list_for_each_entry(account, &split->holding, holding_node) {
		for (above = account; above; above = pg_account_parent(split, above)) {
			for (struct pg_log_entry *held = account->held; held; held = held->next)
				account_gather(split, above, held);
		}
		cond_resched();
	}
	/* An ancestor may have been opened since the flush. */
	pg_accounts_take_opened(split);
	list_for_each_entry(account, &split->all, node) {
		struct pg_spread *spreads = pg_account_spreads(split, account);
		struct pg_count *totals = pg_account_gathered(split, account);

		for (unsigned int i = 0; i < split->common->spec.nr_members; i++) {
			pg_count_add(&totals[i], &account->values[i].total);
			pg_spread_observe(&spreads[i], &totals[i], restart);
			pg_value_end_batch(&account->values[i]);
		}
		pg_lineage_observe(split, account, restart);
		account_clear_gathered(split, account);
		cond_resched();
	}
}
