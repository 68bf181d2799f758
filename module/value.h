/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_VALUE_H
#define PG_VALUE_H

#include "scale.h"
#include "uapi/perfgroup.h"

/* What is known of one member of one source. */
struct pg_value {
	struct pg_count total;
	struct pg_count last; /* perf's figures at the last reading */
	struct pg_scale scale;
	u32 fault; /* PERFGROUP_STATE_ABSENT or later; otherwise 0 */
	u32 level;
	u32 id;
};

static inline size_t pg_sample_size(unsigned int nr_values)
{
	return sizeof(struct perfgroup_sample) + nr_values * sizeof(struct perfgroup_value);
}

static __always_inline void pg_value_fill_plain(struct perfgroup_value *out,
						const struct pg_value *value,
						const struct pg_count *total)
{
	out->count = total->count;
	out->enabled_ns = total->enabled;
	out->running_ns = total->running;
	out->scaled = total->count;
	out->state = PERFGROUP_STATE_OK;
	out->id = value->id;
}

bool pg_values_fill(struct perfgroup_value *out, struct pg_value *values, unsigned int nr);

#endif
