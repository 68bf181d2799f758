/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_VALUE_H
#define PG_SOURCE_VALUE_H

#include "base/spec.h"
#include "base/stratum.h"

/* What is known of one member of one source. */
struct pg_value {
	struct pg_count total;
	struct pg_scale scale;
	struct pg_mix *mix; /* or NULL, if it is scaled by time alone */
	u32 error_state; /* PERFGROUP_STATE_ABSENT or later; otherwise 0 */
	u32 level; /* non-zero for a gauge */
	u32 id;
	struct perfgroup_wraps halves; /* multiples of 2^63 that each figure has passed */
};

/* What a sample is to say about multiplexing. */
struct pg_spreads {
	const struct pg_spread *by_member; /* or NULL */
	u16 standstill;
	bool by_time; /* its readers scale by time alone, and so need the spreads of that */
};

static inline size_t pg_sample_size(unsigned int nr_values)
{
	return sizeof(struct perfgroup_sample) + nr_values * sizeof(struct perfgroup_value);
}

/* How many struct pg_spread each source and account has. */
static inline unsigned int pg_nr_spreads(const struct pg_spec *spec)
{
	return spec->rotate_ns ? spec->nr_members : 0;
}

/* With room for its spreads and wraps, but not for a name. */
static inline size_t pg_sample_max_size(const struct pg_spec *spec)
{
	return pg_sample_size(spec->nr_members) +
	       pg_nr_spreads(spec) * sizeof(struct perfgroup_spread) +
	       spec->nr_members * sizeof(struct perfgroup_wraps);
}

/* Strata end their own batches. */
static inline void pg_value_end_batch(struct pg_value *value)
{
	if (!value->mix && !value->level)
		pg_scale_end_batch(&value->scale, &value->total);
}

void pg_sample_fill_values(struct perfgroup_sample *sample, struct pg_value *values, size_t stride,
			   const struct pg_spreads *spreads);

#endif
