/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_CPUID_H
#define EVENT_CPUID_H

#include "util/context.h"

const char *cpuid_read(struct context *ctx, int cpu);
bool cpuid_matches(struct context *ctx, const char *pattern, const char *id);

static inline bool cpuid_is_arm(const char *id)
{
	return starts_with(id, "0x");
}

#endif
