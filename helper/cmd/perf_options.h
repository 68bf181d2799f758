/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_PERF_OPTIONS_H
#define CMD_PERF_OPTIONS_H

#include "util/context.h"

int perf_option_refuse(struct context *ctx, const char *typed);

#endif
