/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_RESOLVE_H
#define EVENT_RESOLVE_H

#include "event/term.h"

bool resolve_name(struct event *event, const struct cursor *cursor, const char *name,
		  const struct terms *terms);
bool resolve_table_name(struct event *event, const struct cursor *cursor, const char *name,
			const struct terms *terms);
void resolve_numbers(struct event *event, const struct cursor *cursor, uint32_t type,
		     uint64_t config, const struct terms *terms);
bool resolve_pmu(struct event *event, const struct cursor *cursor, const char *pattern,
		 const struct terms *terms);
bool resolve_vendor(struct context *ctx, struct event *event, const char *name);
struct strvec resolve_tracepoints(struct context *ctx, const char *system, const char *name);
int resolve_tracepoint(struct context *ctx, struct event *event, const char *name);

#endif
