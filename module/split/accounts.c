// SPDX-License-Identifier: GPL-2.0-only
/* The table of a split group: adds up the CPUs' charges, under the group's lock. */
#include <linux/cgroup.h>
#include <linux/slab.h>

#include "source/sync.h"
#include "split/split.h"

static size_t account_size(const struct pg_split *split, size_t name_size)
{
	return sizeof(struct pg_account) +
	       split->common->spec.nr_members * sizeof(struct pg_value) + name_size;
}

struct pg_account *pg_account_find(struct pg_split *split, u64 key)
{
	struct pg_account *account;

	hash_for_each_possible(split->accounts, account, hash, key) {
		if (account->key == key)
			return account;
	}
	return NULL;
}

/* NULL if a limit or memory is in the way; its charges then go to "other". */
struct pg_account *pg_account_open(struct pg_split *split, u16 source, u64 key, const char *name)
{
	bool thread = source == PERFGROUP_SOURCE_THREAD;
	size_t name_size = name ? ALIGN(thread ? TASK_COMM_LEN : strlen(name) + 1, 8) : 0;
	size_t size = account_size(split, name_size);
	struct pg_account *account;

	if (name && split->nr >= (thread ? READ_ONCE(pg_max_threads) : READ_ONCE(pg_max_cgroups)))
		return NULL;
	if (pg_budget_take(&split->common->budget, PG_MEMORY, size, NULL))
		return NULL;
	account = kzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!account) {
		pg_budget_give(&split->common->budget, PG_MEMORY, size);
		return NULL;
	}
	account->source = source;
	account->key = key;
	account->name_size = name_size;
	if (name) {
		strscpy(pg_account_name(split, account), name, name_size);
		split->nr++;
	}
	INIT_LIST_HEAD(&account->changed);
	list_add_tail(&account->node, &split->all);
	hash_add(split->accounts, &account->hash, key);
	return account;
}

static void account_free(struct pg_split *split, struct pg_account *account)
{
	hlist_del(&account->hash);
	list_del(&account->node);
	list_del(&account->changed);
	if (account->cgroup)
		cgroup_put(account->cgroup);
	split->nr -= !!account->name_size;
	pg_budget_give(&split->common->budget, PG_MEMORY, account_size(split, account->name_size));
	kfree(account);
}

/* A member that fails on any CPU leaves a hole in every account. */
static void gather_faults(struct pg_split *split)
{
	struct pg_source *source;

	pg_for_each_source(source, split->sources) {
		for (unsigned int i = 0; i < split->common->spec.nr_members; i++) {
			u32 fault = READ_ONCE(source->values[i].error_state);

			if (fault >= PERFGROUP_STATE_UNSUPPORTED)
				split->error_states[i] = fault;
		}
	}
}

static size_t sample_size(const struct pg_split *split, const struct pg_account *account)
{
	return pg_sample_size(split->common->spec.nr_members) + account->name_size;
}

static void account_fill(struct pg_split *split, struct pg_account *account,
			 struct perfgroup_sample *sample, u64 now)
{
	unsigned int nr = split->common->spec.nr_members;
	bool whole;

	*sample = (struct perfgroup_sample){
		.size = sample_size(split, account),
		.source = account->source,
		.nr_values = nr,
		.flags = account->gone ? PERFGROUP_SAMPLE_GONE : 0,
		.cpu = -1,
		.time_ns = now,
		.seq = account->seq,
		.key = account->name_size ? account->key : 0,
		.tid = account->tid,
	};
	for (unsigned int i = 0; i < nr; i++) {
		account->values[i].error_state = split->error_states[i];
		account->values[i].id = split->common->spec.members[i].user.id;
	}
	whole = pg_values_fill(sample->values, account->values, nr);
	memcpy(&sample->values[nr], pg_account_name(split, account), account->name_size);
	if (whole || split->sources->is_perf_group)
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
	if (account == split->sum || account == split->exited)
		sample->flags |= pg_sources_task_flags(split->sources);
}

/* Only its very last sample says that an account is gone. */
static void account_send(struct pg_split *split, struct pg_batch *batch, struct pg_account *account,
			 u64 tick, bool last)
{
	struct perfgroup_sample *sample = split->scratch;

	if (!batch->stream->nr_subscribers)
		return;
	account->seq++;
	account_fill(split, account, sample, batch->now);
	if (!last)
		sample->flags &= ~PERFGROUP_SAMPLE_GONE;
	if (split->common->spec.interval)
		sample->tick = max(tick, batch->stream->passed + 1);
	pg_batch_add(batch, sample, false);
}

static void accounts_send_changed(struct pg_split *split, struct pg_batch *batch, u64 tick)
{
	struct pg_account *account, *next;

	list_for_each_entry_safe(account, next, &split->changed, changed) {
		list_del_init(&account->changed);
		account_send(split, batch, account, tick, false);
	}
}

void pg_account_add(struct pg_split *split, struct pg_account *account,
		    const struct perfgroup_sample *charge)
{
	for (unsigned int i = 0; i < split->common->spec.nr_members; i++) {
		struct pg_count *total = &account->values[i].total;

		total->count += charge->values[i].count;
		total->enabled += charge->values[i].enabled_ns;
		total->running += charge->values[i].running_ns;
	}
	account->tick = max(account->tick, charge->tick);
	if (split->common->spec.interval && list_empty(&account->changed))
		list_add_tail(&account->changed, &split->changed);
}

void pg_account_mark_gone(struct pg_split *split, struct pg_account *account)
{
	if (!account->gone)
		list_move_tail(&account->node, &split->gone);
	account->gone = true;
}

static void accounts_close(struct pg_split *split, struct pg_batch *batch, struct list_head *gone)
{
	struct pg_account *exited = split->exited;
	struct pg_account *account, *next;

	list_for_each_entry_safe(account, next, gone, node) {
		account_send(split, batch, account, account->tick, true);
		/* Reads still show it, and children may live on. */
		if (account == split->sum) {
			list_move_tail(&account->node, &split->all);
			continue;
		}
		/* A cgroup lives on in its parent. */
		for (unsigned int i = 0; exited && i < split->common->spec.nr_members; i++)
			pg_count_add(&exited->values[i].total, &account->values[i].total);
		account_free(split, account);
		cond_resched();
	}
}

/* Returns the size of every account's sample, and writes them unless @buffer is NULL. */
size_t pg_split_read(struct pg_split *split, void *buffer)
{
	struct list_head *lists[] = { &split->all, &split->gone };
	struct pg_account *account;
	u64 now = ktime_get_ns();
	size_t size = 0;

	gather_faults(split);
	for (unsigned int i = 0; i < ARRAY_SIZE(lists); i++) {
		list_for_each_entry(account, lists[i], node) {
			if (buffer)
				account_fill(split, account, buffer + size, now);
			size += sample_size(split, account);
			cond_resched();
		}
	}
	return size;
}

void pg_accounts_sweep(struct pg_split *split, bool (*has_vanished)(const struct pg_account *))
{
	struct pg_account *account, *next;

	if (!READ_ONCE(split->sweep))
		return;
	/* Pairs with pg_worker_request(): a later removal asks for another sweep. */
	smp_store_mb(split->sweep, false);
	list_for_each_entry_safe(account, next, &split->all, node) {
		if (has_vanished(account))
			pg_account_mark_gone(split, account);
	}
}

/* Takes the source's slots up to @last_tick, and returns the tick of the next, or U64_MAX. */
static u64 drain_source(struct pg_split *split, struct pg_batch *batch, struct pg_source *source,
			u64 last_tick)
{
	u32 position = source->ring.tail;
	u64 next_tick = U64_MAX;

	for (; position != source->drain_end; position++) {
		const struct perfgroup_sample *sample = pg_ring_slot(&source->ring, position);

		if (sample->tick > last_tick) {
			next_tick = sample->tick;
			break;
		}
		if (sample->source == PERFGROUP_SOURCE_OTHER)
			split->ops->charge(split, sample);
		else
			pg_batch_add(batch, sample, true);
	}
	batch->previous = NULL;
	pg_ring_release(&source->ring, position);
	return next_tick;
}

/* Accounts add up all CPUs, so the rings are drained tick by tick. */
static void drain_all(struct pg_split *split, struct pg_batch *batch)
{
	struct pg_source *source;
	u64 tick = 0;

	pg_for_each_source(source, split->sources)
		source->drain_end = pg_ring_published(&source->ring);
	gather_faults(split);
	do {
		u64 next_tick = U64_MAX;

		pg_for_each_source(source, split->sources) {
			next_tick = min(next_tick, drain_source(split, batch, source, tick));
			cond_resched();
		}
		accounts_send_changed(split, batch, tick);
		tick = next_tick;
	} while (tick != U64_MAX);
}

void pg_split_drain(struct pg_split *split, struct pg_batch *batch)
{
	LIST_HEAD(gone);

	drain_all(split, batch);
	split->ops->find_gone(split);
	list_splice_init(&split->gone, &gone);
	if (list_empty(&gone))
		return;
	/* Other CPUs may still hold charges for the accounts that are gone. */
	pg_sources_sync(split->sources, PG_SYNC_READ);
	drain_all(split, batch);
	accounts_close(split, batch, &gone);
}

int pg_split_create(struct pg_split **result, const struct pg_split_ops *ops,
		    struct pg_sources *sources, struct pg_refusal *refusal)
{
	struct pg_common *common = sources->common;
	size_t scratch = pg_sample_size(common->spec.nr_members) + PATH_MAX;
	struct pg_split *split;
	int ret;

	ret = pg_budget_take(&common->budget, PG_SPLIT_MEMBERS, common->spec.nr_members, refusal);
	ret = ret ?: pg_budget_take(&common->budget, PG_MEMORY, sizeof(*split) + scratch, refusal);
	if (ret)
		return ret;
	split = kvzalloc(sizeof(*split), GFP_KERNEL_ACCOUNT);
	if (!split)
		return -ENOMEM;
	*result = split;
	split->ops = ops;
	split->common = common;
	split->sources = sources;
	INIT_LIST_HEAD(&split->all);
	INIT_LIST_HEAD(&split->gone);
	INIT_LIST_HEAD(&split->changed);
	split->scratch = kvmalloc(scratch, GFP_KERNEL_ACCOUNT);
	split->other = pg_account_open(split, PERFGROUP_SOURCE_OTHER, PG_KEY_OTHER, NULL);
	if (!split->scratch || !split->other)
		return -ENOMEM;
	ret = pg_slices_alloc(split);
	if (!ret && common->spec.nr_pids)
		ret = pg_follow_init(split, refusal);
	return ret ?: ops->init(split, refusal);
}

void pg_split_free(struct pg_split *split)
{
	struct pg_account *account, *next;
	struct pg_source *source;

	list_splice(&split->gone, &split->all);
	list_for_each_entry_safe(account, next, &split->all, node) {
		account_free(split, account);
		cond_resched();
	}
	if (split->ops->free)
		split->ops->free(split);
	pg_for_each_source(source, split->sources)
		kfree(source->split_data);
	kvfree(split->followed);
	kvfree(split->scratch);
	kvfree(split);
}
