/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_HELD_H
#define PG_SPLIT_HELD_H

#include "split/accounts.h"

/* Under the group's lock. */
bool pg_held_add(struct pg_split *split, const struct pg_log_entry *entry);
struct pg_log_entry *pg_held_take(struct pg_account *account, u64 last_tick);
void pg_held_free(struct pg_split *split, struct pg_log_entry *entries);

#endif
