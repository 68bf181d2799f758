// SPDX-License-Identifier: GPL-2.0-only
/*
 * A subscriber that wants every Nth tick gets the stream of a group with N times the
 * interval. Its tick k stands for the group's ticks after (k - 1) * N, up to k * N,
 * and has each source's last sample of those. Ticks, seq and missed are its own.
 */
#include <linux/slab.h>

#include "stream/slow.h"

static struct pg_subscriber *subscriber_of(const struct pg_slow *slow)
{
	return slow->batch.only;
}

static bool slow_is_account(const struct pg_slow *slow, const struct perfgroup_sample *sample)
{
	return slow->batch.stream->common->spec.split && sample->source != PERFGROUP_SOURCE_CPU;
}

/* Sends an entry's sample, as it has been numbered last. */
static void slow_put(struct pg_slow *slow, struct pg_entry *entry)
{
	struct perfgroup_sample *sample = &entry->sample, head = *sample;

	/* A sample from before a rest may not be its tick's last, so it is lost. Accounts catch up. */
	if (entry->nr_skips != slow->nr_skips && !slow_is_account(slow, sample))
		return;
	sample->tick = entry->tick;
	sample->seq = entry->seq;
	sample->missed = entry->missed;
	pg_batch_add(&slow->batch, sample, 0);
	entry->datagram = slow->batch.datagram.number;
	*sample = head;
}

/* Sends an entry's sample as the source's next. */
static void slow_send(struct pg_slow *slow, struct pg_entry *entry)
{
	/* A tick is missed if all its group's ticks are; not if the group paused, or a CPU was quiet. */
	if (entry->seq && entry->tick > entry->sent_tick)
		entry->missed += min(entry->tick - entry->sent_tick - 1,
				     entry->sample.missed - entry->group_missed);
	entry->group_missed = entry->sample.missed;
	entry->sent_tick = entry->tick;
	entry->seq++;
	list_del_init(&entry->unsent_node);
	slow_put(slow, entry);
}

/* Before an entry, which may be NULL, gets a sample of @tick: sends one of any other. */
static void slow_vacate(struct pg_slow *slow, struct pg_entry *entry, u64 tick)
{
	if (entry && entry->tick != tick && !list_empty(&entry->unsent_node))
		slow_send(slow, entry);
}

static void slow_hold(struct pg_slow *slow, struct pg_entry *entry, u64 tick)
{
	entry->tick = tick;
	entry->nr_skips = slow->nr_skips;
	if (list_empty(&entry->unsent_node))
		list_add_tail(&entry->unsent_node, &slow->unsent);
}

/* Of the ticks between an entry's and @tick, those that the group took but did not deliver. */
static u64 slow_ticks_lost(const struct pg_entry *entry, const struct perfgroup_sample *sample,
			   u64 tick)
{
	u64 absent = tick - entry->tick - 1;

	if (tick <= entry->tick || sample->seq <= entry->sample.seq)
		return 0;
	absent -= min(absent, sample->missed - entry->sample.missed);
	return min(absent, sample->seq - entry->sample.seq - 1);
}

/* Returns the sample's entry, or NULL without memory. */
static struct pg_entry *slow_store(struct pg_slow *slow, struct pg_entry *old,
				   const struct perfgroup_sample *sample, u64 group_tick)
{
	u64 tick = max(DIV_ROUND_UP_ULL(group_tick, slow->every), slow->passed + 1);
	u64 lost = old ? slow_ticks_lost(old, sample, tick) : 0;
	struct pg_entry *entry;

	slow_vacate(slow, old, tick);
	entry = pg_latest_store(&slow->latest, old, sample);
	if (!entry) {
		slow->needs_totals |= slow_is_account(slow, sample);
		return NULL;
	}
	entry->seq += lost;
	slow_hold(slow, entry, tick);
	return entry;
}

static void slow_add_steps(struct pg_slow *slow, struct pg_entry *entry, const void *steps,
			   unsigned int left)
{
	while (left) {
		u64 tick = max(div_u64(entry->sample.tick, slow->every) + 1, slow->passed + 1);
		unsigned int nr = min_t(u64, left, tick * slow->every - entry->sample.tick);

		slow_vacate(slow, entry, tick);
		pg_entry_step(entry, steps, nr);
		slow_hold(slow, entry, tick);
		steps += nr * pg_step_size(entry->sample.nr_values);
		left -= nr;
	}
}

static void slow_add(struct pg_slow *slow, const struct perfgroup_sample *sample,
		     unsigned int nr_steps)
{
	bool ends = pg_sample_ends_source(sample), rests = subscriber_of(slow)->is_resting;
	struct pg_entry *old = pg_latest_find(&slow->latest, sample);
	struct pg_entry *entry = rests ? NULL : slow_store(slow, old, sample, sample->tick);

	if (!entry) {
		slow->needs_totals |= slow_is_account(slow, sample);
		pg_subscriber_lose(subscriber_of(slow), 1, ends, 1);
		if (ends && old)
			pg_latest_remove(&slow->latest, old);
	} else if (ends) {
		/* At once, so that memory follows the live accounts however long the interval is. */
		slow_send(slow, entry);
		pg_latest_remove(&slow->latest, entry);
	} else {
		slow_add_steps(slow, entry, (void *)sample + sample->size, nr_steps);
	}
}

/**
 * pg_slow_add_to_all() - give the next sample of a group's stream to its slow subscribers
 * @stream: the group's
 * @sample: the sample
 * @nr_steps: the steps that follow it in memory
 *
 * One that rests has to cost little, so its losses are only counted until pg_slow_finish().
 */
void pg_slow_add_to_all(struct pg_stream *stream, const struct perfgroup_sample *sample,
			unsigned int nr_steps)
{
	bool ends = pg_sample_ends_source(sample);
	struct pg_slow *slow;

	list_for_each_entry(slow, &stream->slow, node) {
		if (subscriber_of(slow)->is_resting && !ends)
			slow->skipped++;
		else
			slow_add(slow, sample, nr_steps);
	}
}

/**
 * pg_slow_needs_totals() - whether a subscriber waits for pg_slow_add_totals()
 * @slow: the subscriber's
 *
 * Return: true if it lacks accounts, and has a tick to put them in or has to catch up.
 */
bool pg_slow_needs_totals(const struct pg_slow *slow)
{
	return slow->needs_totals && !subscriber_of(slow)->is_resting &&
	       (slow->batch.stream->sources->ticking || subscriber_of(slow)->behind_since);
}

/**
 * pg_slow_add_totals() - take the accounts that the stream has not brought
 * @slow: the subscriber's
 * @totals: the samples of a read, as of the flush that has just ended
 * @size: their bytes
 */
void pg_slow_add_totals(struct pg_slow *slow, const void *totals, size_t size)
{
	const struct perfgroup_sample *sample;

	slow->needs_totals = false;
	for (size_t at = 0; at < size && !slow->needs_totals; at += sample->size) {
		struct pg_entry *entry;

		sample = totals + at;
		if (!slow_is_account(slow, sample) || sample->source == PERFGROUP_SOURCE_EXITED)
			continue;
		entry = pg_latest_find(&slow->latest, sample);
		if (!entry || entry->sample.seq != sample->seq)
			slow_store(slow, entry, sample, slow->batch.stream->passed + 1);
		cond_resched();
	}
}

/* As pg_split_catch_up(). A CPU with a sample that waits for its tick needs nothing. */
static void slow_catch_up(struct pg_slow *slow)
{
	struct pg_subscriber *subscriber = subscriber_of(slow);
	u64 since = subscriber->behind_since;
	u32 lost = subscriber->last_samples_lost;
	struct pg_entry *entry, *next;

	subscriber->behind_since = 0;
	slow->batch.catching_up = true;
	if (lost)
		pg_batch_add_attribute(&slow->batch, PERFGROUP_A_ROLL_CALL, "", 0);
	pg_for_each_entry(entry, next, &slow->latest) {
		bool is_account = slow_is_account(slow, &entry->sample);

		cond_resched();
		if (!list_empty(&entry->unsent_node)) {
			if (is_account)
				slow_send(slow, entry);
		} else if (entry->datagram >= since || (lost && is_account)) {
			slow_put(slow, entry);
		}
	}
	if (lost)
		pg_batch_add_attribute(&slow->batch, PERFGROUP_A_ROLL_CALL_END, &lost,
				       sizeof(lost));
	pg_batch_finish(&slow->batch, slow->passed);
	slow->batch.catching_up = false;
	if (!subscriber->behind_since)
		subscriber->last_samples_lost = 0;
}

/* Its last tick that is complete. A second pause in one of its intervals waits for the group's end. */
static u64 slow_complete_tick(struct pg_slow *slow)
{
	struct pg_stream *stream = slow->batch.stream;
	u64 passed = max(div_u64(stream->passed, slow->every), pg_slow_closed_tick(slow));
	struct pg_entry *entry;

	if (!stream->has_ended)
		return passed;
	list_for_each_entry(entry, &slow->unsent, unsent_node) {
		if (!slow_is_account(slow, &entry->sample))
			passed = max(passed, entry->tick);
	}
	return passed;
}

/**
 * pg_slow_finish() - at the end of a flush, send the ticks that are complete
 * @slow: the subscriber's
 */
void pg_slow_finish(struct pg_slow *slow)
{
	u64 passed = slow_complete_tick(slow);
	struct pg_entry *entry, *next;

	if (slow->skipped) {
		slow->needs_totals |= !!slow->batch.stream->common->spec.split;
		pg_subscriber_lose(subscriber_of(slow), slow->skipped, 0, 1);
		slow->skipped = 0;
		slow->nr_skips++;
	}
	if (passed > slow->passed) {
		slow->passed = passed;
		list_for_each_entry_safe(entry, next, &slow->unsent, unsent_node) {
			if (entry->tick <= passed)
				slow_send(slow, entry);
			cond_resched();
		}
	}
	/* A subscriber that is behind must not take its ticks for complete. */
	pg_batch_finish(&slow->batch, subscriber_of(slow)->behind_since ? 0 : passed);
	if (!slow->needs_totals && pg_subscriber_can_catch_up(subscriber_of(slow)))
		slow_catch_up(slow);
}

/**
 * pg_slow_create() - make a new subscriber a slow one
 * @subscriber: the subscriber
 * @every: how many of the group's ticks make one of its own
 *
 * Return: 0, or -ENOMEM.
 */
int pg_slow_create(struct pg_subscriber *subscriber, u32 every)
{
	struct pg_slow *slow = kzalloc(sizeof(*slow), pg_gfp_unthrottled(PG_GFP));
	struct pg_stream *stream = subscriber->stream;

	if (!slow || pg_spare_open(&slow->latest.memory, &stream->common->budget, stream->memcg)) {
		kfree(slow);
		return -ENOMEM;
	}
	slow->batch = (struct pg_batch){ .stream = stream, .only = subscriber };
	INIT_LIST_HEAD(&slow->unsent);
	slow->every = every;
	slow->closed_at_start = stream->sources->closed_tick;
	slow->passed = div_u64(stream->passed, every);
	slow->needs_totals = stream->common->spec.split;
	list_add_tail(&slow->node, &stream->slow);
	stream->nr_slow++;
	subscriber->slow = slow;
	subscriber->passed = slow->passed;
	return 0;
}

/**
 * pg_slow_free() - undo pg_slow_create(), between two flushes
 * @slow: the subscriber's, or NULL
 */
void pg_slow_free(struct pg_slow *slow)
{
	if (!slow)
		return;
	slow->batch.stream->nr_slow--;
	list_del(&slow->node);
	pg_latest_clear(&slow->latest);
	pg_spare_close(&slow->latest.memory);
	kfree(slow);
}
