/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_COMMAND_H
#define RUN_COMMAND_H

#include "run/loop.h"

void command_init(void);
int command_run_hook(const char *script);
pid_t command_fork(char **argv);
bool command_release(void);
const struct record_end *command_times(void);
int command_finish(enum ending ending, bool counts_descendants);
bool command_may_repeat(void);
bool command_was_interrupted(void);

#endif
