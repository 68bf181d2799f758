// SPDX-License-Identifier: GPL-2.0-only
/* From totals to the values of a sample, with their scaled counts and states. */
#include "source/value.h"

/**
 * pg_value_fill() - scale a member's totals, and write them as a sample's value
 * @out: the sample's
 * @value: the totals
 *
 * Context: any.
 * Return: whether the member has been counting all the time, or is absent.
 */
bool pg_value_fill(struct perfgroup_value *out, struct pg_value *value)
{
	const struct pg_count *total = &value->total;

	out->count = total->count;
	out->enabled_ns = total->enabled;
	out->running_ns = total->running;
	out->scaled = total->count;
	out->state = value->error_state;
	out->id = value->id;
	if (!value->error_state && total->running < total->enabled)
		out->state = total->running ? PERFGROUP_STATE_SCALED : PERFGROUP_STATE_NOT_COUNTED;
	if (!pg_scale_can_skip(&value->scale, total) && !value->level)
		out->scaled = pg_scale_update(&value->scale, total);
	return out->state == PERFGROUP_STATE_OK || out->state == PERFGROUP_STATE_ABSENT;
}
