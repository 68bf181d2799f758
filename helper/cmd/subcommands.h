/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_SUBCOMMANDS_H
#define CMD_SUBCOMMANDS_H

#include "cmd/message.h"
#include "cmd/settings.h"
#include "run/outlet.h"

/* Each returns the exit status. main() reports a failure that is left in the context. */
int run_stat(struct context *ctx, const struct options *options);
int run_create(struct context *ctx, const struct options *options);
int run_read(struct context *ctx, const struct options *options);
int run_watch(struct context *ctx, const struct options *options);
int run_top(struct context *ctx, const struct options *options);
int run_dump(struct context *ctx, const struct options *options);
int run_list(struct context *ctx, const struct options *options);
int run_enable(struct context *ctx, const struct options *options);
int run_disable(struct context *ctx, const struct options *options);
int run_delete(struct context *ctx, const struct options *options);
int run_export(struct context *ctx, const struct options *options);
int run_apply(struct context *ctx, const struct options *options);
int run_restore(struct context *ctx, const struct options *options);
int run_report(struct context *ctx, const struct options *options);
int run_events(struct context *ctx, const struct options *options);
int run_doctor(struct context *ctx, const struct options *options);

#endif
