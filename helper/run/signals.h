/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include <signal.h>

#include "util/context.h"

void signals_init(void);
int signals_open(struct context *ctx, bool with_command);
void signals_add(int fd, int number);
bool signal_is_ignored(int number);
void signals_interrupt_calls(bool on);
void signals_restore(void);
void signals_end_by(int number);

#endif
