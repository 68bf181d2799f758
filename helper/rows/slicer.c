// SPDX-License-Identifier: LGPL-2.1-or-later
/* Choosing ticks by --time, and dividing them into the slices of a longer -I. */
#include "rows/slicer.h"
#include "util/strbuf.h"

static uint64_t slicer_every(const struct slicer *slicer)
{
	return slicer->config.every ?: 1;
}

/* A tick at which a slice ends. All readers of a kept group agree, also those that the module serves. */
static uint64_t slicer_phase(const struct slicer *slicer)
{
	return slicer->slice.desc->name ? 0 : slicer->start->tick;
}

/* Of the slice that has @tick, as the rows print it. */
static uint64_t slicer_number(const struct slicer *slicer, uint64_t tick)
{
	uint64_t every = slicer_every(slicer), phase = slicer_phase(slicer);

	return (tick - phase - 1) / every + 1 - (slicer->start->tick - phase) / every;
}

/**
 * slicer_wants() - whether the next tick is in the range of time
 */
bool slicer_wants(struct slicer *slicer, const struct tick_batch *batch)
{
	uint64_t ns = batch->time - slicer->start->time_ns + batch->zero_ns;
	bool is_wanted = ns >= slicer->config.from_ns &&
			 ns < (slicer->config.until_ns ?: UINT64_MAX);

	slicer->first_ns = slicer->has_seen ? slicer->first_ns : ns;
	slicer->last_ns = ns;
	slicer->has_seen = true;
	slicer->has_wanted |= is_wanted;
	return is_wanted;
}

/**
 * slicer_is_past() - whether a slice has begun, and the next tick is of a later one
 */
bool slicer_is_past(const struct slicer *slicer, const struct tick_batch *batch)
{
	return slicer->slice.nr_ticks && slicer_number(slicer, batch->tick) !=
						 slicer_number(slicer, slicer->slice.batch.tick);
}

/**
 * slicer_is_full() - whether the slice has just had its last tick
 */
bool slicer_is_full(const struct slicer *slicer)
{
	return !((slicer->slice.batch.tick - slicer_phase(slicer)) % slicer_every(slicer));
}

/**
 * slicer_cut() - the slice as one tick, which is valid until its sum is cleared
 *
 * The stream or the range of time can begin or end within a slice, which a table does not show.
 * So that gets a note.
 */
struct tick_batch slicer_cut(struct slicer *slicer, bool is_last)
{
	struct sum *slice = &slicer->slice;
	struct tick_batch batch = sum_view(slice);
	uint64_t every = slicer_every(slicer), interval = slice->desc->interval ?: 1;
	uint64_t ticks = (batch.time - slice->earliest + interval / 2) / interval;

	if ((is_last || !slicer->nr_slices) && every > 1 && ticks < every && slice->is_interpolated)
		ctx_note(slice->ctx, "the %s rows cover only %.12gms",
			 slicer->nr_slices ? "last" : "first", (double)(ticks * interval) / 1e6);
	slicer->nr_slices++;
	batch.number = slicer_number(slicer, batch.tick);
	return batch;
}

/**
 * slicer_note_if_empty() - at the end: give a note if all ticks were outside the range of time
 */
void slicer_note_if_empty(const struct slicer *slicer)
{
	struct strbuf range = STRBUF(slicer->slice.ctx);

	if (!slicer->has_seen || slicer->has_wanted)
		return;
	strbuf_decimal(&range, slicer->first_ns / 1000, 6);
	strbuf_string(&range, " to ");
	strbuf_decimal(&range, slicer->last_ns / 1000, 6);
	ctx_note(range.ctx, "no row is in that time: they run from %s", strbuf_finish(&range));
}
