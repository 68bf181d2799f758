/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_H
#define PG_STREAM_H

#include "group.h"

/* With the group's lock held. */
void pg_stream_update_ticks(struct pg_group *group);
void pg_stream_take_due_ticks(struct pg_group *group);
void pg_stream_flush(struct pg_group *group);

#endif
