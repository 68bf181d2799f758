/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_KEYBOARD_H
#define RUN_KEYBOARD_H

#include "util/context.h"

#define KEY_REDRAW '\f' /* also after a resize, and when a stopped job goes on */
#define KEY_QUIT 'q' /* also when the terminal has hung up */

int keyboard_open(struct context *ctx);
char keyboard_read(void);

#endif
