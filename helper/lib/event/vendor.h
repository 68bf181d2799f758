/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIB_EVENT_VENDOR_H
#define LIB_EVENT_VENDOR_H

#include "lib/event/event.h"

bool vendor_find(const char *name, struct counter *counter);
void vendor_list(struct context *ctx, struct strvec *names);

#endif
