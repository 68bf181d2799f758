/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_MESSAGE_H
#define CMD_MESSAGE_H

#include "run/workload.h"

void message_print(void *unused, const struct message *message);
_Noreturn __printf(2, 3) void die(struct context *ctx, const char *format, ...);
void die_if_failed(struct context *ctx);

#endif
