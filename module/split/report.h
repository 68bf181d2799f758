/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_REPORT_H
#define PG_SPLIT_REPORT_H

#include "split/accounts.h"

/* Under the group's lock. */
void pg_split_gather_errors(struct pg_split *split);
void pg_account_send(struct pg_split *split, struct pg_account *account, struct pg_batch *batch,
		     u32 flags);

#endif
