/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_BUILTIN_H
#define EVENT_BUILTIN_H

#include "event/event.h"

struct counter builtin_counter(uint32_t type, uint64_t config);
bool builtin_find(const char *name, struct counter *counter);
enum event_tool builtin_find_tool(const char *name);
void builtin_list_tools(struct context *ctx, struct strvec *names);
void builtin_list(struct context *ctx, struct strvec *names);

#endif
