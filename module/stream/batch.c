// SPDX-License-Identifier: GPL-2.0-only
/* Packing samples into datagrams. */
#include <linux/sizes.h>
#include <net/genetlink.h>

#include "stream/slow.h"

#define MIN_DATAGRAM SKB_WITH_OVERHEAD(SZ_2K)
#define MAX_DATAGRAM SKB_WITH_OVERHEAD(SZ_16K)

/* The headers, the id, the sequence number, and the passed tick with its padding. */
#define OVERHEAD 64

static const struct genl_family *batch_family __ro_after_init;

/**
 * pg_batch_use_family() - say whose datagrams these are, when the module loads
 * @family: the generic netlink family
 */
void pg_batch_use_family(const struct genl_family *family)
{
	batch_family = family;
}

static void batch_send(struct pg_batch *batch)
{
	struct pg_datagram *datagram = &batch->datagram;

	if (datagram->skb) {
		nlmsg_end(datagram->skb, (struct nlmsghdr *)datagram->skb->data);
		batch->bytes += datagram->skb->len;
	}
	datagram->feed = batch->feed;
	datagram->catching_up = batch->catching_up;
	if (datagram->number)
		pg_subscribers_deliver(batch->stream, batch->only, datagram);
	*datagram = (struct pg_datagram){ .last_samples = datagram->last_samples };
}

/* A feed's subscribers share the numbers, so a datagram for one of them repeats the last. */
static u64 batch_take_number(struct pg_batch *batch)
{
	u64 *datagrams = &batch->stream->feeds[batch->feed].datagrams;

	if (!batch->only)
		return ++*datagrams;
	return batch->only->slow ? ++batch->only->slow->datagrams : *datagrams;
}

static bool batch_has_receiver(const struct pg_batch *batch)
{
	return batch->only || batch->is_shared;
}

static bool batch_feeds_slow_subscribers(const struct pg_batch *batch)
{
	return !batch->only && batch->feed == PG_FEED_WHOLE;
}

/**
 * pg_batch_make_room() - get a datagram to add attributes to
 * @batch: one that has a receiver
 * @bytes: the least room that it is to have
 *
 * Return: its buffer; or NULL if there is no memory, and the datagram is then sent as a loss.
 */
struct sk_buff *pg_batch_make_room(struct pg_batch *batch, size_t bytes)
{
	struct pg_datagram *datagram = &batch->datagram;
	struct pg_stream *stream = batch->stream;
	size_t size = datagram->skb ? MAX_DATAGRAM : stream->feeds[batch->feed].datagram_size;
	struct sk_buff *skb;

	if (datagram->skb && skb_tailroom(datagram->skb) >= bytes)
		return datagram->skb;
	batch_send(batch);
	/* A socket pays for the whole buffer, so that is sized by what the last flush sent. */
	skb = alloc_skb(max(clamp_t(size_t, size, MIN_DATAGRAM, MAX_DATAGRAM), bytes + OVERHEAD),
			GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	skb = skb ?: alloc_skb(bytes + OVERHEAD, PG_GFP_BRIEF);
	datagram->number = batch_take_number(batch);
	if (!skb)
		return NULL;
	genlmsg_put(skb, 0, 0, batch_family, 0, PERFGROUP_CMD_SAMPLES);
	nla_put_u32(skb, PERFGROUP_A_ID, stream->common->id);
	nla_put_u32(skb, PERFGROUP_A_SEQ, datagram->number);
	datagram->skb = skb;
	return skb;
}

/**
 * pg_batch_add() - add a sample to a batch
 * @batch: the batch
 * @sample: the sample
 * @steps_size: bytes of steps that follow it in memory
 */
void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, size_t steps_size)
{
	bool overflow = sample->flags & PERFGROUP_SAMPLE_OVERFLOW;
	size_t key_size = overflow ? sizeof(struct perfgroup_overflow_step) : 0;
	unsigned int nr_steps = steps_size / (key_size + pg_step_size(sample->nr_values));

	if (batch_feeds_slow_subscribers(batch))
		pg_slow_add_to_all(batch->stream, sample, nr_steps);
	if (!batch_has_receiver(batch))
		return;
	if (pg_batch_make_room(batch, nla_total_size(sample->size) + nla_total_size(steps_size))) {
		__nla_put(batch->datagram.skb, PERFGROUP_A_SAMPLE, sample->size, sample);
		if (steps_size)
			__nla_put(batch->datagram.skb,
				  overflow ? PERFGROUP_A_OVERFLOW_STEPS : PERFGROUP_A_STEPS,
				  steps_size, (void *)sample + sample->size);
	}
	pg_batch_count(batch, 1 + nr_steps, sample->tick + nr_steps);
	batch->datagram.ends += pg_sample_ends_source(sample);
}

/**
 * pg_batch_add_attribute() - add an attribute that is no sample
 * @batch: the batch
 * @type: PERFGROUP_A_...
 * @data: its payload
 * @size: the payload's
 */
void pg_batch_add_attribute(struct pg_batch *batch, int type, const void *data, int size)
{
	if (pg_batch_make_room(batch, nla_total_size(size)))
		__nla_put(batch->datagram.skb, type, size, data);
}

/**
 * pg_batch_set_last_samples() - start or end datagrams of nothing but last samples
 * @batch: one for all of a feed's subscribers
 * @last_samples: whether the coming samples are those of accounts that are then freed
 *
 * No later sample makes up for one of those, so they wait for a full socket.
 */
void pg_batch_set_last_samples(struct pg_batch *batch, bool last_samples)
{
	struct pg_slow *slow;

	batch_send(batch);
	batch->datagram.last_samples = last_samples;
	if (!batch_feeds_slow_subscribers(batch))
		return;
	list_for_each_entry(slow, &batch->stream->slow, node) {
		batch_send(&slow->batch);
		slow->batch.datagram.last_samples = last_samples;
	}
}

/* The clocks go with the ticks, since a sleep or a new date may come before anybody reads them. */
static void batch_put_passed(struct pg_batch *batch, u64 passed)
{
	const struct perfgroup_times times =
		pg_stream_times(batch->stream, passed, batch->only ? batch->only->slow : NULL);
	struct sk_buff *skb = pg_batch_make_room(batch, nla_total_size(sizeof(times)) +
								nla_total_size_64bit(sizeof(u64)));

	if (!skb)
		return;
	__nla_put(skb, PERFGROUP_A_TIMES, sizeof(times), &times);
	nla_put_u64_64bit(skb, PERFGROUP_A_PASSED, passed, PERFGROUP_A_PAD);
}

/**
 * pg_batch_finish() - send what is left of a batch
 * @batch: the batch
 * @passed: from pg_stream_passed_tick(), before the batch was filled
 */
void pg_batch_finish(struct pg_batch *batch, u64 passed)
{
	struct pg_stream *stream = batch->stream;

	if (passed > (batch->only ? batch->only->passed : stream->passed)) {
		if (batch_has_receiver(batch))
			batch_put_passed(batch, passed);
		batch->datagram.passed = passed;
	}
	batch_send(batch);
	if (batch->bytes && !batch->only)
		stream->feeds[batch->feed].datagram_size = batch->bytes + batch->bytes / 4;
}
