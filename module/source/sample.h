/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_SAMPLE_H
#define PG_SOURCE_SAMPLE_H

#include "source/source.h"

void pg_source_tick(struct pg_tick *tick, u64 number, u64 now);
void pg_source_read(struct pg_source *source, struct perfgroup_sample *sample);
bool pg_source_read_local(struct pg_source *source, struct perfgroup_sample *sample);

/* Under the source's lock. */
int pg_source_snapshot(struct pg_source *source, int *elsewhere);
void pg_source_fill(struct pg_source *source, struct perfgroup_sample *sample);
void pg_source_publish(struct pg_source *source);
void pg_source_push_tick(struct pg_source *source, u64 number);

#endif
