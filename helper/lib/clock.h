/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_CLOCK_H
#define LIB_CLOCK_H

#include "lib/context.h"

uint64_t clock_host_ns(struct context *ctx);
uint64_t clock_wall_ns(struct context *ctx, uint64_t host_ns);

#endif
