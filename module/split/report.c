// SPDX-License-Identifier: GPL-2.0-only
/* Accounts as samples: for the stream, for a subscriber that catches up, and for reads. */
#include "source/sample.h"
#include "split/lineage.h"
#include "split/report.h"

/**
 * pg_split_gather_news() - note what has changed for the samples of all accounts
 * @split: the split
 *
 * A member that has failed on any CPU leaves a hole in every account.
 */
void pg_split_gather_news(struct pg_split *split)
{
	u32 flags = atomic_read(&split->shortfall) | pg_sources_task_flags(split->sources) |
		    (split->sources->nr_recreated ? 0 : PERFGROUP_SAMPLE_TOGETHER);
	bool changed = flags != split->flags;
	struct pg_source *source;

	split->flags = flags;
	pg_for_each_source(source, split->sources) {
		for (unsigned int i = 0; i < source->nr_members; i++) {
			u32 state = READ_ONCE(source->counters[i].value.error_state);

			if (state < PERFGROUP_STATE_UNSUPPORTED || state <= split->error_states[i])
				continue;
			split->error_states[i] = state;
			changed = true;
		}
	}
	split->news += changed;
}

static bool account_is_of_task(const struct pg_account *account)
{
	return account->source == PERFGROUP_SOURCE_THREAD ||
	       account->source == PERFGROUP_SOURCE_PROCESS;
}

static bool account_is_of_removed(const struct pg_account *account)
{
	return account->source == PERFGROUP_SOURCE_EXITED && account->id;
}

/* A task's account is opened before it runs, and a CPU's before that comes online. */
static bool account_is_shown(struct pg_split *split, const struct pg_account *account)
{
	if (account_is_of_removed(account))
		return false;
	if (account->cpu >= 0)
		return split->sources->by_cpu[account->cpu]->used;
	return account->charged || !account_is_of_task(account);
}

static u32 account_flags(struct pg_split *split, const struct pg_account *account)
{
	u32 shortfall = atomic_read(&split->shortfall);

	if (account->source == PERFGROUP_SOURCE_OTHER)
		return shortfall;
	if (account == split->sum)
		return pg_sources_task_flags(split->sources) |
		       (shortfall ? PERFGROUP_SAMPLE_PARTIAL : 0);
	return account->partial ? PERFGROUP_SAMPLE_PARTIAL : 0;
}

/* Returns the split's scratch sample. */
static struct perfgroup_sample *account_fill(struct pg_split *split, struct pg_account *account,
					     u64 now, enum pg_feed feed)
{
	struct pg_spreads spreads = { pg_account_spreads(split, account),
				      split->sources->standstill, feed == PG_FEED_COMPACT };
	unsigned int nr = split->common->spec.nr_members;
	struct perfgroup_sample *sample = split->sample;

	*sample = (struct perfgroup_sample){
		.size = pg_sample_size(nr),
		.source = account->source,
		.nr_values = nr,
		.flags = account_flags(split, account),
		.cpu = account->cpu,
		.time_ns = pg_split_stamp(split, now),
		.seq = account->seq,
		.key = account->id,
		.tid = READ_ONCE(account->tid),
	};
	if (account->key)
		sample->size += split->ops->name(split, account, (char *)&sample->values[nr]);
	if (account_is_of_task(account))
		sample->flags |= PERFGROUP_SAMPLE_TASK;
	/* It also speaks for the multiplexed charges that follow it. */
	if (!list_empty(&account->estimated_node))
		sample->flags |= PERFGROUP_SAMPLE_SPREADS;
	for (unsigned int i = 0; i < nr; i++)
		account->values[i].error_state = split->error_states[i];
	if (account->family)
		pg_lineage_value(split, account);
	pg_sample_fill_values(sample, account->values, sizeof(*account->values), &spreads);
	if (split->sources->is_perf_group && !split->sources->nr_recreated)
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
	return sample;
}

/* Adds an account's totals to a batch, as a sample of @tick or of the first that is not complete. */
static void account_put(struct pg_split *split, struct pg_account *account, struct pg_batch *batch,
			u64 tick, u32 flags)
{
	struct perfgroup_sample *sample = account_fill(split, account, batch->now, batch->feed);

	sample->flags = (sample->flags & ~PERFGROUP_SAMPLE_GONE) | flags;
	if (split->common->spec.interval)
		sample->tick = max(tick, batch->stream->passed + 1);
	pg_batch_add(batch, sample, 0);
	account->datagram[batch->feed] = batch->datagram.number;
}

/**
 * pg_account_send() - send an account's totals, as its next sample in the whole feed
 * @split: the split
 * @account: the account
 * @flush: where to
 */
void pg_account_send(struct pg_split *split, struct pg_account *account, struct pg_flush *flush)
{
	list_del_init(&account->changed_node);
	if (!flush->stride || !account_is_shown(split, account))
		return;
	account->seq++;
	account_put(split, account, &flush->whole, account->tick, 0);
}

/**
 * pg_account_send_last() - send an account's totals with PERFGROUP_SAMPLE_GONE, in both feeds
 * @split: the split
 * @account: the account
 * @flush: where to
 */
void pg_account_send_last(struct pg_split *split, struct pg_account *account,
			  struct pg_flush *flush)
{
	list_del_init(&account->changed_node);
	if (!flush->whole.stream->nr_subscribers || !account_is_shown(split, account))
		return;
	account->seq++;
	if (flush->stride)
		account_put(split, account, &flush->whole, account->latest_tick,
			    PERFGROUP_SAMPLE_GONE);
	if (flush->compact.is_shared)
		account_put(split, account, &flush->compact, account->latest_tick,
			    PERFGROUP_SAMPLE_GONE);
}

/**
 * pg_account_restate() - send an account's sample in the compact feed, for what charges do not say
 * @split: the split
 * @account: one whose totals have just those charges that have been sent
 * @flush: where to
 * @tick: that of a charge in this flush
 */
void pg_account_restate(struct pg_split *split, struct pg_account *account, struct pg_flush *flush,
			u64 tick)
{
	account_put(split, account, &flush->compact, tick, 0);
}

/* A CPU that is parked or has no events sends nothing more. Returns how many there were. */
static unsigned int split_resend_silent_cpus(struct pg_split *split, struct pg_batch *batch,
					     u64 since)
{
	struct perfgroup_sample *sample = split->sample;
	struct pg_source *source;
	unsigned int nr = 0;

	pg_for_each_source(source, split->sources) {
		bool parked = READ_ONCE(source->tick.parked);

		if (source->datagram[batch->feed] < since ||
		    !(parked || source->gone || source->uncounted))
			continue;
		pg_source_read(source, sample);
		sample->flags |= parked ? PERFGROUP_SAMPLE_QUIET : 0;
		sample->tick = batch->only->passed + 1;
		pg_batch_add(batch, sample, 0);
		nr++;
	}
	return nr;
}

/**
 * pg_split_catch_up() - send a subscriber that is behind what it has missed
 * @split: the split
 * @stream: the group's
 * @subscriber: the subscriber
 *
 * That is the latest sample of each account that has had one since. If it has lost
 * last samples too, it gets every account, and can tell by that which are gone.
 */
void pg_split_catch_up(struct pg_split *split, struct pg_stream *stream,
		       struct pg_subscriber *subscriber)
{
	struct pg_batch batch = { .stream = stream,
				  .now = ktime_get_ns(),
				  .feed = pg_subscriber_feed(subscriber),
				  .only = subscriber };
	u64 since = subscriber->behind_since, first_tick = subscriber->passed + 1, recovered = 0;
	u32 last_samples_lost = subscriber->last_samples_lost;
	struct pg_account *account;

	subscriber->behind_since = 0;
	recovered += split_resend_silent_cpus(split, &batch, since);
	if (last_samples_lost)
		pg_batch_add_attribute(&batch, PERFGROUP_A_ROLL_CALL, "", 0);
	list_for_each_entry(account, &split->all, node) {
		bool missed = account->datagram[batch.feed] >= since;
		struct perfgroup_sample *sample;

		cond_resched();
		if (!missed && !(last_samples_lost && account_is_shown(split, account)))
			continue;
		recovered += missed;
		sample = account_fill(split, account, batch.now, batch.feed);
		if (split->common->spec.interval)
			sample->tick = max(account->tick, first_tick);
		pg_batch_add(&batch, sample, 0);
	}
	if (last_samples_lost)
		pg_batch_add_attribute(&batch, PERFGROUP_A_ROLL_CALL_END, &last_samples_lost,
				       sizeof(last_samples_lost));
	pg_batch_finish(&batch, stream->passed);
	if (subscriber->behind_since) {
		/* Memory ran out on the way, so all of it is owed still. */
		subscriber->behind_since = since;
		return;
	}
	subscriber->last_samples_lost = 0;
	stream->undelivered -= min(recovered, stream->undelivered);
}

/**
 * pg_split_read() - write every account's totals as of the last flush
 * @split: the split
 * @with_removed: also the sums of cgroups' removed children
 * @buffer: where to, or NULL only to measure
 *
 * Return: the bytes that they take.
 */
size_t pg_split_read(struct pg_split *split, bool with_removed, void *buffer)
{
	struct pg_account *account;
	u64 now = ktime_get_ns();
	size_t size = 0;

	list_for_each_entry(account, &split->all, node) {
		struct perfgroup_sample *sample;

		cond_resched();
		if (!account_is_shown(split, account) &&
		    !(with_removed && account_is_of_removed(account)))
			continue;
		sample = account_fill(split, account, now, PG_FEED_WHOLE);
		if (buffer)
			memcpy(buffer + size, sample, sample->size);
		size += sample->size;
	}
	return size;
}
