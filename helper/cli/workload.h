/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMAND_H
#define COMMAND_H

#include <sys/types.h>

#include "lib/util/base.h"

/* The measured command, and the signals that end a count. */
struct command {
	pid_t pid; /* 0 once it has been waited for */
	int status; /* as the shell gives it */
	int gate;
	int failure;
};

void signals_init(void);
int signals_fd(void);
int signals_take(void);

void command_prepare(struct command *command, char **argv);
bool command_release(struct command *command, char **argv);
bool command_has_ended(struct command *command);
void command_end(struct command *command, int signal);

#endif
