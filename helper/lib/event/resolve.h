/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RESOLVE_H
#define RESOLVE_H

#include "lib/event/event.h"

bool resolve_name(struct event *event, const struct cursor *cursor, const char *name,
		  const struct terms *terms);
bool resolve_pmu(struct event *event, const struct cursor *cursor, const char *pattern,
		 const struct terms *terms);
bool resolve_vendor(struct event *event, const char *name);
struct words resolve_tracepoints(const char *system, const char *name);
void resolve_tracepoint(struct event *event, const char *name);

#endif
