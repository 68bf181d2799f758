/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_SYNC_H
#define PG_SOURCE_SYNC_H

#include "source/source.h"

/* Why a source's totals are brought up to date. */
enum pg_sync {
	PG_SYNC_READ,
	PG_SYNC_START, /* the baseline: counting starts here */
	PG_SYNC_STOP, /* the closing snapshot */
	PG_SYNC_TICK, /* a tick that the timer could not take */
};

void pg_source_sync(struct pg_source *source, enum pg_sync why);
void pg_sources_sync(struct pg_sources *sources, enum pg_sync why);
void pg_sources_sync_cpus(struct pg_sources *sources, const struct cpumask *cpus);

#endif
