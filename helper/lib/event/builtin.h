/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_BUILTIN_H
#define LIB_EVENT_BUILTIN_H

#include "lib/event/event.h"

bool builtin_find(const char *name, struct counter *counter);
void builtin_list(struct context *ctx, struct strvec *names);

#endif
