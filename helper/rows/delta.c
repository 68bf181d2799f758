// SPDX-License-Identifier: LGPL-2.1-or-later
#include "rows/delta.h"
#include "rows/margin.h"

/**
 * delta_copy() - copy a delta, with its estimates and its name
 *
 * Return: the copy, for free(), or NULL with the failure recorded.
 */
struct delta *delta_copy(struct context *ctx, const struct delta *delta)
{
	size_t size = sizeof(*delta) + delta->nr * sizeof(*delta->counts);
	size_t name_size = delta->aggr.name ? strlen(delta->aggr.name) + 1 : 0;
	size_t estimates_size = delta->estimates ? delta->nr * sizeof(*delta->estimates) : 0;
	struct delta *copy = malloc(size + estimates_size + name_size);

	if (!copy) {
		ctx_out_of_memory(ctx);
		return NULL;
	}
	memcpy(copy, delta, size);
	if (delta->estimates)
		copy->estimates = memcpy((char *)copy + size, delta->estimates, estimates_size);
	if (name_size)
		copy->aggr.name =
			memcpy((char *)copy + size + estimates_size, delta->aggr.name, name_size);
	return copy;
}

/**
 * aggr_id_keep() - make @own a copy of @aggr, with a copy of @name that is for ctx_release()
 * @own: all zeroes, or from an earlier call
 */
void aggr_id_keep(struct context *ctx, struct aggr_id *own, const struct aggr_id *aggr,
		  const char *name)
{
	const char *kept = own->name;

	if (!streq(name, kept)) {
		char *copy = name ? ctx_alloc(ctx, strlen(name) + 1) : NULL;

		ctx_release(kept);
		kept = copy ? strcpy(copy, name) : NULL; /* NOLINT: it fits */
	}
	*own = *aggr;
	own->name = kept;
}

/**
 * delta_absorb() - add one CPU's delta to another's of the same group, if no row can tell
 *
 * Rows need each CPU's own times only to scale by them, and its own flags only if it has any.
 *
 * Return: false if @sum is left as it was.
 */
bool delta_absorb(struct delta *sum, const struct delta *delta)
{
	if (!sum->is_whole || !delta->is_whole || sum->flags || delta->flags ||
	    delta->change.ticking || delta->change.uncounted || sum->tick != delta->tick ||
	    sum->group != delta->group || sum->nr != delta->nr ||
	    aggr_id_compare(&sum->aggr, &delta->aggr))
		return false;
	for (size_t i = 0; i < delta->nr; i++) {
		if (sum->counts[i].state != delta->counts[i].state ||
		    sum->counts[i].event != delta->counts[i].event)
			return false;
	}
	for (size_t i = 0; i < delta->nr; i++)
		counts_add(&sum->counts[i], &delta->counts[i]);
	sum->time = max_u64(sum->time, delta->time);
	sum->span = max_u64(sum->span, delta->span);
	sum->missed += delta->missed;
	sum->lost += delta->lost;
	sum->cpus += delta->cpus;
	return true;
}

/**
 * delta_join() - add two pieces of one source's total on one CPU, and scale their sum
 * @sum: has estimates if @piece has
 *
 * The pieces end wherever the module emptied its log, so one can be too short to have had a turn.
 */
void delta_join(struct delta *sum, const struct delta *piece)
{
	sum->flags |= piece->flags;
	sum->is_whole &= piece->is_whole;
	sum->is_perf_group &= piece->is_perf_group;
	sum->time = max_u64(sum->time, piece->time);
	sum->lost += piece->lost;
	for (size_t i = 0; i < sum->nr; i++) {
		struct counts *counts = &sum->counts[i];
		struct estimate *estimate;

		counts_add(counts, &piece->counts[i]);
		counts_scale(counts);
		if (!sum->estimates)
			continue;
		estimate = &sum->estimates[i];
		estimate->rate = counts_rate(counts);
		estimate->value = counts_estimate(counts);
		estimate->square = margin_square(estimate->noise, counts, estimate->rate);
	}
}

/**
 * counts_estimate() - the count, extended to all of the enabled time at its own rate
 */
double counts_estimate(const struct counts *counts)
{
	if (counts_ran_all_the_time(counts))
		return wide_to_double(counts->count);
	if (wide_is_zero(counts->running))
		return 0;
	return wide_to_double(counts->count) * wide_to_double(counts->enabled) /
	       wide_to_double(counts->running);
}

/**
 * counts_scale() - set the scaled count by the counts' own times
 */
void counts_scale(struct counts *counts)
{
	counts->scaled = counts->count;
	if (!counts_ran_all_the_time(counts) && !wide_is_zero(counts->running))
		counts->scaled = wide_from_double(counts_estimate(counts));
}
