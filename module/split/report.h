/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_REPORT_H
#define PG_SPLIT_REPORT_H

#include "split/accounts.h"

/* Under the group's lock. */
void pg_split_gather_news(struct pg_split *split);
void pg_account_send(struct pg_split *split, struct pg_account *account, struct pg_flush *flush);
void pg_account_send_last(struct pg_split *split, struct pg_account *account,
			  struct pg_flush *flush);
void pg_account_restate(struct pg_split *split, struct pg_account *account, struct pg_flush *flush,
			u64 tick);

#endif
