// SPDX-License-Identifier: GPL-2.0-only
#include "value.h"

static noinline bool fill_any(struct perfgroup_value *out, struct pg_value *value)
{
	const struct pg_count *total = &value->total;

	out->state = value->fault;
	if (!value->fault && total->running < total->enabled)
		out->state = total->running ? PERFGROUP_STATE_SCALED : PERFGROUP_STATE_NOT_COUNTED;
	if (!value->level)
		out->scaled = pg_scale_update(&value->scale, total);
	return out->state == PERFGROUP_STATE_OK || out->state == PERFGROUP_STATE_ABSENT;
}

/* Any context. Returns false if a member was not counting all the time. */
bool pg_values_fill(struct perfgroup_value *out, struct pg_value *values, unsigned int nr)
{
	bool whole = true;

	for (struct pg_value *value = values; value < values + nr; value++, out++) {
		const struct pg_count total = { value->total.count, value->total.enabled,
						value->total.running };

		pg_value_fill_plain(out, value, &total);
		if (unlikely(value->fault || !pg_scale_can_skip(&value->scale, &total)))
			whole &= fill_any(out, value);
	}
	return whole;
}
