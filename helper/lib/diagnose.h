/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_DIAGNOSE_H
#define LIB_DIAGNOSE_H

#include "lib/context.h"

/* Each gives a cause and its fix, or NULL if all is well. */
const char *diagnose_module(struct context *ctx, int open_error,
			    const struct perfgroup_features *features);
const char *diagnose_lockdown(struct context *ctx);
const char *diagnose_pmu(struct context *ctx);
const char *diagnose_watchdog(struct context *ctx);

#endif
