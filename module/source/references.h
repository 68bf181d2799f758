/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_REFERENCES_H
#define PG_SOURCE_REFERENCES_H

#include "source/source.h"

void pg_references_apply(const struct pg_source *source, struct pg_reading *readings);
void pg_references_restore_time(struct pg_source *source, struct pg_reading *readings);

#endif
