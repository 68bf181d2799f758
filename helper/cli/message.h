/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "lib/context.h"

#define EXIT_TIMEOUT 124
#define EXIT_TROUBLE 125

void message_print(void *unused, const struct message *message);
_Noreturn __printf(2, 3) void die(struct context *ctx, const char *format, ...);
void die_if_failed(struct context *ctx);

#endif
