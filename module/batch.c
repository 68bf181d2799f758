// SPDX-License-Identifier: GPL-2.0-only
/* Packing samples into datagrams. */
#include <linux/sizes.h>
#include <net/genetlink.h>

#include "batch.h"
#include "netlink.h"
#include "subscriber.h"

#define MIN_DATAGRAM SKB_WITH_OVERHEAD(SZ_2K)
#define MAX_DATAGRAM SKB_WITH_OVERHEAD(SZ_16K)

/* The headers, the id, the sequence number, and the passed tick with its padding. */
#define OVERHEAD 64

static void send(struct pg_batch *batch)
{
	if (!batch->skb)
		return;
	nlmsg_end(batch->skb, (struct nlmsghdr *)batch->skb->data);
	batch->bytes += batch->skb->len;
	pg_subscribers_deliver(batch->group, batch->skb, batch->samples);
	batch->skb = NULL;
}

static bool make_room(struct pg_batch *batch, size_t bytes)
{
	struct pg_group *group = batch->group;
	size_t size = batch->skb ? MAX_DATAGRAM : group->datagram_size;
	struct sk_buff *skb;

	if (batch->skb && skb_tailroom(batch->skb) >= bytes)
		return true;
	send(batch);
	/* A socket pays for the whole buffer, so it is sized by the last round. */
	skb = alloc_skb(max(clamp_t(size_t, size, MIN_DATAGRAM, MAX_DATAGRAM), bytes + OVERHEAD),
			GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	skb = skb ?: alloc_skb(bytes + OVERHEAD, GFP_KERNEL | __GFP_NOWARN);
	group->datagrams++;
	if (!skb)
		return false;
	genlmsg_put(skb, 0, 0, &pg_family, 0, PERFGROUP_CMD_SAMPLES);
	nla_put_u32(skb, PERFGROUP_A_ID, group->id);
	nla_put_u32(skb, PERFGROUP_A_SEQ, group->datagrams);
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
static bool add_step(struct pg_batch *batch, const struct perfgroup_sample *sample)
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

/* @stays: @sample will be there, unchanged, until @batch->previous is cleared. */
void pg_batch_add(struct pg_batch *batch, const struct perfgroup_sample *sample, bool stays)
{
	if (!stays || !batch->previous || !add_step(batch, sample)) {
		batch->previous = NULL;
		batch->steps = NULL;
		if (!make_room(batch, nla_total_size(sample->size))) {
			batch->group->undelivered += batch->group->nr_subscribers;
			return;
		}
		__nla_put(batch->skb, PERFGROUP_A_SAMPLE, sample->size, sample);
	}
	batch->previous = stays ? sample : NULL;
	batch->samples++;
}

void pg_batch_finish(struct pg_batch *batch, u64 passed)
{
	struct pg_group *group = batch->group;

	if (passed > group->passed) {
		group->passed = passed;
		if (group->nr_subscribers && make_room(batch, nla_total_size_64bit(sizeof(u64))))
			nla_put_u64_64bit(batch->skb, PERFGROUP_A_PASSED, passed, PERFGROUP_A_PAD);
	}
	send(batch);
	if (batch->bytes)
		group->datagram_size = batch->bytes + batch->bytes / 4;
}
