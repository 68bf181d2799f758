/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAKE_DEVICE_H
#define FAKE_DEVICE_H

#include "lib/context.h"

struct perf_event_attr;

/* The names that the linker's --wrap uses. */
int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);
int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid, int cpu, int leader);
bool __wrap_netlink_family_exists(struct context *ctx);

#endif
