/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_VALUE_H
#define PG_VALUE_H

#include "scale.h"
#include "uapi/perfgroup.h"

/* What is known of one member of one source. */
struct pg_value {
	struct pg_count total;
	struct pg_scale scale;
	u32 fault; /* PERFGROUP_STATE_ABSENT or later; otherwise 0 */
	bool level;
};

static inline size_t pg_sample_size(unsigned int nr_values)
{
	return sizeof(struct perfgroup_sample) + nr_values * sizeof(struct perfgroup_value);
}

/* Any context. Returns false if the member was not counting all the time. */
static inline bool pg_value_fill(struct perfgroup_value *out, struct pg_value *value, u32 id)
{
	const struct pg_count *total = &value->total;
	u32 state = value->fault;

	if (!state && total->running < total->enabled)
		state = total->running ? PERFGROUP_STATE_SCALED : PERFGROUP_STATE_NOT_COUNTED;
	out->count = total->count;
	out->enabled_ns = total->enabled;
	out->running_ns = total->running;
	out->scaled = value->level ? total->count : pg_scale_update(&value->scale, total);
	out->state = state;
	out->id = id;
	return state == PERFGROUP_STATE_OK || state == PERFGROUP_STATE_ABSENT;
}

#endif
