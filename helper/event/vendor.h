/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_VENDOR_H
#define EVENT_VENDOR_H

#include "event/event.h"

bool vendor_find(const char *name, struct counter *counter);
void vendor_list(struct context *ctx, struct strvec *names, bool masks);

#endif
