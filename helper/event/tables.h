/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_TABLES_H
#define EVENT_TABLES_H

#include "event/table.h"

const struct tables *tables_get(struct context *ctx);
struct table tables_find_events(struct context *ctx, const char *name);
bool tables_cpuid_matches(struct context *ctx, const char *pattern);

#endif
