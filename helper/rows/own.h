/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_OWN_H
#define ROWS_OWN_H

#include "rows/tick_batch.h"

/* Takes what the cgroups below it have counted off each cgroup's deltas. */
struct own;

struct own *own_new(struct context *ctx, const struct description *desc);
void own_subtract(struct own *own, struct tick_batch *batch);
void own_free(struct own *own);

#endif
