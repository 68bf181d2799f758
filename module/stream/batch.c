// SPDX-License-Identifier: GPL-2.0-only
/* Packing samples into datagrams. */
#include <linux/sizes.h>
#include <net/genetlink.h>

#include "stream/batch.h"
#include "stream/subscribers.h"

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
	if (!batch->skb)
		return;
	nlmsg_end(batch->skb, (struct nlmsghdr *)batch->skb->data);
	batch->bytes += batch->skb->len;
	pg_subscribers_deliver(batch->stream, batch->skb, batch->samples);
	batch->skb = NULL;
}

static bool batch_make_room(struct pg_batch *batch, size_t bytes)
{
	struct pg_stream *stream = batch->stream;
	size_t size = batch->skb ? MAX_DATAGRAM : stream->datagram_size;
	struct sk_buff *skb;

	if (batch->skb && skb_tailroom(batch->skb) >= bytes)
		return true;
	batch_send(batch);
	/* A socket pays for the whole buffer, so that is sized by what the last flush sent. */
	skb = alloc_skb(max(clamp_t(size_t, size, MIN_DATAGRAM, MAX_DATAGRAM), bytes + OVERHEAD),
			GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	skb = skb ?: alloc_skb(bytes + OVERHEAD, GFP_KERNEL | __GFP_NOWARN);
	stream->datagrams++;
	if (!skb)
		return false;
	genlmsg_put(skb, 0, 0, batch_family, 0, PERFGROUP_CMD_SAMPLES);
	nla_put_u32(skb, PERFGROUP_A_ID, stream->common->id);
	nla_put_u32(skb, PERFGROUP_A_SEQ, stream->datagrams);
	batch->skb = skb;
	batch->samples = 0;
	return true;
}

/* Writes the step from @from to @to, and returns whether that says it all. */
static bool make_step(struct perfgroup_step *step, const struct perfgroup_sample *from,
		      const struct perfgroup_sample *to)
{
	u64 running = to->values[0].running_ns - from->values[0].running_ns;
	u64 time = to->time_ns - from->time_ns;
	const struct perfgroup_value *then = from->values, *now = to->values;
	u64 wide = time | running;
	u32 *counts = step->counts;

	if (to->tick != from->tick + 1 || to->seq != from->seq + 1 || to->flags != from->flags ||
	    to->missed != from->missed || to->breaks != from->breaks)
		return false;
	for (const struct perfgroup_value *end = now + to->nr_values; now < end; then++, now++) {
		u64 count = now->count - then->count;

		if (unlikely(now->scaled - then->scaled != count || now->state != then->state ||
			     now->enabled_ns - then->enabled_ns != running ||
			     now->running_ns - then->running_ns != running))
			return false;
		*counts++ = count;
		wide |= count;
	}
	step->time_ns = time;
	step->running_ns = running;
	return wide <= U32_MAX;
}

/* Every byte is copied four times on its way to a file, and a step has a tenth of them. */
static bool batch_add_step(struct pg_batch *batch, const struct perfgroup_sample *sample)
{
	size_t size = sizeof(struct perfgroup_step) + sample->nr_values * sizeof(u32);
	size_t header = batch->steps ? 0 : NLA_HDRLEN;
	struct sk_buff *skb = batch->skb;

	if (skb_tailroom(skb) < header + size ||
	    !make_step((void *)skb_tail_pointer(skb) + header, batch->previous, sample))
		return false;
	if (!batch->steps)
		batch->steps = __nla_reserve(skb, PERFGROUP_A_STEPS, 0);
	__skb_put(skb, size);
	batch->steps->nla_len += size;
	return true;
}

/**
 * pg_batch_add() - add a sample to a batch, as a step if it can be one
 * @batch: the batch
 * @sample: the sample
 * @stays: it will be there, unchanged, until &pg_batch.previous is cleared
 */
void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, bool stays)
{
	if (!batch->stream->nr_subscribers)
		return;
	if (!stays || !batch->previous || !batch_add_step(batch, sample)) {
		batch->previous = NULL;
		batch->steps = NULL;
		if (!batch_make_room(batch, nla_total_size(sample->size))) {
			batch->stream->undelivered += batch->stream->nr_subscribers;
			return;
		}
		__nla_put(batch->skb, PERFGROUP_A_SAMPLE, sample->size, sample);
	}
	batch->previous = stays ? sample : NULL;
	batch->samples++;
}

/**
 * pg_batch_finish() - send what is left of a batch
 * @batch: the batch
 * @passed: from pg_stream_passed_tick(), before the batch was filled
 */
void pg_batch_finish(struct pg_batch *batch, u64 passed)
{
	struct pg_stream *stream = batch->stream;

	if (passed > stream->passed) {
		stream->passed = passed;
		if (stream->nr_subscribers &&
		    batch_make_room(batch, nla_total_size_64bit(sizeof(u64))))
			nla_put_u64_64bit(batch->skb, PERFGROUP_A_PASSED, passed, PERFGROUP_A_PAD);
	}
	batch_send(batch);
	if (batch->bytes)
		stream->datagram_size = batch->bytes + batch->bytes / 4;
}
