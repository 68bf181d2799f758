// SPDX-License-Identifier: GPL-2.0-only
/* From totals to the values of a sample, with their scaled counts and states. */
#include "source/value.h"

static noinline bool value_fill_slow(struct perfgroup_value *out, struct pg_value *value)
{
	const struct pg_count *total = &value->total;

	out->state = value->error_state;
	if (!value->error_state && total->running < total->enabled)
		out->state = total->running ? PERFGROUP_STATE_SCALED : PERFGROUP_STATE_NOT_COUNTED;
	if (!value->level)
		out->scaled = pg_scale_update(&value->scale, total);
	return out->state == PERFGROUP_STATE_OK || out->state == PERFGROUP_STATE_ABSENT;
}

/**
 * pg_values_fill() - scale some totals, and write them as a sample's values
 * @out: the sample's
 * @values: the totals
 * @nr: their number
 *
 * Context: any.
 * Return: whether every member has been counting all the time.
 */
bool pg_values_fill(struct perfgroup_value *out, struct pg_value *values, unsigned int nr)
{
	bool whole = true;

	for (struct pg_value *value = values; value < values + nr; value++, out++) {
		const struct pg_count total = { value->total.count, value->total.enabled,
						value->total.running };

		out->count = total.count;
		out->enabled_ns = total.enabled;
		out->running_ns = total.running;
		out->scaled = total.count;
		out->state = PERFGROUP_STATE_OK;
		out->id = value->id;
		if (unlikely(value->error_state || !pg_scale_can_skip(&value->scale, &total)))
			whole &= value_fill_slow(out, value);
	}
	return whole;
}
