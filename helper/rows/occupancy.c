// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Laying a wait over the ticks of its CPU, from its end backwards. A tick does not say in which order
 * its occupants ran, so where the wait covers only a part of one, it is given to those that can
 * only have run while the victim did not.
 */
#include "rows/occupancy.h"

static int compare_stays(const void *left, const void *right)
{
	const struct stay *a = left, *b = right;

	return compare_u64(a->cpu, b->cpu) ?: compare_u64(a->tick, b->tick);
}

/**
 * occupancy_sort() - get ready for occupancy_blame(), once all stays are there
 */
void occupancy_sort(struct occupancy *occupancy)
{
	if (occupancy->nr)
		qsort(occupancy->stays, occupancy->nr, sizeof(*occupancy->stays), compare_stays);
}

/* The end of the stays up to those of the wait's last tick. */
static const struct stay *occupancy_find_end(const struct occupancy *occupancy,
					     const struct wait *wait)
{
	const struct stay last = { .tick = wait->tick, .cpu = wait->cpu };
	size_t low = 0, high = occupancy->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_stays(&occupancy->stays[middle], &last) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return occupancy->stays + low;
}

/* Returns the share of @had that @left covers, and takes that off it. */
static double take_share(double *left, double had)
{
	double taken = *left < had ? *left : had;

	*left -= taken;
	return had > 0 ? taken / had : 0;
}

/*
 * Sets the share of each role's time in a tick that the wait covers, and returns what is left of
 * the wait for earlier ticks. @unseen is the tick's time that no occupant has.
 */
static double share_tick(const double *had, double unseen, double left, bool is_last,
			 double *shares)
{
	double all = unseen + had[ROLE_NEIGHBOUR] + had[ROLE_OWN] + had[ROLE_ROOT] + had[ROLE_IDLE];
	bool is_whole = left >= all;

	shares[ROLE_NEIGHBOUR] = take_share(&left, had[ROLE_NEIGHBOUR]);
	/* The rest of the last tick may have come after the wait. */
	if (is_last)
		return left;
	if (is_whole) {
		shares[ROLE_OWN] = shares[ROLE_ROOT] = 1;
		return left - (all - had[ROLE_NEIGHBOUR]);
	}
	if (unseen + had[ROLE_OWN] + had[ROLE_IDLE] < had[ROLE_ROOT] / 100)
		shares[ROLE_ROOT] = take_share(&left, had[ROLE_ROOT]);
	else if (unseen + had[ROLE_ROOT] < had[ROLE_OWN] / 10)
		shares[ROLE_OWN] = take_share(&left, had[ROLE_OWN]);
	return 0;
}

/**
 * occupancy_blame() - add as much of @wait as can be told to its occupants' blamed_ns
 */
void occupancy_blame(const struct occupancy *occupancy, const struct wait *wait, uint64_t interval)
{
	double left = wait->length_ns, nr_waits = wait->sum_ns / wait->length_ns;
	const struct stay *first, *end;

	if (!occupancy->nr)
		return;
	end = occupancy_find_end(occupancy, wait);
	for (uint64_t tick = wait->tick;
	     left > 0 && end != occupancy->stays && end[-1].cpu == wait->cpu; end = first) {
		double had[NR_ROLES] = {}, shares[NR_ROLES] = {}, unseen = (double)interval;
		uint64_t found = end[-1].tick;

		for (first = end; first > occupancy->stays && !compare_stays(first - 1, end - 1);
		     first--) {
			had[first[-1].occupant->role] += first[-1].ns;
			unseen -= first[-1].ns;
		}
		left -= (double)sub_or_zero(tick, found) * (double)interval;
		if (left <= 0)
			break;
		left = share_tick(had, unseen > 0 ? unseen : 0, left, found == wait->tick, shares);
		for (const struct stay *stay = first; stay < end; stay++)
			stay->occupant->blamed_ns +=
				nr_waits * stay->ns * shares[stay->occupant->role];
		/* Ticks that the CPU has missed are in the one that follows them. */
		tick = found - 1 - min_u64(found - 1, saturate(-unseen / (double)interval + 0.5));
	}
}
