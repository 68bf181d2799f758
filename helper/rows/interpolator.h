/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ROWS_INTERPOLATOR_H
#define ROWS_INTERPOLATOR_H

#include "rows/tick_batch.h"

/* Values each delta's time off the PMU at the rate of the time round it. */
struct interpolator;

struct interpolator *interpolator_new(struct context *ctx, const struct description *desc);
bool interpolator_hold(struct interpolator *ipol, const struct tick_batch *batch);
bool interpolator_next(struct interpolator *ipol, bool is_due, struct tick_batch *batch);
void interpolator_free(struct interpolator *ipol);

#endif
