/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_DESCENDANTS_H
#define RUN_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

void descendants_adopt(void);
void descendants_keep_orphans(bool keep);
bool descendants_are_left(void);
size_t descendants_signal(pid_t command, int number);
void descendants_freeze(pid_t command);

#endif
