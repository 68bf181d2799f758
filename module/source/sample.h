/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_SAMPLE_H
#define PG_SOURCE_SAMPLE_H

#include <linux/sizes.h>

#include "source/totals.h"

/*
 * A source's samples are sent once they are this many bytes, so that neither the
 * flush nor a reader holds a CPU for long. A run of this size also fits a datagram.
 */
#define PG_PIECE_BYTES (12 * SZ_1K)

bool pg_source_tick(struct pg_tick *tick, u64 number, u64 now);
void pg_source_read(struct pg_source *source, struct perfgroup_sample *sample);
bool pg_source_read_local(struct pg_source *source, struct perfgroup_sample *sample);
struct pg_records pg_source_take_runs(struct pg_source *source);

/* Under the source's lock. */
int pg_source_snapshot_slow(struct pg_source *source, int *elsewhere);
void pg_source_push_tick(struct pg_source *source, u64 number);
void pg_source_push_overflow(struct pg_source *source, u64 ip);

/**
 * pg_source_snapshot() - bring a source's totals up to date, in one instant
 * @source: the source, locked
 * @elsewhere: after -EAGAIN, the CPU on which its events are running
 *
 * Context: IRQs off; the runqueue lock may be held.
 * Return: 0, -EAGAIN, or -ENODEV if it takes a sleeping read.
 */
static __always_inline int pg_source_snapshot(struct pg_source *source, int *elsewhere)
{
	lockdep_assert_held(&source->lock);
	return likely(pg_totals_update_fast(source, false)) ?
		       0 :
		       pg_source_snapshot_slow(source, elsewhere);
}

static inline struct pg_run *pg_source_room_for_run(const struct pg_source *source)
{
	return pg_queue_room(&source->queue, offsetof(struct pg_run, sample) +
						     pg_sample_max_size(&source->common->spec));
}

static inline struct pg_run *pg_run_next(struct pg_run *run)
{
	return PTR_ALIGN((void *)&run->sample + run->sample.size + run->steps_size, 8);
}

#endif
