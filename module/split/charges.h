/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_CHARGES_H
#define PG_SPLIT_CHARGES_H

#include "split/accounts.h"

/*
 * Under the group's lock, and only if the compact feed is taken. @entries are a list of one
 * account's. They are introduced, sent, and then added to the totals.
 */
void pg_charges_introduce(struct pg_split *split, struct pg_flush *flush,
			  const struct pg_log_entry *entries);
void pg_charges_send(struct pg_split *split, struct pg_flush *flush,
		     const struct pg_log_entry *entries);
void pg_charges_finish(struct pg_split *split, struct pg_flush *flush);

#endif
