/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_STREAM_DECODER_H
#define LIB_STREAM_DECODER_H

#include "lib/stream/record.h"
#include "lib/util/strbuf.h"

/* @sample is valid only during the call. */
typedef void sample_handler(void *data, uint32_t id, const struct perfgroup_sample *sample);

/* The stage after a decoder. One that is only fed datagrams needs only the first two. */
struct sample_ops {
	sample_handler *streamed;
	void (*passed)(void *data, uint32_t id, uint64_t tick); /* see PERFGROUP_A_PASSED */
	/* Offers the steps that follow the latest sample. If it says no, the next comes as a sample. */
	bool (*steps)(void *data, const void *steps, size_t nr);
	void (*roll_call)(void *data, uint32_t id);
	void (*roll_call_end)(void *data, uint32_t id, uint32_t lost);
	void (*datagram_done)(void *data);
	sample_handler *baseline;
	sample_handler *final;
	void (*lost)(void *data, uint32_t nr); /* see record_read.lost */
	void (*start)(void *data, const struct record_start *start);
	void (*end)(void *data, const struct record_end *times); /* or NULL */
};

/* The first stage: from records to samples. */
struct decoder {
	const struct sample_ops *ops;
	void *data;
	struct strbuf sample; /* a copy, since netlink aligns too little for 64-bit fields */
};

static inline size_t step_size(size_t nr_values)
{
	return sizeof(struct perfgroup_step) + nr_values * sizeof(uint32_t);
}

void decoder_init(struct context *ctx, struct decoder *decoder, const struct sample_ops *ops,
		  void *data);
int decoder_feed(struct decoder *decoder, enum record_type type, const void *data, size_t size);
void decoder_release(struct decoder *decoder);

#endif
