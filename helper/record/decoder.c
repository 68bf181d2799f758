// SPDX-License-Identifier: LGPL-2.1-or-later
/* Unpacking records. They may come from a file, so nothing in them is trusted. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "record/decoder.h"

static enum decoded decoder_fail(struct decoder *decoder)
{
	ctx_fail(decoder->copy.ctx, -EBADMSG, "the samples are damaged");
	return DECODED_NOTHING;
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
	case PERFGROUP_A_TIMES:
		return length >= sizeof(struct perfgroup_times);
	default:
		return true;
	}
}

/* A step is the previous sample with something added, so the copy is updated in place. */
static enum decoded decoder_take_step(struct decoder *decoder)
{
	const struct perfgroup_overflow_step *key = (const void *)decoder->steps;
	const struct perfgroup_step *step = (const void *)(decoder->steps + decoder->key_size);
	struct perfgroup_sample *sample = (void *)decoder->copy.data;

	if (decoder->key_size)
		sample->key = (uint64_t)key->key_high << 32 | key->key_low;
	else
		sample->tick++;
	sample->seq++;
	sample->time_ns += step->time_ns;
	for (size_t i = 0; i < sample->nr_values; i++) {
		sample->values[i].count += step->counts[i];
		sample->values[i].scaled += step->counts[i];
		sample->values[i].enabled_ns += step->running_ns;
		sample->values[i].running_ns += step->running_ns;
	}
	decoder->steps += decoder->key_size + step_size(sample->nr_values);
	decoder->nr_steps--;
	return DECODED_SAMPLE;
}

static void decoder_open_steps(struct decoder *decoder, const char *steps, size_t length,
			       size_t key_size)
{
	struct perfgroup_sample *sample = (void *)decoder->copy.data;
	size_t size = key_size + step_size(sample->nr_values);

	decoder->steps = steps;
	decoder->nr_steps = length / size;
	decoder->key_size = key_size;
	if (length % size)
		decoder_fail(decoder);
	/* The wraps are as of the sample, and a step may pass 2^64 again. */
	if (sample->flags & PERFGROUP_SAMPLE_WRAPPED)
		sample->size -= sample->nr_values * sizeof(struct perfgroup_wraps);
	sample->flags &= ~PERFGROUP_SAMPLE_WRAPPED;
}

static void decoder_open_summed_steps(struct decoder *decoder,
				      const struct perfgroup_summed_steps *summed, size_t length)
{
	size_t size = step_size(decoder->sample->nr_values), words = size / sizeof(uint32_t);
	struct strbuf *steps = strbuf_reset(&decoder->scratch);
	const uint32_t *sums = (const void *)(summed + 1);
	bool has_times = length > sizeof(*summed) + size;

	if (length < sizeof(*summed) + size ||
	    (has_times ? length - sizeof(*summed) - size != (uint64_t)summed->nr * sizeof(*sums) :
			 summed->nr > PERFGROUP_MAX_IDLE_TICKS)) {
		decoder_fail(decoder);
		return;
	}
	for (unsigned int n = 0; n < summed->nr; n++) {
		for (size_t i = 0; i < words; i++) {
			uint32_t word = !i && has_times ? sums[words + n] :
							  even_share(sums[i], n, summed->nr);

			strbuf_add(steps, &word, sizeof(word));
		}
	}
	decoder_open_steps(decoder, steps->data, steps->length, 0);
}

/* Returns DECODED_NOTHING for an attribute that gives the caller nothing by itself. */
static enum decoded decoder_take_attribute(struct decoder *decoder, const struct nlattr *attr)
{
	size_t length = mnl_attr_get_payload_len(attr);
	const void *payload = mnl_attr_get_payload(attr);
	uint16_t type = mnl_attr_get_type(attr);

	switch (type) {
	case PERFGROUP_A_ID:
		decoder->id = mnl_attr_get_u32(attr);
		break;
	case PERFGROUP_A_SAMPLE:
		strbuf_add(strbuf_reset(&decoder->copy), payload, length);
		decoder->sample = (const void *)decoder->copy.data;
		decoder->can_step = sample_is_sound(decoder->sample, decoder->copy.length);
		return decoder->can_step ? DECODED_SAMPLE : decoder_fail(decoder);
	case PERFGROUP_A_STEPS:
	case PERFGROUP_A_OVERFLOW_STEPS:
		if (decoder->can_step)
			decoder_open_steps(decoder, payload, length,
					   type == PERFGROUP_A_STEPS ?
						   0 :
						   sizeof(struct perfgroup_overflow_step));
		break;
	case PERFGROUP_A_SUMMED_STEPS:
		if (decoder->can_step)
			decoder_open_summed_steps(decoder, payload, length);
		break;
	case PERFGROUP_A_CHARGES:
		decoder->can_step = false;
		strbuf_add(strbuf_reset(&decoder->scratch), payload, length);
		if (!charges_open(&decoder->charges, decoder->scratch.data,
				  decoder->scratch.length))
			return decoder_fail(decoder);
		return DECODED_CHARGES;
	case PERFGROUP_A_PASSED:
		decoder->number = mnl_attr_get_u64(attr);
		return DECODED_PASSED;
	case PERFGROUP_A_TIMES:
		memcpy(&decoder->times, payload, sizeof(decoder->times));
		return DECODED_TIMES;
	case PERFGROUP_A_ROLL_CALL:
		return DECODED_ROLL_CALL;
	case PERFGROUP_A_ROLL_CALL_END:
		decoder->number = mnl_attr_get_u32(attr);
		return DECODED_ROLL_CALL_END;
	}
	return DECODED_NOTHING;
}

static enum decoded decoder_take_read_sample(struct decoder *decoder)
{
	decoder->sample = (const void *)decoder->at;
	if (!sample_is_sound(decoder->sample, decoder->end - decoder->at))
		return decoder_fail(decoder);
	decoder->at += decoder->sample->size;
	return DECODED_SAMPLE;
}

/**
 * decoder_next() - find the next thing in the record
 */
enum decoded decoder_next(struct decoder *decoder)
{
	bool may_offer = !decoder->has_offered;
	enum decoded found = DECODED_NOTHING;

	decoder->has_offered = false;
	while (!found && !ctx_error(decoder->copy.ctx)) {
		const struct nlattr *attr = (const void *)decoder->at;

		if (decoder->nr_steps) {
			decoder->has_offered = may_offer && !decoder->key_size;
			return decoder->has_offered ? DECODED_STEPS : decoder_take_step(decoder);
		}
		if (decoder->at == decoder->end)
			break;
		if (decoder->is_read)
			return decoder_take_read_sample(decoder);
		if (!mnl_attr_ok(attr, (int)(decoder->end - decoder->at)) ||
		    !attribute_is_sound(attr))
			return decoder_fail(decoder);
		decoder->at = (const char *)mnl_attr_next(attr);
		found = decoder_take_attribute(decoder, attr);
		may_offer = true;
	}
	return found;
}

/**
 * decoder_open() - start on a record: a datagram, a baseline or a final read
 * @data: aligned to 8 bytes, or to 4 for a datagram
 */
void decoder_open(struct decoder *decoder, enum record_type type, const void *data, size_t size)
{
	const size_t headers = NLMSG_HDRLEN + GENL_HDRLEN;
	const struct record_read *read = data;
	const struct nlmsghdr *header = data;

	decoder->is_read = type != RECORD_DATAGRAM;
	decoder->at = decoder->end = (const char *)data + size;
	decoder->can_step = false;
	decoder->nr_steps = 0;
	decoder->number = 0;
	decoder->id = 0;
	if (decoder->is_read ? size < sizeof(*read) :
			       size < headers || header->nlmsg_len != size || size % 4) {
		decoder_fail(decoder);
	} else if (decoder->is_read) {
		decoder->id = read->id;
		decoder->number = read->lost;
		decoder->at = (const char *)(read + 1);
	} else if (((const struct genlmsghdr *)(header + 1))->cmd == PERFGROUP_CMD_SAMPLES) {
		decoder->at = (const char *)data + headers;
	}
}

/**
 * decoder_init() - make a decoder, for any number of records
 */
void decoder_init(struct context *ctx, struct decoder *decoder)
{
	*decoder = (struct decoder){ .copy = STRBUF(ctx), .scratch = STRBUF(ctx) };
}

/**
 * decoder_release() - free what a decoder has allocated
 */
void decoder_release(struct decoder *decoder)
{
	strbuf_release(&decoder->copy);
	strbuf_release(&decoder->scratch);
}
