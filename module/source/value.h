/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_VALUE_H
#define PG_SOURCE_VALUE_H

#include "base/scale.h"
#include "uapi/perfgroup.h"

/* What is known of one member of one source. */
struct pg_value {
	struct pg_count total;
	struct pg_scale scale;
	u32 error_state; /* PERFGROUP_STATE_ABSENT or later; otherwise 0 */
	u32 level; /* non-zero for a gauge */
	u32 id;
};

static inline size_t pg_sample_size(unsigned int nr_values)
{
	return sizeof(struct perfgroup_sample) + nr_values * sizeof(struct perfgroup_value);
}

bool pg_value_fill(struct perfgroup_value *out, struct pg_value *value);

#endif
