/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DEVICE_H
#define DEVICE_H

#include "lib/util/strbuf.h"

int device_fd(void);
int device_try_open(struct perfgroup_features *features);
int device_call(unsigned long request, void *argument);
_Noreturn void device_die(int error, const char *doing);

void device_change(unsigned long request, uint32_t id);
void device_enable(uint32_t id, uint32_t flags, uint64_t origin);
bool device_status(uint32_t id, struct perfgroup_status *status);
void device_read(uint32_t id, struct text *samples);

#endif
