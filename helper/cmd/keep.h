/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_KEEP_H
#define CMD_KEEP_H

#include "cmd/options.h"
#include "kernel/device.h"
#include "plan/candidate.h"

void keep_note_short_history(struct context *ctx, const char *name,
			     const struct perfgroup_status *status);
void keep_prepare(struct context *ctx, struct candidate *candidate, const char *name,
		  const struct options *options, const struct plan *neighbour);
bool keep_restore(struct context *ctx, const struct kept *kept, const struct options *options);

#endif
