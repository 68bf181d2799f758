/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_PERF_OPTIONS_H
#define CLI_PERF_OPTIONS_H

#include "lib/context.h"

int perf_option_refuse(struct context *ctx, const char *typed);

#endif
