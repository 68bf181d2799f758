/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_RESCTRL_H
#define ROWS_RESCTRL_H

#include "rows/tick_batch.h"

/* Keeps resctrl's readings until their tick comes, and then adds their deltas to it. */
struct resctrl_rows;

struct resctrl_rows *resctrl_rows_new(struct context *ctx, const struct description *desc,
				      enum topology_level topology);
void resctrl_rows_feed(struct resctrl_rows *rows, const void *data, size_t size);
struct tick_batch resctrl_rows_add(struct resctrl_rows *rows, const struct tick_batch *batch);
void resctrl_rows_free(struct resctrl_rows *rows);

#endif
