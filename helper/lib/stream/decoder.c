// SPDX-License-Identifier: LGPL-2.1-or-later
/* Unpacking records. They may come from a file, so nothing in them is trusted. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "lib/stream/decoder.h"

static int decoder_fail(struct decoder *decoder)
{
	return ctx_fail(decoder->sample.ctx, -EBADMSG, "the samples are damaged");
}

static bool sample_is_sound(const struct perfgroup_sample *sample, size_t room)
{
	size_t each = sizeof(*sample->values), fixed = sizeof(*sample);

	if (room < sizeof(*sample))
		return false;
	if (sample->flags & PERFGROUP_SAMPLE_WRAPPED)
		each += sizeof(struct perfgroup_wraps);
	if (sample->flags & PERFGROUP_SAMPLE_SPREADS)
		each += sizeof(struct perfgroup_spread);
	if (sample->flags & PERFGROUP_SAMPLE_TASK)
		fixed += sizeof(struct perfgroup_task);
	return sample->size <= room && !(sample->size % 8) &&
	       sample->nr_values <= PERFGROUP_MAX_MEMBERS &&
	       sample->size >= fixed + sample->nr_values * each;
}

static bool attribute_is_sound(const struct nlattr *attr)
{
	size_t length = mnl_attr_get_payload_len(attr);

	switch (mnl_attr_get_type(attr)) {
	case PERFGROUP_A_ID:
	case PERFGROUP_A_ROLL_CALL_END:
		return length >= sizeof(uint32_t);
	case PERFGROUP_A_PASSED:
		return length >= sizeof(uint64_t);
	default:
		return true;
	}
}

/* Each step is the previous sample with something added, so @sample is updated in place. */
static int decode_steps(struct decoder *decoder, uint32_t id, struct perfgroup_sample *sample,
			const struct nlattr *attr)
{
	size_t size = step_size(sample->nr_values);
	size_t nr = mnl_attr_get_payload_len(attr) / size;
	const char *steps = mnl_attr_get_payload(attr);

	if (nr * size != mnl_attr_get_payload_len(attr))
		return decoder_fail(decoder);
	/* The wraps are as of the sample, and a step may pass 2^64 again. */
	if (sample->flags & PERFGROUP_SAMPLE_WRAPPED)
		sample->size -= sample->nr_values * sizeof(struct perfgroup_wraps);
	sample->flags &= ~PERFGROUP_SAMPLE_WRAPPED;
	for (size_t n = 0; n < nr; n++) {
		const struct perfgroup_step *step = (const void *)(steps + n * size);

		if (decoder->ops->steps && decoder->ops->steps(decoder->data, step, nr - n))
			break;
		sample->tick++;
		sample->seq++;
		sample->time_ns += step->time_ns;
		for (size_t i = 0; i < sample->nr_values; i++) {
			sample->values[i].count += step->counts[i];
			sample->values[i].scaled += step->counts[i];
			sample->values[i].enabled_ns += step->running_ns;
			sample->values[i].running_ns += step->running_ns;
		}
		decoder->ops->streamed(decoder->data, id, sample);
	}
	return 0;
}

static int decode_datagram(struct decoder *decoder, const void *data, size_t size)
{
	const struct nlmsghdr *header = data;
	struct perfgroup_sample *sample = NULL;
	const struct genlmsghdr *genl;
	const struct nlattr *attr;
	uint32_t id = 0;

	if (size < NLMSG_HDRLEN + GENL_HDRLEN || header->nlmsg_len != size || size % 4)
		return decoder_fail(decoder);
	genl = mnl_nlmsg_get_payload(header);
	if (genl->cmd != PERFGROUP_CMD_SAMPLES)
		return 0;
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		size_t length = mnl_attr_get_payload_len(attr);
		uint16_t type = mnl_attr_get_type(attr);

		if (!attribute_is_sound(attr))
			return decoder_fail(decoder);
		if (type == PERFGROUP_A_ID) {
			id = mnl_attr_get_u32(attr);
		} else if (type == PERFGROUP_A_SAMPLE) {
			strbuf_add(strbuf_reset(&decoder->sample), mnl_attr_get_payload(attr),
				   length);
			sample = (struct perfgroup_sample *)decoder->sample.data;
			if (!sample_is_sound(sample, decoder->sample.length))
				return decoder_fail(decoder);
			decoder->ops->streamed(decoder->data, id, sample);
		} else if (type == PERFGROUP_A_STEPS && sample) {
			if (decode_steps(decoder, id, sample, attr))
				break;
			sample = NULL;
		} else if (type == PERFGROUP_A_PASSED) {
			decoder->ops->passed(decoder->data, id, mnl_attr_get_u64(attr));
		} else if (type == PERFGROUP_A_ROLL_CALL && decoder->ops->roll_call) {
			decoder->ops->roll_call(decoder->data, id);
		} else if (type == PERFGROUP_A_ROLL_CALL_END && decoder->ops->roll_call_end) {
			decoder->ops->roll_call_end(decoder->data, id, mnl_attr_get_u32(attr));
		}
	}
	if ((const char *)attr != (const char *)data + size)
		return decoder_fail(decoder);
	return ctx_error(decoder->sample.ctx);
}

static int decode_read(struct decoder *decoder, const void *data, size_t size, sample_handler *take)
{
	const struct record_read *read = data;

	if (size < sizeof(*read))
		return decoder_fail(decoder);
	decoder->ops->lost(decoder->data, read->lost);
	for (size_t at = sizeof(*read); at < size;) {
		const struct perfgroup_sample *sample = (const void *)((const char *)data + at);

		if (!sample_is_sound(sample, size - at))
			return decoder_fail(decoder);
		take(decoder->data, read->id, sample);
		at += sample->size;
	}
	return 0;
}

/**
 * decoder_feed() - pass one record's contents on; one of an unknown type is skipped
 * @data: aligned to 8 bytes, or to 4 for a datagram
 *
 * Return: 0 or a negative errno.
 */
int decoder_feed(struct decoder *decoder, enum record_type type, const void *data, size_t size)
{
	const struct sample_ops *ops = decoder->ops;

	if (type == RECORD_DATAGRAM) {
		if (!decode_datagram(decoder, data, size) && ops->datagram_done)
			ops->datagram_done(decoder->data);
	} else if (type == RECORD_BASELINE || type == RECORD_FINAL) {
		decode_read(decoder, data, size, type == RECORD_FINAL ? ops->final : ops->baseline);
	} else if (type == RECORD_START) {
		if (size < sizeof(struct record_start))
			return decoder_fail(decoder);
		ops->start(decoder->data, data);
	} else if (type == RECORD_END) {
		ops->end(decoder->data, size >= sizeof(struct record_end) ? data : NULL);
	}
	return ctx_error(decoder->sample.ctx);
}

/**
 * decoder_init() - make a decoder that calls @ops with @data
 */
void decoder_init(struct context *ctx, struct decoder *decoder, const struct sample_ops *ops,
		  void *data)
{
	*decoder = (struct decoder){ ops, data, STRBUF(ctx) };
}

/**
 * decoder_release() - free what a decoder has allocated
 */
void decoder_release(struct decoder *decoder)
{
	strbuf_release(&decoder->sample);
}
