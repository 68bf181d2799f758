/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_TOTALS_H
#define PG_SOURCE_TOTALS_H

#include "source/source.h"

bool pg_totals_update_fast(struct pg_source *source);
void pg_totals_update(struct pg_source *source, struct pg_reading *readings);

#endif
