/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_KEEP_H
#define CLI_KEEP_H

#include "cli/options.h"
#include "lib/device.h"
#include "lib/kept.h"

void keep_note_short_history(struct context *ctx, const char *name,
			     const struct perfgroup_status *status);
void keep_prepare(struct context *ctx, struct candidate *candidate, const char *name,
		  const struct options *options, const struct plan *neighbour);
void keep_restore(struct context *ctx, const struct kept *kept, const struct options *options);

#endif
