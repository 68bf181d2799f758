/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_SETTINGS_H
#define CMD_SETTINGS_H

/* From options to what the layers below take. Each call ends the command on a contradiction. */

#include "cmd/options.h"
#include "format/output.h"
#include "plan/plan.h"

struct plan_spec settings_for_plan(const struct options *options);
struct output_config settings_for_output(struct context *ctx, const struct options *options);
bool settings_want_json(struct context *ctx, const struct options *options);

#endif
