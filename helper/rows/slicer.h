/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_SLICER_H
#define ROWS_SLICER_H

#include "rows/sum.h"

/* All zeroes is the whole stream, tick by tick. */
struct slice_config {
	uint64_t every; /* ticks to a row, or 0 */
	uint64_t from_ns, until_ns; /* on the rows' clock; @until_ns is left out, or 0 for no end */
	bool summary;
};

/* Which ticks are wanted, and which of them make one row. Its owner sets the first three fields. */
struct slicer {
	struct slice_config config;
	const struct record_start *start;
	struct sum slice; /* that has begun */

	uint64_t first_ns, last_ns; /* of all ticks so far, on the rows' clock */
	bool has_seen, has_wanted; /* any tick */
	uint64_t nr_slices;
};

bool slicer_wants(struct slicer *slicer, const struct tick_batch *batch);
bool slicer_is_past(const struct slicer *slicer, const struct tick_batch *batch);
bool slicer_is_full(const struct slicer *slicer);
struct tick_batch slicer_cut(struct slicer *slicer, bool is_last);
void slicer_note_if_empty(const struct slicer *slicer);

#endif
