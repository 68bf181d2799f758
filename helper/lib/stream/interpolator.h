/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_STREAM_INTERPOLATOR_H
#define LIB_STREAM_INTERPOLATOR_H

#include "lib/stream/reorder_queue.h"

/* The fourth stage: values each delta's time off the PMU at the rate of the time round it. */
struct interpolator;

extern const struct tick_ops interpolator_ops;

struct interpolator *interpolator_new(struct context *ctx, const struct description *desc,
				      const struct tick_ops *ops, void *data);
bool interpolator_is_waiting(const struct interpolator *ipol);
void interpolator_flush(struct interpolator *ipol);
void interpolator_free(struct interpolator *ipol);

#endif
