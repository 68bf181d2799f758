/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_FOLD_H
#define PG_FOLD_H

#include "set.h"

void pg_fold(struct pg_set *set, struct pg_reading *readings);
bool pg_fold_and_fill(struct pg_set *set, struct pg_reading *readings, struct perfgroup_value *out);

#endif
