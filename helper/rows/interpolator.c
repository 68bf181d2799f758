// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Rows that hold their own interval. The module cannot look ahead, so its scaled counts book
 * time off the PMU when the event next runs. Here a tick waits, for ESTIMATE_REACH_NS at most,
 * until each such hole has a rate from both sides. Ticks without holes pass straight through.
 * Where the module scales by strata, it leaves no holes.
 * Only ticks decide a row, and not when they arrive, so a raw file replays exactly.
 */
#include <search.h>

#include "rows/estimator.h"
#include "rows/interpolator.h"
#include "rows/margin.h"

/* With more counts than this waiting, which take about 200 bytes each, ticks leave early. */
#define MAX_HELD_COUNTS 200000

/* Totals modulo 2^64, of which only differences are used. */
struct mark {
	uint64_t count;
	uint64_t running;
};

/* One member's time off the PMU in one delta, while it waits for later running time. */
struct hole {
	struct hole *next; /* of the same member */
	struct held_tick *tick;
	struct track *track; /* NULL once it is filled */
	struct delta *delta;
	size_t member;
	struct mark end; /* the member's at the end of @delta */
};

/* A source, for as long as it has holes. */
struct track {
	uint64_t source; /* first, so that a track and a source's number compare alike */
	size_t nr_holes;
	struct track_member {
		struct mark total;
		struct hole *first, *last;
	} members[];
};

struct held_tick {
	struct held_tick *next;
	struct tick_batch batch;
	struct delta **deltas; /* the batch's: copies */
	size_t nr_counts;
	size_t nr_open; /* of the holes */
	size_t nr_holes;
	struct hole holes[];
};

struct interpolator {
	struct context *ctx;
	const struct description *desc;
	uint64_t patience; /* in ticks */
	struct held_tick *first, *last;
	size_t nr_counts; /* in those */
	struct held_tick *lent; /* by interpolator_next(), or NULL */
	void *tracks; /* for tsearch() */
};

static int compare_tracks(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void track_put(struct interpolator *ipol, struct track *track)
{
	if (track->nr_holes)
		return;
	tdelete(track, &ipol->tracks, compare_tracks);
	free(track);
}

/* NULL with the failure recorded. Needs track_put(). */
static struct track *track_get(struct interpolator *ipol, const struct delta *delta)
{
	struct track **found = tfind(&delta->source, &ipol->tracks, compare_tracks), *track;

	if (found)
		return *found;
	track = calloc(1, sizeof(*track) + delta->nr * sizeof(*track->members));
	if (track)
		track->source = delta->source;
	if (track && tsearch(track, &ipol->tracks, compare_tracks))
		return track;
	free(track);
	ctx_out_of_memory(ipol->ctx);
	return NULL;
}

/*
 * A number from 0 to 1 to add before rounding down. It is spread evenly over ticks, so that the
 * rows of a rare event, each due a fraction of a count, still add up.
 */
static double delta_dither(const struct delta *delta)
{
	uint32_t golden = 0x9e3779b9;

	return ((uint32_t)((delta->tick + delta->source * 7) * golden) >> 8 | 1) / 0x1p24;
}

/* Replaces the module's scaled count, by way of the estimate's rate. */
static void delta_fill(struct delta *delta, size_t member)
{
	struct estimate *estimate = &delta->estimates[member];
	struct counts *counts = &delta->counts[member];
	const struct rate *rate = &estimate->rate;
	double off = counts_off_ns(counts), missed;

	if (estimate->is_by_strata)
		return;
	counts->scaled = counts->count;
	if (!off || !rate->running)
		return;
	missed = off * rate->count / rate->running;
	wide_add(&counts->scaled, wide_from_double(missed + delta_dither(delta)));
	estimate->value = wide_to_double(counts->count) + missed;
	estimate->square = margin_square(estimate->noise, counts, *rate);
	estimate->is_filled = true;
}

/* Fills a member's oldest hole if enough time has followed it, or if it cannot wait. */
static bool track_fill_first(const struct interpolator *ipol, struct track_member *member,
			     bool is_due)
{
	struct hole *hole = member->first;
	struct delta *delta = hole->delta;
	double wanted = estimate_shortfall(&delta->counts[hole->member], ipol->desc->interval);
	struct rate after = { (double)(member->total.count - hole->end.count),
			      (double)(member->total.running - hole->end.running) };

	if (after.running < wanted && !is_due)
		return false;
	rate_add(&delta->estimates[hole->member].rate, after, wanted);
	delta_fill(delta, hole->member);
	member->first = hole->next;
	hole->tick->nr_open--;
	hole->track->nr_holes--;
	hole->track = NULL;
	return true;
}

static void track_add_hole(struct track *track, struct held_tick *held, struct delta *delta,
			   size_t index)
{
	struct track_member *member = &track->members[index];
	struct hole *hole = &held->holes[held->nr_holes++];

	*hole = (struct hole){ NULL, held, track, delta, index, member->total };
	*(member->first ? &member->last->next : &member->first) = hole;
	member->last = hole;
	held->nr_open++;
	track->nr_holes++;
}

static bool delta_is_estimated(const struct delta *delta)
{
	return delta->estimates && delta->aggr.kind != AGGR_HIDDEN;
}

static void interpolator_take_delta(struct interpolator *ipol, struct held_tick *held,
				    struct delta *delta)
{
	const struct description *desc = ipol->desc;
	struct track *track = track_get(ipol, delta);

	if (!track)
		return;
	for (size_t i = 0; i < delta->nr; i++) {
		struct track_member *member = &track->members[i];
		const struct counts *counts = &delta->counts[i];

		if (counts->event < desc->nr_events && desc->events[counts->event].level)
			continue;
		member->total.count += counts->count.low;
		member->total.running += counts->running.low;
		if (counts_ran_all_the_time(counts) || delta->estimates[i].is_by_strata ||
		    estimate_shortfall(counts, desc->interval) <= 0)
			delta_fill(delta, i);
		else
			track_add_hole(track, held, delta, i);
		/* After a source's last delta there is nothing to wait for. */
		while (member->first && track_fill_first(ipol, member, delta->flags & ROW_GONE))
			;
	}
	track_put(ipol, track);
}

static void interpolator_copy_tick(struct interpolator *ipol, const struct tick_batch *batch)
{
	struct held_tick *held;
	size_t nr_counts = 0;

	for (size_t n = 0; n < batch->nr; n++)
		nr_counts += batch->deltas[n]->nr;
	held = malloc(sizeof(*held) + nr_counts * sizeof(*held->holes) +
		      batch->nr * sizeof(struct delta *));
	if (!held) {
		ctx_out_of_memory(ipol->ctx);
		return;
	}
	*held = (struct held_tick){ .batch = *batch,
				    .deltas = (void *)&held->holes[nr_counts],
				    .nr_counts = nr_counts + batch->nr };
	held->batch.deltas = held->deltas;
	held->batch.nr = 0;
	*(ipol->first ? &ipol->last->next : &ipol->first) = held;
	ipol->last = held;
	ipol->nr_counts += held->nr_counts;
	for (size_t n = 0; n < batch->nr; n++) {
		struct delta *copy = delta_copy(ipol->ctx, batch->deltas[n]);

		if (!copy)
			return;
		held->deltas[held->batch.nr++] = copy;
		if (delta_is_estimated(copy))
			interpolator_take_delta(ipol, held, copy);
	}
}

/* Ends the wait of a tick whose open holes are the oldest of their members. */
static void interpolator_fill_all(struct interpolator *ipol, struct held_tick *held)
{
	for (struct hole *hole = held->holes; held->nr_open; hole++) {
		struct track *track = hole->track;

		if (!track)
			continue;
		track_fill_first(ipol, &track->members[hole->member], true);
		track_put(ipol, track);
	}
}

static bool batch_is_estimated(const struct tick_batch *batch)
{
	for (size_t n = 0; n < batch->nr; n++) {
		if (delta_is_estimated(batch->deltas[n]))
			return true;
	}
	return false;
}

/**
 * interpolator_hold() - take the next tick, unless it has no estimates and none is before it
 *
 * Return: true if it will come from interpolator_next().
 */
bool interpolator_hold(struct interpolator *ipol, const struct tick_batch *batch)
{
	if (!ipol->first && !batch_is_estimated(batch))
		return false;
	/* After a pause in the stream, this tick is too far from some to lend them its rates. */
	for (struct held_tick *held = ipol->first;
	     held && batch->tick - held->batch.tick > ipol->patience; held = held->next)
		interpolator_fill_all(ipol, held);
	interpolator_copy_tick(ipol, batch);
	return true;
}

/**
 * interpolator_next() - lend the oldest tick, until the next call, if it has waited enough
 * @is_due: no later tick can come in time, so the rates that are known by now have to do
 */
bool interpolator_next(struct interpolator *ipol, bool is_due, struct tick_batch *batch)
{
	struct held_tick *held = ipol->first;

	while (ipol->lent && ipol->lent->batch.nr)
		free(ipol->lent->deltas[--ipol->lent->batch.nr]);
	free(ipol->lent);
	ipol->lent = NULL;
	if (!held || (held->nr_open && !is_due && ipol->nr_counts <= MAX_HELD_COUNTS &&
		      ipol->last->batch.tick - held->batch.tick < ipol->patience))
		return false;
	interpolator_fill_all(ipol, held);
	ipol->first = held->next;
	ipol->nr_counts -= held->nr_counts;
	ipol->lent = held;
	*batch = held->batch;
	return true;
}

/**
 * interpolator_new() - make an interpolator for a stream with ticks
 *
 * Return: the interpolator, or NULL with the failure recorded.
 */
struct interpolator *interpolator_new(struct context *ctx, const struct description *desc)
{
	struct interpolator *ipol = ctx_alloc(ctx, sizeof(*ipol));

	if (ipol)
		*ipol = (struct interpolator){
			.ctx = ctx,
			.desc = desc,
			.patience = ESTIMATE_REACH_NS / max_u64(desc->interval, 1),
		};
	return ipol;
}

/**
 * interpolator_free() - free an interpolator, which may be NULL, and drop what is waiting
 */
void interpolator_free(struct interpolator *ipol)
{
	while (ipol && interpolator_next(ipol, true, &(struct tick_batch){}))
		;
	ctx_release(ipol);
}
