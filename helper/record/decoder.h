/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_DECODER_H
#define RECORD_DECODER_H

#include "record/charges.h"
#include "record/record.h"
#include "util/strbuf.h"

/* What decoder_next() has found, and in which of the decoder's fields it is. */
enum decoded {
	DECODED_NOTHING, /* the record has ended, or is damaged */
	DECODED_SAMPLE, /* @sample */
	DECODED_STEPS, /* @steps. They come next as samples, unless the caller zeroes @nr_steps. */
	DECODED_CHARGES, /* @charges */
	DECODED_PASSED, /* @number is the tick; see PERFGROUP_A_PASSED */
	DECODED_TIMES, /* @times */
	DECODED_ROLL_CALL,
	DECODED_ROLL_CALL_END, /* @number is how many last samples were lost */
};

/* Goes through a datagram or a read. What it has found is valid until it finds the next thing. */
struct decoder {
	uint32_t id; /* of the group */
	const struct perfgroup_sample *sample;
	const char *steps; /* that follow the latest sample */
	size_t nr_steps;
	struct charges charges;
	struct perfgroup_times times;
	uint64_t number; /* at the start of a read, record_read.lost */

	const char *at, *end;
	bool is_read;
	bool can_step; /* @copy is the sample that steps follow */
	bool has_offered; /* DECODED_STEPS was the latest find */
	size_t key_size; /* of each of @steps, if they are of overflows */
	struct strbuf copy; /* of a datagram's sample, since netlink aligns too little for it */
	struct strbuf scratch; /* likewise of charges; or the steps that summed ones stand for */
};

static inline size_t step_size(size_t nr_values)
{
	return sizeof(struct perfgroup_step) + nr_values * sizeof(uint32_t);
}

/* What orders a sample in its stream. */
static inline uint64_t sample_tick(const struct perfgroup_sample *sample)
{
	return sample->flags & PERFGROUP_SAMPLE_OVERFLOW ? sample->time_ns : sample->tick;
}

void decoder_init(struct context *ctx, struct decoder *decoder);
void decoder_open(struct decoder *decoder, enum record_type type, const void *data, size_t size);
enum decoded decoder_next(struct decoder *decoder);
void decoder_release(struct decoder *decoder);

#endif
