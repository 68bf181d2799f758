/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_TRACKER_READS_H
#define ROWS_TRACKER_READS_H

#include "rows/tracker_state.h"

void tracker_take_read(struct delta_tracker *tracker, enum record_type type,
		       struct decoder *decoder);
void tracker_hold_final(struct delta_tracker *tracker, struct decoder *decoder, const void *data,
			size_t size);
void tracker_take_end(struct delta_tracker *tracker, const struct record_end *times);

#endif
