/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_STREAM_HISTORY_H
#define PG_STREAM_HISTORY_H

#include "stream/subscribers.h"

/* Under the group's lock, and only for a group that has a history. */
int pg_history_create(struct pg_stream *stream);
void pg_history_add(struct pg_history *history, const struct pg_datagram *datagram);
bool pg_history_needs_totals(const struct pg_history *history);
void pg_history_begin(struct pg_history *history, const void *totals, size_t size);
long pg_history_read(struct pg_history *history, struct perfgroup_history *request, void *piece,
		     size_t *size);
void pg_history_status(struct pg_history *history, struct perfgroup_status *status);

void pg_history_free(struct pg_history *history);

#endif
