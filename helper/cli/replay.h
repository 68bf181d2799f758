/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_REPLAY_H
#define CLI_REPLAY_H

#include <stdio.h>

#include "format/output.h"

bool replay_file(struct context *ctx, FILE *file, const struct output_config *config);

#endif
