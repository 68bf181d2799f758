/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SOURCE_REVOKE_H
#define PG_SOURCE_REVOKE_H

#include "source/events.h"

int pg_revoke_init(void);
void pg_revoke_exit(void);
void pg_revocable_add(struct pg_event_array *array);
void pg_revocable_remove(struct pg_event_array *array);

#endif
