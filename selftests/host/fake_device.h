/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAKE_DEVICE_H
#define FAKE_DEVICE_H

#include "lib/util/base.h"

/* The names that the linker's --wrap uses. */
int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);
int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);
bool __wrap_netlink_family_exists(void);

#endif
