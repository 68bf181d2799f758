/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_LINEAGE_H
#define PG_SPLIT_LINEAGE_H

#include "split/accounts.h"

/* Under the group's lock. */
void pg_lineage_add(struct pg_split *split, struct pg_account *leaf, const struct pg_count *counts);
void pg_lineage_value(struct pg_split *split, struct pg_account *account);
void pg_lineage_observe(struct pg_split *split, struct pg_account *account, bool restart);
void pg_lineage_free(struct pg_split *split, struct pg_account *account);

#endif
