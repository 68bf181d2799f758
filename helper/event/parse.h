/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_PARSE_H
#define EVENT_PARSE_H

#include "event/event.h"

int events_parse(struct context *ctx, struct events *events, const char *expression);
void events_add_unmerged(struct context *ctx, struct events *events, const struct event *event);

#endif
