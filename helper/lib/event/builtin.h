/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BUILTIN_H
#define BUILTIN_H

#include "lib/event/event.h"

bool builtin_find(const char *name, struct counter *counter);
void builtin_list(struct words *names);
bool vendor_find(const char *name, struct counter *counter);
void vendor_list(struct words *names);

#endif
