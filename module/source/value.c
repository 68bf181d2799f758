// SPDX-License-Identifier: GPL-2.0-only
/* From totals to the values of a sample, with their scaled counts, states, spreads and wraps. */
#include "source/value.h"

/* Right as long as a figure is looked at before it has risen by 2^63. */
static void halves_update(u16 *halves, u64 figure)
{
	*halves += figure >> 63 != (*halves & 1);
}

/* Returns whether any of the value's figures has wrapped. */
static noinline bool value_track_wraps(struct pg_value *value, const struct perfgroup_value *out)
{
	struct perfgroup_wraps *halves = &value->halves;

	if (!value->level)
		halves_update(&halves->count, out->count);
	if (!value->level && value->scale.estimate != U64_MAX)
		halves_update(&halves->scaled, out->scaled);
	halves_update(&halves->enabled_ns, out->enabled_ns);
	halves_update(&halves->running_ns, out->running_ns);
	return (halves->count | halves->scaled | halves->enabled_ns) > 1;
}

static void value_fill(struct perfgroup_value *out, struct pg_value *value)
{
	const struct pg_count *total = &value->total;

	out->count = total->count;
	out->enabled_ns = total->enabled;
	out->running_ns = total->running;
	out->scaled = total->count;
	out->state = value->error_state;
	out->id = value->id;
	if (!value->error_state && (s64)(total->enabled - total->running) > 0)
		out->state = total->running ? PERFGROUP_STATE_SCALED : PERFGROUP_STATE_NOT_COUNTED;
	if (unlikely(value->mix) && !value->level)
		out->scaled = pg_mix_update(value->mix, &value->scale, total);
	else if (!pg_scale_can_skip(&value->scale, total) && !value->level)
		out->scaled = pg_scale_update(&value->scale, total);
}

static noinline void sample_add_wraps(struct perfgroup_sample *sample, const struct pg_value *value,
				      size_t stride)
{
	struct perfgroup_wraps *wraps = (void *)sample + sample->size;

	for (unsigned int i = 0; i < sample->nr_values; i++, value = (const void *)value + stride) {
		wraps[i].count = value->halves.count / 2;
		wraps[i].enabled_ns = value->halves.enabled_ns / 2;
		wraps[i].running_ns = value->halves.running_ns / 2;
		wraps[i].scaled = value->halves.scaled / 2;
	}
	sample->size += sample->nr_values * sizeof(*wraps);
	sample->flags |= PERFGROUP_SAMPLE_WRAPPED;
}

static void spread_add_strata(struct perfgroup_spread *out, const struct pg_mix *mix)
{
	out->flags = PERFGROUP_SPREAD_STRATA |
		     (mix->is_up_to_date ? PERFGROUP_SPREAD_UP_TO_DATE : 0);
	if (!out->batches)
		return;
	out->squares = mix->errors.squares;
	out->squares_high = mix->errors.squares_high;
}

static noinline void sample_add_spreads(struct perfgroup_sample *sample,
					const struct pg_value *value, size_t stride,
					const struct pg_spreads *spreads)
{
	struct perfgroup_spread *out = (void *)sample + sample->size;
	bool any = false;

	for (unsigned int i = 0; i < sample->nr_values; i++, value = (const void *)value + stride) {
		const struct pg_spread *spread = &spreads->by_member[i];
		bool known = pg_spread_is_known(spread, &value->total);

		out[i] = known ? spread->sums : (struct perfgroup_spread){};
		out[i].standstill = known ? spreads->standstill : 0;
		if (value->mix && !spreads->by_time)
			spread_add_strata(&out[i], value->mix);
		any |= known || out[i].flags;
	}
	if (!any)
		return;
	sample->size += sample->nr_values * sizeof(*out);
	sample->flags |= PERFGROUP_SAMPLE_SPREADS;
}

/**
 * pg_sample_fill_values() - scale some totals, and write them as a sample's values
 * @sample: complete but for its values, with room for spreads and wraps after it
 * @values: the first member's totals
 * @stride: bytes from there to the next member's
 * @spreads: the rest of what there is to say
 *
 * The sample becomes PERFGROUP_SAMPLE_TOGETHER if every member has counted all the time. With
 * PERFGROUP_SAMPLE_SPREADS set already, it is taken for multiplexed even so.
 *
 * Context: any.
 */
void pg_sample_fill_values(struct perfgroup_sample *sample, struct pg_value *values, size_t stride,
			   const struct pg_spreads *spreads)
{
	bool whole = !(sample->flags & (PERFGROUP_SAMPLE_THROTTLED | PERFGROUP_SAMPLE_SPREADS));
	bool wrapped = false;
	struct perfgroup_value *out = sample->values, *end = out + sample->nr_values;

	for (struct pg_value *value = values; out < end; out++, value = (void *)value + stride) {
		value_fill(out, value);
		whole &= out->state == PERFGROUP_STATE_OK || out->state == PERFGROUP_STATE_ABSENT;
		if (unlikely((s64)(out->count | out->scaled | out->enabled_ns) < 0 ||
			     value->halves.scaled || value->halves.enabled_ns))
			wrapped |= value_track_wraps(value, out);
	}
	if (whole) {
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
	} else {
		sample->flags &= ~PERFGROUP_SAMPLE_SPREADS;
		if (spreads->by_member)
			sample_add_spreads(sample, values, stride, spreads);
	}
	if (unlikely(wrapped))
		sample_add_wraps(sample, values, stride);
}
