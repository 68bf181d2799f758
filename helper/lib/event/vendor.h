/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_VENDOR_H
#define LIB_EVENT_VENDOR_H

#include "lib/event/event.h"

bool vendor_find(const char *name, struct counter *counter);
void vendor_list(struct context *ctx, struct strvec *names, bool masks);

#endif
