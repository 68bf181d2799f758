/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_STRATA_H
#define PG_SOURCE_STRATA_H

#include "source/source.h"

/* Under the group's lock. */
void pg_strata_start(struct pg_sources *sources, const struct cpumask *cpus);
void pg_strata_stop(struct pg_sources *sources);

/* Under the lock of a source that has strata. */
void pg_strata_value(struct pg_source *source);
void pg_strata_observe(struct pg_source *source, bool restart);

void pg_strata_free(struct pg_sources *sources);
void pg_strata_exit(void);

#endif
