/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef KERNEL_DIAGNOSE_H
#define KERNEL_DIAGNOSE_H

#include "util/context.h"

#define MODULE_IS_OLD                                                           \
	"the loaded module is older than this helper: install version " VERSION \
	" of it, then 'rmmod perfgroup' and 'modprobe perfgroup'; kept groups hold it, so see \"Upgrading\" in perfgroup(1)"

/* Each gives a cause and its fix, or NULL if all is well. */
const char *diagnose_module(struct context *ctx, int open_error,
			    const struct perfgroup_features *features);
const char *diagnose_lockdown(struct context *ctx);

#endif
